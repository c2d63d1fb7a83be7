"""A check is one function. Its name is the check's, and its docstring says what it looks for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lorestone.doctor.patient import Patient
from lorestone.model.change import Change
from lorestone.model.doctor import Severity
from lorestone.store.repairs import Mend


class Rework(NamedTuple):
    """A fix that other code makes. It changes one book's tree; or, with no book, only what is derived."""

    run: Callable[[], object]
    book_id: str | None = None


class Fault(NamedTuple):
    subject: str
    cause: str
    cure: str
    fix: Sequence[Mend | Change] | Rework = ()
    entry_id: str | None = None


Look = Callable[[Patient], Iterable[Fault]]


@dataclass(frozen=True, slots=True)
class Check:
    look: Look
    severity: Severity
    # It is made once, and not for each campaign.
    codex_wide: bool
    # It calls a model, an embedder or a vault.
    online: bool
    # What it finds is one campaign's alone, though another's may have the same name.
    of_chats: bool

    @property
    def name(self) -> str:
        return self.look.__name__.replace("_", "-")

    @property
    def finds(self) -> str:
        return self.look.__doc__ or ""


def check(
    severity: Severity, *, codex_wide: bool = False, online: bool = False, of_chats: bool = False
) -> Callable[[Look], Check]:
    return lambda look: Check(look, severity, codex_wide, online, of_chats)
