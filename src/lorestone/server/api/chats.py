"""Chats, and the traces of their requests."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from lorestone.browse import feed
from lorestone.chats import history
from lorestone.core.chat import Chat, TraceRecord
from lorestone.core.trace import Verdict
from lorestone.lore import editor
from lorestone.memory import chat_bin, chat_state
from lorestone.server.dependencies import Limit, OnceSaved, TheRecord, TheRuntime, TheViewAsOf
from lorestone.turns import dry_run

router = APIRouter(prefix="/campaigns/{campaign}", tags=["chats"], dependencies=[OnceSaved])


class SceneChange(BaseModel, extra="allow"):
    """The values of each field that changes, such as `"place": ["Docks"]`."""

    __pydantic_extra__: dict[str, list[str]]
    base: chat_state.State | None = Field(
        None, description="As it was read. A change since is merged, or 409."
    )

    def over(self, now: chat_state.State) -> dict[str, str]:
        return chat_state.with_changes_since(self.__pydantic_extra__, self.base, now)


@router.get("/chats")
def list_chats(runtime: TheRuntime, record: TheRecord) -> list[history.ChatSummary]:
    """The latest first."""
    return history.summaries(runtime, record.id)


@router.get("/chats/{chat_id}")
def get_chat(runtime: TheRuntime, record: TheRecord, chat_id: str) -> history.ChatTree:
    """With its turns on every path. `head_id` ends the latest one."""
    return history.tree(runtime, record.id, chat_id)


@router.get("/chats/{chat_id}/writes")
def list_chat_writes(runtime: TheRuntime, record: TheRecord, chat_id: str) -> chat_bin.ChatWrites:
    """What forgetting it can take back."""
    return chat_bin.writes_of(runtime, record.id, chat_id)


@router.delete("/chats/{chat_id}", status_code=204)
def delete_chat(runtime: TheRuntime, record: TheRecord, chat_id: str, keep_writes: bool = True) -> None:
    """Puts Lorestone's copy in the bin, and deletes its traces. The chat client keeps its own."""
    chat_bin.forget(runtime, record.id, chat_id, keep_writes=keep_writes)


@router.get("/binned-chats")
def list_binned_chats(runtime: TheRuntime, record: TheRecord) -> list[Chat]:
    return chat_bin.binned(runtime, record.id)


@router.post("/binned-chats/{chat_id}/restore", status_code=204)
def restore_chat(runtime: TheRuntime, record: TheRecord, chat_id: str) -> None:
    """With all that its replies wrote."""
    chat_bin.restore(runtime, record.id, chat_id)


@router.delete("/binned-chats/{chat_id}", status_code=204)
def erase_chat(runtime: TheRuntime, record: TheRecord, chat_id: str) -> None:
    """Its messages go for good. The lore stays as it is."""
    chat_bin.erase(runtime, record.id, chat_id)


@router.get("/chats/{chat_id}/scene")
def get_scene(runtime: TheRuntime, record: TheRecord, chat_id: str) -> chat_state.State:
    """As the writer is told it: the campaign's, then what the chat has set, then the world state."""
    return chat_state.current(runtime, chat_state.latest_view(runtime, record.id, chat_id))


@router.patch("/chats/{chat_id}/scene")
def set_scene(runtime: TheRuntime, record: TheRecord, chat_id: str, change: SceneChange) -> chat_state.State:
    """What `!scene` does. Only the fields that are given change."""
    view = chat_state.latest_view(runtime, record.id, chat_id)
    chat_state.change(runtime, view, change.over(chat_state.current(runtime, view)))
    return chat_state.current(runtime, view)


@router.get("/scene")
def get_opening_scene(runtime: TheRuntime, record: TheRecord) -> chat_state.State:
    """The campaign's, which each chat starts from."""
    return chat_state.in_settings(runtime.settings(record.id))


@router.patch("/scene")
def set_opening_scene(runtime: TheRuntime, record: TheRecord, change: SceneChange) -> chat_state.State:
    """Only the fields that are given change."""
    chat_state.change_opening(runtime, record.id, change.over(get_opening_scene(runtime, record)))
    return get_opening_scene(runtime, record)


@router.get("/traces")
def list_traces(
    runtime: TheRuntime,
    view: TheViewAsOf,
    chat_id: str | None = None,
    turn_id: str | None = None,
    limit: Limit = 20,
) -> list[TraceRecord]:
    """The latest first."""
    return feed.traced(runtime, view, chat_id=chat_id, turn_id=turn_id, limit=limit)


@router.get("/traces/{trace_id}")
def get_trace(runtime: TheRuntime, view: TheViewAsOf, trace_id: str) -> TraceRecord:
    return feed.one_traced(runtime, view, trace_id)


@router.get("/traces/{trace_id}/why")
def explain_entry(runtime: TheRuntime, view: TheViewAsOf, trace_id: str, entry: str) -> Verdict:
    """Why an entry, named by id or title, went in for that request, or what kept it out."""
    traced = feed.one_traced(runtime, view, trace_id)
    seen = editor.find(runtime, view, entry) if view.as_of else None
    entry = seen.id if seen else entry
    verdict = feed.out_of_reach(runtime, traced, entry) or dry_run.why(runtime, traced, entry)
    return verdict.model_copy(update={"title": seen.label}) if seen else verdict
