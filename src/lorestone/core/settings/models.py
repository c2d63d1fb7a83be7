"""Settings of the models that Lorestone asks by itself."""

from pydantic import Field

from lorestone.core.settings.group import Group


class ModelSettings(Group):
    connection: str = ""
    """The connection of every feature that names none. Empty is the first that was added."""
    temperature: float = Field(0.2, ge=0, le=2)
    """For every feature that sets none."""
    max_tokens: int = Field(4096, ge=1)
    """The longest answer, reasoning included, for every feature that sets none."""
    timeout: float = Field(120, gt=0)
    """Seconds that one call may take, for every feature that sets none."""
    gap: float = Field(0, ge=0)
    """The least seconds between two calls on one connection. Calls that come sooner wait their turn."""


class FeatureSettings(Group):
    """How one feature asks its model. A feature with more settings extends this."""

    connection: str = ""
    """Its connection. Empty follows `models.connection`."""
    model: str = ""
    """Its model. Empty is the connection's."""
    temperature: float | None = Field(None, ge=0, le=2)
    """Unset follows `models.temperature`."""
    max_tokens: int | None = Field(None, ge=1)
    """Unset follows `models.max_tokens`."""
    timeout: float | None = Field(None, gt=0)
    """Unset follows `models.timeout`."""
    prompt: str = ""
    """Guidance in place of the built-in one. The form of the answer is still described after it."""
