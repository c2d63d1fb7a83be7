"""Settings of the models that Lorestone asks by itself, the controller among them."""

from typing import Literal

from pydantic import Field

from lorestone.core.settings.group import Group

Confidence = Literal["low", "medium", "high"]
Fallback = Literal["auto", "named", "bootstrap", "constants", "none"]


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


class ControllerSettings(FeatureSettings):
    timeout: float = Field(15, gt=0)
    """Seconds for all the calls of one turn. The proxy waits this long on top of `proxy.lore_timeout`."""
    prompt: str = ""
    """Guidance in place of the built-in one. It may use `{{maxEntries}}`."""
    prompt_tokens: int = Field(5500, ge=1500)
    """The largest prompt, however large the books are."""
    messages: int = Field(6, ge=1)
    """How many of the latest messages the controller reads."""
    background: str = ""
    """What the controller should know of the story so far."""
    descriptions: Literal["prefer-summary", "summary-only", "content-only"] = "prefer-summary"
    """What describes an entry to the controller. `summary-only` leaves out entries that have no summary."""
    description_length: int = Field(240, ge=0)
    """The most characters of a description. They are shortened further when the prompt is full."""
    confidence: Confidence = "low"
    """The least confidence of a pick that goes in."""
    keep_named: bool = False
    """An entry that the latest messages name goes in without the controller's say."""
    on_error: Fallback = "auto"
    """What goes in when the controller fails. `named` is what keys and rules put in."""
    on_empty: Fallback | Literal["respect"] = "respect"
    """What goes in when it picks nothing. `respect` adds nothing to the entries that need no pick."""
    candidates: int = Field(40, ge=1)
    """In `two-stage`, how many of `auto`'s best the controller chooses from."""
    prefilter: float = Field(0.8, ge=0, le=1)
    """In `ai-only`, the largest share of entries that choosing categories first may cut. 0 never does."""
    books: Literal["unified", "choose"] = "unified"
    """Whether the books' trees are merged, or each is under its book's description."""
    outline_depth: int = Field(2, ge=1)
    """In `collapsed`, how many levels of the tree are shown."""
    scope_limit: int = Field(5, ge=1)
    """The most nodes that the controller may choose in one answer."""
    traversal_depth: int = Field(3, ge=1)
    """In `traversal`, how many levels down the controller may go."""
    step_limit: int = Field(5, ge=1)
    """In `traversal`, the most calls in one turn, the final choice included."""
    pull_limit: int = Field(24, ge=1)
    """In `collapsed` and `traversal`, the most entries in the pool that the final choice is made from."""
    rerank: bool = False
    """Have the cross-encoder of `search.reranker` order the pool before it is cut to the pull limit."""
    selective: bool = True
    """The controller chooses from the pool. Off saves that call, and sends the pool as far as it fits."""
