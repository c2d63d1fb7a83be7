"""Every public name. `__init__.py` imports each from here when it is first asked for."""

from .core.access import Grant as Grant
from .chronicle.backlog import Backlog as Backlog
from .chronicle.switch import MemoryStatus as MemoryStatus
from .core.authoring import (
    Cited as Cited,
    Conversation as Conversation,
    Finding as Finding,
    Remark as Remark,
    WorkReport as WorkReport,
)
from .core.book import (
    Book as Book,
    Outline as Outline,
    OutlineEntry as OutlineEntry,
    OutlineNode as OutlineNode,
    TreeReport as TreeReport,
)
from .core.change import Change as Change
from .core.chat import Chat as Chat
from .core.connection import (
    Connection as Connection,
    ConnectionTest as ConnectionTest,
    Prompt as Prompt,
    Usage as Usage,
)
from .core.doctor import Checkup as Checkup, Symptom as Symptom, Undone as Undone
from .core.entry import (
    Entry as Entry,
    Lore as Lore,
    Placement as Placement,
    Recap as Recap,
    Revision as Revision,
    Rules as Rules,
    TrackerField as TrackerField,
)
from .core.errors import (
    ConflictError as ConflictError,
    ForbiddenError as ForbiddenError,
    FormatError as FormatError,
    InvalidError as InvalidError,
    LorestoneError as LorestoneError,
    NotFoundError as NotFoundError,
    StorageError as StorageError,
    UnavailableError as UnavailableError,
)
from .core.inbox import Diff as Diff, InboxItem as InboxItem, InboxReport as InboxReport, Quote as Quote
from .core.job import Job as Job
from .core.reports import (
    Category as Category,
    ExportReport as ExportReport,
    ImportConflict as ImportConflict,
    ImportReport as ImportReport,
    PastImport as PastImport,
    Skipped as Skipped,
    UndoReport as UndoReport,
)
from .core.results import Block as Block, Hit as Hit, Recall as Recall
from .core.trace import (
    Event as Event,
    ToolUse as ToolUse,
    Passage as Passage,
    LeftOut as LeftOut,
    Trace as Trace,
    Verdict as Verdict,
    Written as Written,
)
from .core.vault import NoteConflict as NoteConflict, SyncReport as SyncReport, VaultStatus as VaultStatus
from .facade.authoring import Authoring as Authoring
from .facade.campaign import Campaign as Campaign
from .facade.codex import Codex as Codex, copy as copy, open as open, restore as restore
from .facade.inbox import Inbox as Inbox
from .facade.librarian import Librarian as Librarian
from .facade.memory import Memory as Memory
from .facade.trees import Tree as Tree
from .facade.vault import Vault as Vault
from .memory.chat_state import AuthorsNotebook as AuthorsNotebook, ChatState as ChatState
from .memory.playthroughs import Remembered as Remembered
from .memory.recaps import Arc as Arc, Timeline as Timeline
from .memory.trackers import TrackerStep as TrackerStep
from .tools.registry import ToolHints as ToolHints, ToolOffer as ToolOffer
