"""Chats, and the traces of their requests."""

from typing import Annotated

from fastapi import APIRouter, Query

from lorestone.codex import chats
from lorestone.model.chat import TraceRecord
from lorestone.model.trace import Verdict
from lorestone.server.dependencies import OnceSaved, TheRecord, TheRuntime

router = APIRouter(prefix="/campaigns/{campaign}", tags=["chats"], dependencies=[OnceSaved])


@router.get("/chats")
def list_chats(runtime: TheRuntime, record: TheRecord) -> list[chats.ChatSummary]:
    """The latest first."""
    return chats.summaries(runtime, record.id)


@router.get("/chats/{chat_id}")
def get_chat(runtime: TheRuntime, record: TheRecord, chat_id: str) -> chats.ChatTree:
    """With its turns on every path. `head_id` ends the latest one."""
    return chats.tree(runtime, record.id, chat_id)


@router.delete("/chats/{chat_id}", status_code=204)
def delete_chat(runtime: TheRuntime, record: TheRecord, chat_id: str) -> None:
    """Forgets Lorestone's copy, with its traces. The chat client keeps its own."""
    chats.remove(runtime, record.id, chat_id)


@router.get("/traces")
def list_traces(
    runtime: TheRuntime,
    record: TheRecord,
    chat_id: str | None = None,
    turn_id: str | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 20,
) -> list[TraceRecord]:
    """The latest first."""
    return chats.recent_traces(runtime, record.id, chat_id=chat_id, turn_id=turn_id, limit=limit)


@router.get("/traces/{trace_id}")
def get_trace(runtime: TheRuntime, record: TheRecord, trace_id: str) -> TraceRecord:
    return chats.trace(runtime, record.id, trace_id)


@router.get("/traces/{trace_id}/why")
def explain_entry(runtime: TheRuntime, record: TheRecord, trace_id: str, entry: str) -> Verdict:
    """Why an entry, named by id or title, went in for that request, or what kept it out."""
    return chats.why(runtime, chats.trace(runtime, record.id, trace_id), entry)
