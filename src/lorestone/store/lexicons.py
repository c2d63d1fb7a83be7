"""A large campaign's words and names, kept under the name of the code that worked them out."""

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select

from lorestone.store.tables import campaigns, entries, lexicons


def load(connection: Connection, campaign_id: str, maker: str) -> bytes | None:
    data: bytes | None = connection.scalar(select(lexicons.c.data).where(_of(campaign_id, maker)))
    return data


def behind_by(connection: Connection, campaign_id: str, maker: str, size: int) -> int:
    """About how many of the campaign's `size` entries the stored one lacks, or has in vain."""
    row = connection.execute(
        select(lexicons.c.entries, lexicons.c.changed).where(_of(campaign_id, maker))
    ).first()
    if row is None:
        return size
    changed = connection.scalar(select(func.count()).where(entries.c.changed > row.changed)) or 0
    return max(changed, abs(size - int(row.entries)))


def save(connection: Connection, campaign_id: str, maker: str, size: int, change: int, data: bytes) -> None:
    """It counts as no change, since it says nothing that the entries don't."""
    connection.execute(delete(lexicons).where(lexicons.c.campaign_id == campaign_id))
    if connection.scalar(select(campaigns.c.id).where(campaigns.c.id == campaign_id)):
        row = {"campaign_id": campaign_id, "maker": maker, "entries": size, "changed": change, "data": data}
        connection.execute(insert(lexicons).values(row))


def _of(campaign_id: str, maker: str) -> ColumnElement[bool]:
    return (lexicons.c.campaign_id == campaign_id) & (lexicons.c.maker == maker)
