"""Settings of the chat proxy."""

from lorestone.model.settings.group import Group


class ProxySettings(Group):
    enabled: bool = True
    """Off makes the proxy a plain relay."""
    upstream: str = ""
    """The provider's base URL, such as `https://openrouter.ai/api/v1`."""
