"""Trees that are built and edited apart from the folders of a book's file."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("nodes", sa.Column("folder", sa.JSON()))
    op.add_column("nodes", sa.Column("retired", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("nodes", sa.Column("made", sa.JSON()))
    op.add_column("entries", sa.Column("filed", sa.Text()))
    op.add_column("entries", sa.Column("pinned", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "tree_edits",
        _book(),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("edit", sa.JSON(), nullable=False),
    )
    op.create_table(
        "tree_answers",
        _book(),
        sa.Column("question", sa.Text(), primary_key=True),
        sa.Column("answer", sa.Text(), nullable=False),
    )
    _note_folders()


def _book() -> sa.Column[str]:
    return sa.Column("book_id", sa.Text(), sa.ForeignKey("books.id", ondelete="CASCADE"), primary_key=True)


def _note_folders() -> None:
    """Until now every node was a folder."""
    nodes = sa.table("nodes", *map(sa.column, ("id", "parent_id", "label")), sa.column("folder", sa.JSON()))
    rows = {row.id: row for row in op.get_bind().execute(sa.select(nodes))}

    def path(node_id: str) -> list[str]:
        return [*path(rows[node_id].parent_id), rows[node_id].label] if node_id in rows else []

    for node_id in rows:
        op.get_bind().execute(sa.update(nodes).where(nodes.c.id == node_id).values(folder=path(node_id)))
