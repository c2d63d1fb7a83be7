"""What a chat remembers beside its entries."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "marks",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column(
            "campaign_id", sa.Text(), sa.ForeignKey("campaigns.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("chat_id", sa.Text(), nullable=False),
        sa.Column("turn_id", sa.Text()),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON()),
        sa.Column("created_at", sa.Double(), nullable=False),
    )
    op.create_index("ix_marks_chat", "marks", ["campaign_id", "chat_id"])
    op.add_column("revisions", sa.Column("base", sa.Text()))
