"""The lore and memory engine for long stories. The public surface is `__all__`; start with `open`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lorestone.model.bulk import in_bulk

if TYPE_CHECKING:
    from lorestone.codex.trees.facade import Tree
    from lorestone.codex.vaults import Vault
    from lorestone.facade.authoring import Authoring
    from lorestone.facade.campaign import Campaign
    from lorestone.facade.codex import Codex, copy, open, restore
    from lorestone.facade.inbox import Inbox
    from lorestone.facade.librarian import Librarian
    from lorestone.facade.memory import Memory
    from lorestone.memory.chat_state import AuthorsNotebook, ChatState
    from lorestone.memory.story import Arc, Timeline
    from lorestone.memory.trackers import TrackerStep
    from lorestone.model.access import Grant
    from lorestone.model.authoring import Cited, Conversation, Finding, Remark, WorkReport
    from lorestone.model.book import Book, Outline, OutlineEntry, OutlineNode, TreeReport
    from lorestone.model.change import Change
    from lorestone.model.connection import Connection, ConnectionTest, Prompt, Usage
    from lorestone.model.doctor import Checkup, Symptom, Undone
    from lorestone.model.entry import Entry, Lore, Placement, Recap, Revision, Rules, TrackerField
    from lorestone.model.errors import (
        ConflictError,
        ForbiddenError,
        FormatError,
        InvalidError,
        LorestoneError,
        NotFoundError,
        StorageError,
        UnavailableError,
    )
    from lorestone.model.inbox import Diff, InboxItem, InboxReport, Quote
    from lorestone.model.job import Job
    from lorestone.model.reports import (
        ExportReport,
        ImportConflict,
        ImportReport,
        PastImport,
        Skipped,
        UndoReport,
    )
    from lorestone.model.results import Block, Hit, Recall
    from lorestone.model.trace import Event, ToolUse, Trace, Verdict, Written
    from lorestone.model.vault import NoteConflict, SyncReport, VaultStatus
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
    "model.errors",
    "model.entry",
    "facade.codex",
    "facade.campaign",
    "model.book",
    "model.access",
    "model.connection",
    "model.inbox",
    "model.reports",
    "model.vault",
    "model.trace",
    "model.results",
    "model.job",
    "model.doctor",
    "model.authoring",
    "memory.story",
    "tools.registry",
    "facade.memory",
    "facade.authoring",
    "facade.librarian",
    "facade.inbox",
    "codex.vaults",
    "codex.trees.facade",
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
