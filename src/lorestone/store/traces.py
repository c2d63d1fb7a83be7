"""The traces of past requests."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from lorestone.core.chat import TraceRecord
from lorestone.core.errors import NotFoundError
from lorestone.core.trace import ToolUse, Trace
from lorestone.store.tables import as_datetime, traces


def add(connection: Connection, record: TraceRecord, *, keep: int) -> None:
    """Store one, and forget the campaign's oldest beyond `keep`. 0 keeps them all."""
    stored = {"trace": record.trace.model_dump_json(), "created_at": record.created_at.timestamp()}
    connection.execute(insert(traces).values(record.model_dump(exclude={"trace"}) | stored))
    if keep:
        ours = traces.c.campaign_id == record.campaign_id
        moments = select(traces.c.created_at).where(ours).order_by(traces.c.created_at.desc())
        oldest_kept = moments.offset(keep - 1).limit(1).scalar_subquery()
        connection.execute(delete(traces).where(ours, traces.c.created_at < oldest_kept))


def add_tool_uses(
    connection: Connection,
    campaign_id: str,
    uses: Sequence[ToolUse],
    *,
    turn_id: str = "",
    trace_id: str = "",
    warnings: Sequence[str] = (),
) -> None:
    """To a trace, or to the latest of a reply, if it is still kept."""
    which = {"id": trace_id} if trace_id else {"turn_id": turn_id}
    for record in recent(connection, campaign_id, limit=1, **which):
        record.trace.tools += uses
        record.trace.warnings += warnings
        connection.execute(
            update(traces).filter_by(id=record.id).values(trace=record.trace.model_dump_json())
        )


def recent(
    connection: Connection, /, campaign_id: str, *, limit: int = 20, **which: str | None
) -> list[TraceRecord]:
    """The latest first. `which` are columns, such as `chat_id`; one that is `None` may be anything."""
    given = {name: value for name, value in which.items() if value is not None}
    query = select(traces).filter_by(campaign_id=campaign_id, **given)
    rows = connection.execute(query.order_by(traces.c.created_at.desc()).limit(limit))
    return [_record(row) for row in rows]


def get(connection: Connection, campaign_id: str, trace_id: str) -> TraceRecord:
    if found := recent(connection, campaign_id, id=trace_id):
        return found[0]
    raise NotFoundError(f"This campaign has no trace with the id {trace_id}.")


def _record(row: Row[Any]) -> TraceRecord:
    read = {"trace": Trace.model_validate_json(row.trace), "created_at": as_datetime(row.created_at)}
    return TraceRecord.model_validate({name: getattr(row, name) for name in TraceRecord.model_fields} | read)
