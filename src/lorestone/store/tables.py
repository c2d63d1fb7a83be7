"""The tables as they stand after the last migration. A test holds the two equal."""

import time
import uuid
from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
)

metadata = MetaData()


def new_id() -> str:
    return uuid.uuid4().hex[:16]


def now() -> float:
    return time.time()


def as_datetime(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _owned_by(name: str, target: str, *, primary_key: bool = False, index: bool = False) -> Column[str]:
    owner = ForeignKey(target, ondelete="CASCADE")
    return Column(name, Text, owner, nullable=False, primary_key=primary_key, index=index)


# One row. Each write to lore, books or settings counts it up; caches in memory compare against it.
counter = Table("counter", metadata, Column("value", BigInteger, nullable=False))

books = Table(
    "books",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("enabled", Boolean, nullable=False),
    Column("permission", Text, nullable=False),
    Column("source", JSON, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("everywhere", Boolean, nullable=False, server_default=false()),
    Column("only_when_named", Boolean, nullable=False, server_default=false()),
    # While it is in the bin: the campaigns that it served.
    Column("binned", JSON(none_as_null=True)),
)

# What a book's file held beside its entries. It can be as large as the book, and only exports read it.
book_tops = Table(
    "book_tops",
    metadata,
    _owned_by("book_id", "books.id", primary_key=True),
    Column("top", JSON, nullable=False),
)

# `store.vaults` says what the columns of these two mean.
vaults = Table(
    "vaults",
    metadata,
    _owned_by("book_id", "books.id", primary_key=True),
    *(
        Column(name, Text, nullable=False)
        for name in ("location", "certificate", "gating", "error", "notice")
    ),
    Column("whole", Boolean, nullable=False),
    Column("changed_at", Double, nullable=False),
    Column("created_at", Double, nullable=False),
)

notes = Table(
    "notes",
    metadata,
    _owned_by("book_id", "vaults.book_id", primary_key=True),
    Column("path", Text, primary_key=True),
    *(
        Column(name, Text, nullable=False)
        for name in ("stamp", "digest", "recipe", "problem", "agreed", "applied", "text")
    ),
    Column("gone", Boolean, nullable=False),
    Column("card", JSON),
    Column("entry_id", Text),
    Column("version", Integer, nullable=False),
)

campaigns = Table(
    "campaigns",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("own_book_id", Text, ForeignKey("books.id"), nullable=False),
    Column("sample", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
)

attachments = Table(
    "attachments",
    metadata,
    _owned_by("campaign_id", "campaigns.id", primary_key=True),
    _owned_by("book_id", "books.id", primary_key=True),
    Column("position", Integer, nullable=False),
)

characters = Table(
    "characters",
    metadata,
    _owned_by("campaign_id", "campaigns.id", primary_key=True),
    Column("name", Text, primary_key=True),
    Column("card", JSON, nullable=False),
    Column("bound_at", Double, nullable=False),
)

# The scope is a campaign's id, or empty for the codex.
settings = Table(
    "settings",
    metadata,
    Column("scope", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

nodes = Table(
    "nodes",
    metadata,
    Column("id", Text, primary_key=True),
    _owned_by("book_id", "books.id", index=True),
    Column("parent_id", Text),
    Column("label", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("position", Integer, nullable=False),
    # `store.nodes` says what these two mean.
    Column("folder", JSON),
    Column("retired", Boolean, nullable=False, server_default=false()),
    # How its label and summary came about.
    Column("made", JSON),
)

tree_edits = Table(
    "tree_edits",
    metadata,
    _owned_by("book_id", "books.id", primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("edit", JSON, nullable=False),
)

entries = Table(
    "entries",
    metadata,
    Column("id", Text, primary_key=True),
    _owned_by("book_id", "books.id"),
    Column("position", Integer, nullable=False),
    # The entry as JSON, after its revisions that have no turn. Null while only a reply has written it.
    Column("settled", Text),
    Column("newest_version", Integer, nullable=False),
    Column("changed", BigInteger, nullable=False, index=True),
    # What the last import knew of it, to merge the next against.
    Column("imported", JSON),
    # `store.trees.Filing`.
    Column("filed", Text),
    Column("pinned", Boolean, nullable=False, server_default=false()),
    Index("ix_entries_book", "book_id", "position"),
)

revisions = Table(
    "revisions",
    metadata,
    _owned_by("entry_id", "entries.id", primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("parent", Integer),
    Column("author", Text, nullable=False),
    # No foreign key: a revision outlives its chat, hidden.
    Column("turn_id", Text),
    Column("campaign_id", Text, index=True),
    Column("created_at", Double, nullable=False),
    Column("note", Text, nullable=False),
    Column("changes", JSON, nullable=False),
    # What the fields that merge were before, so that its edit can be told from the replies' before it.
    Column("bases", JSON(none_as_null=True)),
)

# `store.vaults` says what these are.
note_texts = Table(
    "note_texts",
    metadata,
    _owned_by("entry_id", "entries.id", primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("text", Text, nullable=False),
    Column("ours", Boolean, nullable=False),
)

# Found by the digest of an entry's text, so an edit can't leave a stale one.
vectors = Table(
    "vectors",
    metadata,
    Column("model", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("dimensions", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Column("changed", BigInteger, nullable=False, index=True),
)

# Only a head start for the index: whatever it lacks or has wrong is read from the entries.
lexicons = Table(
    "lexicons",
    metadata,
    _owned_by("campaign_id", "campaigns.id", primary_key=True),
    Column("maker", Text, nullable=False),
    # How many entries it has, and the counter when it was made.
    Column("entries", Integer, nullable=False),
    Column("changed", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("payload", JSON, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("task", Text, nullable=False),
    Column("done", Integer, nullable=False),
    Column("total", Integer, nullable=False),
    Column("error", Text, nullable=False),
    Column("runner", Text),
    Column("lease_until", Double, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("result", JSON),
)

chats = Table(
    "chats",
    metadata,
    Column("id", Text, primary_key=True),
    _owned_by("campaign_id", "campaigns.id", index=True),
    # The client's own name for it, where it sends one.
    Column("hint", Text),
    Column("title", Text, nullable=False),
    # The last turn of its latest path.
    Column("head_id", Text),
    Column("fork_id", Text),
    Column("after_id", Text),
    Column("created_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    # While it is in the bin: the head that it had.
    Column("binned", JSON(none_as_null=True)),
    Index("ix_chats_hint", "campaign_id", "hint"),
)

turns = Table(
    "turns",
    metadata,
    Column("id", Text, primary_key=True),
    _owned_by("chat_id", "chats.id", index=True),
    Column("parent_id", Text),
    # How many messages come before it.
    Column("position", Integer, nullable=False),
    Column("role", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("content", Text, nullable=False),
    # On a reply: what its recall hands on to the next.
    Column("timers", JSON),
    Column("created_at", Double, nullable=False),
    # Of its content, to find the chat that a request continues.
    Column("digest", BigInteger, nullable=False, server_default="0", index=True),
    Column("kept_from", JSON(none_as_null=True)),
    Column("copy_of", JSON(none_as_null=True)),
)

tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("allows", JSON, nullable=False),
)

# `store.marks` says what these are.
marks = Table(
    "marks",
    metadata,
    Column("id", Text, primary_key=True),
    _owned_by("campaign_id", "campaigns.id"),
    Column("chat_id", Text, nullable=False),
    Column("turn_id", Text),
    Column("kind", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("value", JSON),
    Column("created_at", Double, nullable=False),
    Index("ix_marks_chat", "campaign_id", "chat_id"),
)

traces = Table(
    "traces",
    metadata,
    Column("id", Text, primary_key=True),
    _owned_by("campaign_id", "campaigns.id"),
    Column("chat_id", Text),
    # The reply that it was made for; none for a request whose answer is no turn.
    Column("turn_id", Text, index=True),
    Column("generation", Text, nullable=False),
    Column("trace", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Index("ix_traces_campaign", "campaign_id", "created_at"),
)

# `store.inbox` says what these are.
inbox = Table(
    "inbox",
    metadata,
    Column("id", Text, primary_key=True),
    _owned_by("campaign_id", "campaigns.id"),
    *(Column(name, Text, nullable=False) for name in ("kind", "subject", "state")),
    Column("item", JSON, nullable=False),
    Column("updated_at", Double, nullable=False),
    Index("ix_inbox_subject", "campaign_id", "kind", "subject"),
)

# `store.papers` says what these are.
papers = Table(
    "papers",
    metadata,
    _owned_by("campaign_id", "campaigns.id", primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("body", JSON, nullable=False),
    Column("updated_at", Double, nullable=False),
)

# What undoes each of the doctor's fixes.
repairs = Table(
    "repairs",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("steps", JSON, nullable=False),
)
