"""All that a player's token reaches. It is an app of its own, so no route can be open to them by accident."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, FastAPI, Query
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from lorestone.core.entry import Entry, Frozen
from lorestone.core.errors import ForbiddenError
from lorestone.recall import search as recall_search
from lorestone.runtime import Runtime
from lorestone.server import markdown, pages
from lorestone.server.dependencies import Limit, Offset, TheGrant, TheRuntime
from lorestone.server.errors import handle_errors
from lorestone.server.reach import campaign_for, campaigns_of
from lorestone.tools import registry
from lorestone.tools.definition import ToolContext
from lorestone.tools.entry_text import named, seen, text_of

_ON_A_PAGE = 60

router = APIRouter()


class PlayerEntry(Frozen):
    """An entry without its rules and links, which may name what is hidden."""

    id: str
    title: str
    content: str
    kind: str
    tags: list[str]


class KnownPage(Frozen):
    entries: list[PlayerEntry]
    total: int


def create_app(runtime: Runtime, agents: ASGIApp) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.runtime = runtime
    app.router.routes.append(Route("/c/{campaign}/mcp", agents))
    app.get("/static/{path:path}")(pages.static_file)
    app.include_router(router)
    handle_errors(app)
    return app


def _context(runtime: TheRuntime, grant: TheGrant, campaign: str) -> ToolContext:
    return registry.outside_context(runtime, campaign_for(runtime, grant, campaign).id, "player", "player")


TheContext = Annotated[ToolContext, Depends(_context)]


@router.get("/api/campaigns")
def list_campaigns(runtime: TheRuntime, grant: TheGrant) -> list[dict[str, str]]:
    return [{"id": each.id, "name": each.name} for each in campaigns_of(runtime, grant)]


@router.get("/api/campaigns/{campaign}/entries")
def list_entries(context: TheContext, offset: Offset = 0, limit: Limit = 100) -> KnownPage:
    every = seen(context)
    return KnownPage(entries=list(map(_known, every[offset : offset + limit])), total=len(every))


@router.get("/api/campaigns/{campaign}/entries/{entry_id}")
def get_entry(context: TheContext, entry_id: str) -> PlayerEntry:
    return _known(named(context, entry_id))


@router.get("/api/campaigns/{campaign}/search")
def search(
    context: TheContext, query: str, limit: Annotated[int, Query(ge=1, le=100)] = 10
) -> list[PlayerEntry]:
    hits = recall_search.search(context.runtime, context.view, query, context.settings, limit=limit)
    return [_known(hit.entry) for hit in hits]


@router.get("/")
def home(runtime: TheRuntime, grant: TheGrant) -> RedirectResponse:
    return RedirectResponse(f"/c/{quote(campaign_for(runtime, grant, None).name, safe='')}/codex")


@router.get("/c/{campaign}/codex")
def codex(
    context: TheContext, grant: TheGrant, campaign: str, q: str = "", page: Annotated[int, Query(ge=1)] = 1
) -> HTMLResponse:
    listed = list_entries(context, (page - 1) * _ON_A_PAGE, _ON_A_PAGE)
    found = search(context, q, 20) if q.strip() else listed.entries
    return pages.plain_page(
        "player.html",
        name=campaign,
        campaigns=campaigns_of(context.runtime, grant),
        question=q,
        cards=[(each, markdown.render(each.content, lambda title: f"?q={quote(title)}")) for each in found],
        next_page=page + 1 if not q.strip() and page * _ON_A_PAGE < listed.total else None,
    )


@router.api_route("/{path:path}", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
def refuse() -> None:
    raise ForbiddenError("A player's token only reads and searches the lore.")


def _known(entry: Entry) -> PlayerEntry:
    content = text_of(entry, "")
    return PlayerEntry(id=entry.id, title=entry.label, content=content, kind=entry.kind, tags=entry.tags)
