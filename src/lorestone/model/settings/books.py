"""Settings of books and vaults."""

from lorestone.model.settings.group import Group


class BookSettings(Group):
    suggest: str = "*recall*"
    """Books whose names fit this pattern are suggested to campaigns that lack them."""
