"""Settings of the inbox, and of the models that help the world to grow."""

from typing import Literal

from lorestone.model.settings.group import Group
from lorestone.model.settings.models import FeatureSettings


class InboxSettings(Group):
    gaps: Literal["pile-up", "each-turn"] = "pile-up"
    """Whether searches that found nothing stay as gaps, or are cleared with each turn."""


class ScribeSettings(FeatureSettings):
    pass


class SuggestionSettings(FeatureSettings):
    pass


class KeySettings(FeatureSettings):
    pass


class LibrarianSettings(FeatureSettings):
    pass
