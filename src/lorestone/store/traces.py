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
    which = traces.c.id == trace_id if trace_id else traces.c.turn_id == turn_id
    query = (
        select(traces).where(traces.c.campaign_id == campaign_id, which).order_by(traces.c.created_at.desc())
    )
    if row := connection.execute(query.limit(1)).first():
        trace = _record(row).trace
        trace.tools += uses
        trace.warnings += warnings
        connection.execute(update(traces).where(traces.c.id == row.id).values(trace=trace.model_dump_json()))


def recent(
    connection: Connection,
    campaign_id: str,
    *,
    chat_id: str | None = None,
    turn_id: str | None = None,
    limit: int = 20,
) -> list[TraceRecord]:
    """The latest first."""
    query = select(traces).where(traces.c.campaign_id == campaign_id)
    if chat_id is not None:
        query = query.where(traces.c.chat_id == chat_id)
    if turn_id is not None:
        query = query.where(traces.c.turn_id == turn_id)
    rows = connection.execute(query.order_by(traces.c.created_at.desc()).limit(limit))
    return [_record(row) for row in rows]


def get(connection: Connection, campaign_id: str, trace_id: str) -> TraceRecord:
    query = select(traces).where(traces.c.id == trace_id, traces.c.campaign_id == campaign_id)
    row = connection.execute(query).first()
    if row is None:
        raise NotFoundError(f"This campaign has no trace with the id {trace_id}.")
    return _record(row)


def _record(row: Row[Any]) -> TraceRecord:
    read = {"trace": Trace.model_validate_json(row.trace), "created_at": as_datetime(row.created_at)}
    return TraceRecord.model_validate({name: getattr(row, name) for name in TraceRecord.model_fields} | read)
