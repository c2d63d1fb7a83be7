"""One request of a chat: where it stands, and what has been done for it so far."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, cast

from lorestone.chats.asides import Command
from lorestone.chats.paths import Place
from lorestone.chats.standing import Standing, past_of
from lorestone.chats.story import Story
from lorestone.core.chat import Scene, Turn
from lorestone.core.entry import is_standing
from lorestone.core.errors import LorestoneError
from lorestone.core.results import Recall
from lorestone.core.settings import Settings
from lorestone.core.text import listed
from lorestone.core.tokens import estimate_tokens
from lorestone.core.trace import LeftOut, ToolUse, Trace
from lorestone.core.view import View
from lorestone.llm.endpoint import Endpoint
from lorestone.memory.chat_state import ChatState
from lorestone.recall.controller.decision import Decision
from lorestone.store.tables import new_id

# Of a model's context, for lore.
FAIR_SHARE = 1 / 5

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class Exchange:
    """A request on its way to the writer."""

    standing: Standing
    view: View
    scene: Scene
    settings: Settings
    trace_id: str = field(default_factory=new_id)
    state: ChatState = field(default_factory=ChatState)
    # The last recall, which is the one that was sent.
    recall: Recall | None = None
    warnings: list[str] = field(default_factory=list)
    # The chat's own model, for a connection that borrows.
    lent: Endpoint | None = None
    decision: Decision | None = None
    # The user's commands that the writer has yet to carry out.
    orders: list[Command] = field(default_factory=list)
    # Lorestone's own reply, to commands that need no model.
    answer: str = ""
    uses: list[ToolUse] = field(default_factory=list)
    # What the user must be told beside the story: a command never deletes in silence.
    notices: list[str] = field(default_factory=list)
    left_out: LeftOut | None = None

    @property
    def story(self) -> Story:
        return self.standing.story

    @property
    def place(self) -> Place:
        return self.standing.place

    @property
    def path(self) -> Sequence[Turn]:
        """The chat's turns, the latest first."""
        return self.standing.path

    @property
    def reply_id(self) -> str:
        return self.standing.reply_id

    @property
    def asked(self) -> Turn | None:
        """The user's latest turn."""
        return next((turn for turn in self.path if turn.role == "user"), None)

    @property
    def lore(self) -> Recall:
        """Its recall, or an empty one where it had none."""
        return self.recall or Recall([], [], 0, Trace(mode=self.settings.recall.mode))

    def copy(self) -> "Exchange":
        """As it was before its recall, with lists of its own."""
        lists = {name: list(getattr(self, name)) for name in ("warnings", "orders", "uses", "notices")}
        return replace(self, recall=None, **cast(dict[str, Any], lists))

    def seeing(self, window: int, left_out: LeftOut, also_sent: str) -> "Exchange":
        """A copy whose prompt has only the latest `window` messages, so that the others are its past."""
        standing = replace(self.standing, story=replace(self.story, window=window))
        past = past_of(standing, self.scene.character, self.settings)
        scene = replace(self.scene, past=past, prompt=f"{self.scene.prompt}\n{also_sent}")
        return replace(self.copy(), standing=standing, scene=scene, left_out=left_out)

    def warn_once(self, kind: str, warning: str) -> None:
        """Once for a chat, since it would hold on every turn."""
        warned = self.place.tree.warned if self.place.tree else set()
        if kind not in warned:
            self.warnings.append(warning)
            warned.update([kind] * self.place.makes_a_turn)

    def mind_the_share(self, lore_tokens: int, context: int) -> None:
        """A context of 0 is one that isn't known."""
        if not context or lore_tokens <= context * FAIR_SHARE:
            return
        standing = {hit.entry.id: hit.entry.label for hit in self.lore.hits if is_standing(hit.entry)}
        sizes = {key: each.tokens for key, each in self.lore.trace.verdicts.items() if key in standing}
        cure = "Lower recall.budget to leave more for the story."
        if 2 * (fixed := sum(sizes.values())) > lore_tokens:
            largest = listed((standing[key] for key in sorted(sizes, key=sizes.__getitem__, reverse=True)), 3)
            cure = (
                f"Constants take {fixed} of them on every turn: {largest}. Shorten them, or give them keys."
            )
        elif 2 * (past := sum(estimate_tokens(each.text) for each in self.lore.past)) > lore_tokens:
            cure = f"Earlier messages take {past} of them. Lower memory.past_budget to leave more room."
        self.warn_once(
            "share", f"Lore takes {lore_tokens} tokens, over a fifth of a context of about {context}. {cure}"
        )


@contextmanager
def survived(warnings: list[str], consequence: str) -> Iterator[None]:
    """A fault in lore never costs a reply: whatever goes wrong in the block becomes a warning."""
    try:
        yield
    except Exception as error:
        expected = isinstance(error, LorestoneError)
        warnings.append(f"{consequence}: {error if expected else f'{type(error).__name__}, see the log.'}")
        if not expected:
            _log.exception("%s.", consequence)
