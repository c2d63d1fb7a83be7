"""The inbox, the working papers of the models that fill it, and the doctor's repairs."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def _campaign(*, primary_key: bool) -> sa.Column[str]:
    owner = sa.ForeignKey("campaigns.id", ondelete="CASCADE")
    return sa.Column("campaign_id", sa.Text(), owner, nullable=False, primary_key=primary_key)


def upgrade() -> None:
    op.create_table(
        "inbox",
        sa.Column("id", sa.Text(), primary_key=True),
        _campaign(primary_key=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("kind", "subject", "state")),
        sa.Column("item", sa.JSON(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
    )
    op.create_index("ix_inbox_subject", "inbox", ["campaign_id", "kind", "subject"])
    op.create_table(
        "papers",
        _campaign(primary_key=True),
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("body", sa.JSON(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
    )
    op.add_column("jobs", sa.Column("result", sa.JSON()))
    op.create_table(
        "repairs",
        sa.Column("number", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("steps", sa.JSON(), nullable=False),
    )
