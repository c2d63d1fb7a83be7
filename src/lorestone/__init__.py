"""The lore and memory engine for long stories. The public surface is `__all__`; start with `open`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lorestone.core.bulk import in_bulk

if TYPE_CHECKING:
    from lorestone.core.access import Grant
    from lorestone.core.authoring import Cited, Conversation, Finding, Remark, WorkReport
    from lorestone.core.book import Book, Outline, OutlineEntry, OutlineNode, TreeReport
    from lorestone.core.change import Change
    from lorestone.core.connection import Connection, ConnectionTest, Prompt, Usage
    from lorestone.core.doctor import Checkup, Symptom, Undone
    from lorestone.core.entry import Entry, Lore, Placement, Recap, Revision, Rules, TrackerField
    from lorestone.core.errors import (
        ConflictError,
        ForbiddenError,
        FormatError,
        InvalidError,
        LorestoneError,
        NotFoundError,
        StorageError,
        UnavailableError,
    )
    from lorestone.core.inbox import Diff, InboxItem, InboxReport, Quote
    from lorestone.core.job import Job
    from lorestone.core.reports import (
        ExportReport,
        ImportConflict,
        ImportReport,
        PastImport,
        Skipped,
        UndoReport,
    )
    from lorestone.core.results import Block, Hit, Recall
    from lorestone.core.trace import Event, ToolUse, Trace, Verdict, Written
    from lorestone.core.vault import NoteConflict, SyncReport, VaultStatus
    from lorestone.facade.authoring import Authoring
    from lorestone.facade.campaign import Campaign
    from lorestone.facade.codex import Codex, copy, open, restore
    from lorestone.facade.inbox import Inbox
    from lorestone.facade.librarian import Librarian
    from lorestone.facade.memory import Memory
    from lorestone.facade.trees import Tree
    from lorestone.facade.vault import Vault
    from lorestone.memory.chat_state import AuthorsNotebook, ChatState
    from lorestone.memory.recaps import Arc, Timeline
    from lorestone.memory.trackers import TrackerStep
    from lorestone.tools.registry import ToolHints, ToolOffer

__all__ = [
    "Arc",
    "Authoring",
    "AuthorsNotebook",
    "Block",
    "Book",
    "Campaign",
    "Change",
    "ChatState",
    "Checkup",
    "Cited",
    "Codex",
    "ConflictError",
    "Connection",
    "ConnectionTest",
    "Conversation",
    "Diff",
    "Entry",
    "Event",
    "ExportReport",
    "Finding",
    "ForbiddenError",
    "FormatError",
    "Grant",
    "Hit",
    "ImportConflict",
    "ImportReport",
    "Inbox",
    "InboxItem",
    "InboxReport",
    "InvalidError",
    "Job",
    "Librarian",
    "Lore",
    "LorestoneError",
    "Memory",
    "NotFoundError",
    "NoteConflict",
    "Outline",
    "OutlineEntry",
    "OutlineNode",
    "PastImport",
    "Placement",
    "Prompt",
    "Quote",
    "Recall",
    "Recap",
    "Remark",
    "Revision",
    "Rules",
    "Skipped",
    "StorageError",
    "Symptom",
    "SyncReport",
    "Timeline",
    "ToolHints",
    "ToolOffer",
    "ToolUse",
    "Trace",
    "TrackerField",
    "TrackerStep",
    "Tree",
    "TreeReport",
    "UnavailableError",
    "UndoReport",
    "Undone",
    "Usage",
    "Vault",
    "VaultStatus",
    "Verdict",
    "WorkReport",
    "Written",
    "copy",
    "open",
    "restore",
]

# Most used first. Nothing is imported until it is asked for, so that `lorestone --help` stays quick.
_HOMES = (
    "core.errors",
    "core.entry",
    "facade.codex",
    "facade.campaign",
    "core.book",
    "core.access",
    "core.connection",
    "core.inbox",
    "core.reports",
    "core.vault",
    "core.trace",
    "core.results",
    "core.job",
    "core.doctor",
    "core.authoring",
    "memory.recaps",
    "tools.registry",
    "facade.memory",
    "facade.authoring",
    "facade.librarian",
    "facade.inbox",
    "facade.vault",
    "facade.trees",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in __all__:
            for home in _HOMES:
                with in_bulk():
                    found = vars(import_module(f"lorestone.{home}"))
                if name in found:
                    return globals().setdefault(name, found[name])
        raise AttributeError(f"module 'lorestone' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
