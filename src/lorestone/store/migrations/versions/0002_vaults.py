"""Vaults and their notes, books that serve every campaign, and a file's top level apart from its book."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("books", sa.Column("everywhere", sa.Boolean(), nullable=False, server_default=sa.false()))
    tops = op.create_table("book_tops", _book_id("books.id"), sa.Column("top", sa.JSON(), nullable=False))
    books = sa.table("books", sa.column("id"), sa.column("source", sa.JSON()))
    connection = op.get_bind()
    for book_id, source in connection.execute(sa.select(books)).all():
        if top := source.pop("top", None):
            connection.execute(sa.insert(tops).values(book_id=book_id, top=top))
        connection.execute(sa.update(books).where(books.c.id == book_id).values(source=source))
    op.create_table(
        "vaults",
        _book_id("books.id"),
        *_texts("location", "certificate", "gating", "error", "notice"),
        sa.Column("whole", sa.Boolean(), nullable=False),
        sa.Column("changed_at", sa.Double(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
    )
    op.create_table(
        "notes",
        _book_id("vaults.book_id"),
        sa.Column("path", sa.Text(), primary_key=True),
        *_texts("stamp", "digest", "recipe", "problem", "agreed", "applied", "text"),
        sa.Column("gone", sa.Boolean(), nullable=False),
        sa.Column("card", sa.JSON()),
        sa.Column("entry_id", sa.Text()),
        sa.Column("version", sa.Integer(), nullable=False),
    )


def _book_id(target: str) -> sa.Column[str]:
    return sa.Column("book_id", sa.Text(), sa.ForeignKey(target, ondelete="CASCADE"), primary_key=True)


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]
