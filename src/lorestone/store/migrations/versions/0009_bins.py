"""Bins for chats and books, chats found by their words, revisions that merge, and notes' earlier texts."""

import sqlalchemy as sa
from alembic import op

from lorestone.store.chats import digest

revision = "0009"
down_revision = "0008"

_AT_ONCE = 1000


def upgrade() -> None:
    for table in ("books", "chats"):
        op.add_column(table, sa.Column("binned", sa.JSON()))
    op.add_column(
        "books", sa.Column("only_when_named", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    for name in ("fork_id", "after_id"):
        op.add_column("chats", sa.Column(name, sa.Text()))
    for name in ("kept_from", "copy_of"):
        op.add_column("turns", sa.Column(name, sa.JSON()))
    op.create_index("ix_chats_hint", "chats", ["campaign_id", "hint"])
    # Models' answers are all kept as papers.
    op.drop_table("tree_answers")
    _digest_turns()
    _spread_bases()
    _keep_scopes()
    op.create_table(
        "note_texts",
        sa.Column("entry_id", sa.Text(), sa.ForeignKey("entries.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("version", sa.Integer(), primary_key=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("ours", sa.Boolean(), nullable=False),
    )
    # Messages are now cut into passages, and their vectors are made again as they are needed.
    op.execute("DELETE FROM vectors WHERE substr(digest, 1, 8) = 'message '")
    # Notes are read again when the codex is next opened, for the secrets that their callouts hold.
    op.execute(
        "INSERT INTO papers (campaign_id, kind, key, body, updated_at) "
        "SELECT id, 'bookmark', 'reread-notes', 'true', 0 FROM campaigns"
    )


def _keep_scopes() -> None:
    """A campaign that had the default of its day goes on sharing its memories."""
    settings = sa.table("settings", sa.column("scope"), sa.column("key"), sa.column("value", sa.JSON()))
    bind = op.get_bind()
    chosen = set(bind.scalars(sa.select(settings.c.scope).where(settings.c.key == "memory.scope")))
    for campaign_id in bind.scalars(sa.text("SELECT id FROM campaigns")).all():
        if not chosen & {"", campaign_id}:
            bind.execute(settings.insert().values(scope=campaign_id, key="memory.scope", value="campaign"))


def _digest_turns() -> None:
    op.add_column("turns", sa.Column("digest", sa.BigInteger(), nullable=False, server_default="0"))
    turns, last = sa.table("turns", sa.column("id"), sa.column("content"), sa.column("digest")), ""
    page = sa.select(turns.c.id, turns.c.content).order_by(turns.c.id).limit(_AT_ONCE)
    while rows := op.get_bind().execute(page.where(turns.c.id > last)).all():
        op.get_bind().execute(
            turns.update().where(turns.c.id == sa.bindparam("turn")).values(digest=sa.bindparam("made")),
            [{"turn": turn_id, "made": digest(content)} for turn_id, content in rows],
        )
        last = rows[-1].id
    op.create_index("ix_turns_digest", "turns", ["digest"])


def _spread_bases() -> None:
    op.add_column("revisions", sa.Column("bases", sa.JSON()))
    columns = (*map(sa.column, ("entry_id", "version", "base")), sa.column("bases", sa.JSON()))
    revisions = sa.table("revisions", *columns)
    for row in op.get_bind().execute(sa.select(revisions).where(revisions.c.base.is_not(None))).all():
        which = revisions.c.entry_id == row.entry_id, revisions.c.version == row.version
        op.get_bind().execute(revisions.update().where(*which).values(bases={"content": row.base}))
    with op.batch_alter_table("revisions") as batch:
        batch.drop_column("base")
