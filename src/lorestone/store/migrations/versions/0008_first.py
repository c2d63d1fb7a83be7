"""The first format, that of 0.1.0. `store.tables` says what the columns mean."""

from typing import Any

from alembic import op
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
    Text,
    false,
)

revision = "0008"
down_revision = None


def _key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(kind: Any, *names: str, **options: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False, **options) for name in names]


def _owner(name: str, target: str, **options: Any) -> Column[str]:
    return Column(name, Text, ForeignKey(target, ondelete="CASCADE"), nullable=False, **options)


def _book(**options: Any) -> Column[str]:
    return _owner("book_id", "books.id", **options)


def _campaign(**options: Any) -> Column[str]:
    return _owner("campaign_id", "campaigns.id", **options)


def upgrade() -> None:
    table = op.create_table
    table("counter", *_required(BigInteger, "value"))
    op.execute("INSERT INTO counter (value) VALUES (1)")
    table(
        "books",
        _key("id"),
        *_required(Text, "name", "description"),
        *_required(Boolean, "enabled"),
        *_required(Text, "permission"),
        *_required(JSON, "source"),
        *_required(Double, "created_at"),
        *_required(Boolean, "everywhere", server_default=false()),
    )
    table("book_tops", _book(primary_key=True), *_required(JSON, "top"))
    table(
        "vaults",
        _book(primary_key=True),
        *_required(Text, "location", "certificate", "gating", "error", "notice"),
        *_required(Boolean, "whole"),
        *_required(Double, "changed_at", "created_at"),
    )
    table(
        "notes",
        _owner("book_id", "vaults.book_id", primary_key=True),
        _key("path"),
        *_required(Text, "stamp", "digest", "recipe", "problem", "agreed", "applied", "text"),
        *_required(Boolean, "gone"),
        Column("card", JSON),
        Column("entry_id", Text),
        *_required(Integer, "version"),
    )
    table(
        "campaigns",
        _key("id"),
        *_required(Text, "name", unique=True),
        Column("own_book_id", Text, ForeignKey("books.id"), nullable=False),
        *_required(Boolean, "sample"),
        *_required(Double, "created_at"),
    )
    table(
        "attachments", _campaign(primary_key=True), _book(primary_key=True), *_required(Integer, "position")
    )
    table(
        "characters",
        _campaign(primary_key=True),
        _key("name"),
        *_required(JSON, "card"),
        *_required(Double, "bound_at"),
    )
    table("settings", _key("scope"), _key("key"), *_required(JSON, "value"))
    table(
        "nodes",
        _key("id"),
        _book(index=True),
        Column("parent_id", Text),
        *_required(Text, "label", "summary"),
        *_required(Integer, "position"),
        Column("folder", JSON),
        *_required(Boolean, "retired", server_default=false()),
        Column("made", JSON),
    )
    table("tree_edits", _book(primary_key=True), _key("number", Integer), *_required(JSON, "edit"))
    table("tree_answers", _book(primary_key=True), _key("question"), *_required(Text, "answer"))
    table(
        "entries",
        _key("id"),
        _book(),
        *_required(Integer, "position"),
        Column("settled", Text),
        *_required(Integer, "newest_version"),
        *_required(BigInteger, "changed", index=True),
        Column("imported", JSON),
        Column("filed", Text),
        *_required(Boolean, "pinned", server_default=false()),
        Index("ix_entries_book", "book_id", "position"),
    )
    table(
        "revisions",
        _owner("entry_id", "entries.id", primary_key=True),
        _key("version", Integer),
        Column("parent", Integer),
        *_required(Text, "author"),
        Column("turn_id", Text),
        Column("campaign_id", Text, index=True),
        *_required(Double, "created_at"),
        *_required(Text, "note"),
        *_required(JSON, "changes"),
        Column("base", Text),
    )
    table(
        "vectors",
        _key("model"),
        _key("digest"),
        *_required(Integer, "dimensions"),
        *_required(LargeBinary, "data"),
        *_required(BigInteger, "changed", index=True),
    )
    table(
        "lexicons",
        _campaign(primary_key=True),
        *_required(Text, "maker"),
        *_required(Integer, "entries"),
        *_required(BigInteger, "changed"),
        *_required(LargeBinary, "data"),
    )
    table(
        "jobs",
        _key("id"),
        *_required(Text, "kind"),
        *_required(JSON, "payload"),
        *_required(Text, "state", index=True),
        *_required(Text, "task"),
        *_required(Integer, "done", "total"),
        *_required(Text, "error"),
        Column("runner", Text),
        *_required(Double, "lease_until", "created_at"),
        Column("result", JSON),
    )
    table(
        "chats",
        _key("id"),
        _campaign(index=True),
        Column("hint", Text),
        *_required(Text, "title"),
        Column("head_id", Text),
        *_required(Double, "created_at", "updated_at"),
    )
    table(
        "turns",
        _key("id"),
        _owner("chat_id", "chats.id", index=True),
        Column("parent_id", Text),
        *_required(Integer, "position"),
        *_required(Text, "role", "name", "content"),
        Column("timers", JSON),
        *_required(Double, "created_at"),
    )
    table(
        "marks",
        _key("id"),
        _campaign(),
        *_required(Text, "chat_id"),
        Column("turn_id", Text),
        *_required(Text, "kind", "key"),
        Column("value", JSON),
        *_required(Double, "created_at"),
        Index("ix_marks_chat", "campaign_id", "chat_id"),
    )
    table(
        "traces",
        _key("id"),
        _campaign(),
        Column("chat_id", Text),
        Column("turn_id", Text, index=True),
        *_required(Text, "generation", "trace"),
        *_required(Double, "created_at"),
        Index("ix_traces_campaign", "campaign_id", "created_at"),
    )
    table(
        "inbox",
        _key("id"),
        _campaign(),
        *_required(Text, "kind", "subject", "state"),
        *_required(JSON, "item"),
        *_required(Double, "updated_at"),
        Index("ix_inbox_subject", "campaign_id", "kind", "subject"),
    )
    table(
        "papers",
        _campaign(primary_key=True),
        _key("kind"),
        _key("key"),
        *_required(JSON, "body"),
        *_required(Double, "updated_at"),
    )
    table("repairs", _key("number", Integer), *_required(JSON, "steps"))
    table("tokens", _key("digest"), *_required(JSON, "allows"))
    table(
        "connections",
        _key("name"),
        *_required(Text, "provider", "url", "model"),
        *_required(Boolean, "borrow"),
        *_required(Double, "created_at"),
    )
    counts = ("calls", "failures", "cache_hits", "input_tokens", "cached_tokens", "output_tokens")
    table("model_usage", _key("feature"), *_required(BigInteger, *counts))
