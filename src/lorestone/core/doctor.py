"""What the doctor finds."""

from typing import Literal

from pydantic import Field

from lorestone.core.entry import Frozen

# An error stops something from working, a warning makes it work worse, and advice can be ignored.
Severity = Literal["error", "warning", "advice"]


class Symptom(Frozen):
    """One thing that one check found."""

    check: str
    severity: Severity
    # The entry, book, setting or other thing that it is about, by name.
    subject: str
    cause: str
    cure: str
    # Empty where it is of the whole codex.
    campaign: str = ""
    entry_id: str | None = None
    # Whether fixing would mend it, and whether it has.
    fixable: bool = False
    fixed: bool = False


class Checkup(Frozen):
    """What came of the doctor's checks."""

    # The gravest first.
    symptoms: list[Symptom] = Field(default_factory=list)
    # The checks that found nothing.
    passed: list[str] = Field(default_factory=list)
    # The checks that were not made, each with why.
    skipped: dict[str, str] = Field(default_factory=dict)
    # Of those, the ones that a fault kept from looking.
    blocked: list[str] = Field(default_factory=list)
    # Whether there is a fix to undo.
    undoable: bool = False

    @property
    def healthy(self) -> bool:
        """No error is left, and no check was blocked."""
        return not self.blocked and all(each.fixed or each.severity != "error" for each in self.symptoms)


class Undone(Frozen):
    """What came of undoing the doctor's latest fixes."""

    # A line for each.
    undone: list[str] = Field(default_factory=list)
    # What has been changed again since, and was left as it is.
    kept: list[str] = Field(default_factory=list)
