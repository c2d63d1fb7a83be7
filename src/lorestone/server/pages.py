"""The web app's one document, and its files. Its scripts, in `static/`, draw each page."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.staticfiles import StaticFiles

from lorestone.browse import catalogue, feed
from lorestone.core.errors import NotFoundError
from lorestone.core.settings import definitions
from lorestone.core.view import View
from lorestone.lore import chapters
from lorestone.lore.sample import ensure_sample
from lorestone.proxy.upstream import host_of
from lorestone.runtime import Runtime
from lorestone.server import page_data
from lorestone.server.cards import CardMaker
from lorestone.server.dependencies import TheRuntime
from lorestone.server.listen import chat_address
from lorestone.server.reach import campaigns_of

router = APIRouter(include_in_schema=False)
router.include_router(page_data.router)

# For SillyTavern's "Include Body Parameters". It has no macro for a chat's id, so one is minted.
HINTS_SNIPPET = """\
lorestone:
  chat: "{{if !.loreChat}}{{setvar::loreChat::{{datetimeformat::x}}-{{roll::1d999999}}}}{{/if}}{{getvar::loreChat}}"
  type: "{{lastGenerationType}}"
  character: "{{char}}"
  user: "{{user}}"
  index: "{{lastMessageId}}"
"""  # noqa: E501

_STATIC = Path(__file__).parent / "static"
# Each module in that folder is a page of the same name.
PAGES = sorted(module.stem for module in (_STATIC / "pages").glob("*.js"))

_CARDS_WITHOUT_SCRIPTS = 48
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; worker-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; img-src 'self' data:"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Windows takes these from its registry, where other programs often spoil them.
_TYPES = {".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}
_templates = Environment(loader=PackageLoader("lorestone.server"), autoescape=True, undefined=StrictUndefined)
_files = StaticFiles(directory=_STATIC)
# Part of each file's address. A browser keeps them for good, and an upgrade never mixes old scripts with new.
_EDITION = hashlib.blake2b(
    b"".join(file.read_bytes() for file in sorted(_STATIC.rglob("*.*"))), digest_size=5
).hexdigest()
_templates.globals["static"] = f"/static/{_EDITION}"


@router.get("/")
def home(request: Request, runtime: TheRuntime) -> HTMLResponse:
    return _document(request, runtime, None, "codex")


@router.get("/c/{campaign}")
def campaign_home(request: Request) -> RedirectResponse:
    return RedirectResponse(f"{request.url.path}/codex")


@router.get("/static/{path:path}")
async def static_file(request: Request, path: str) -> Response:
    edition, _, name = path.partition("/")
    response = await _files.get_response(name, request.scope)
    response.headers["Content-Type"] = _TYPES.get(Path(path).suffix, "application/octet-stream")
    # A tab that was open through an upgrade asks for the edition before.
    caching = "private, max-age=31536000, immutable" if edition == _EDITION else "no-store"
    response.headers.update({"Cache-Control": caching, "X-Content-Type-Options": "nosniff"})
    return response


def plain_page(template: str, **values: object) -> HTMLResponse:
    """One that runs none of the app's scripts, and may send a form to itself."""
    policy = _POLICY.replace("form-action 'none'", "form-action 'self'")
    page = _templates.get_template(template).render(styles=_styles(), **values)
    return HTMLResponse(page, headers=_HEADERS | {"Content-Security-Policy": policy})


def _styles() -> list[str]:
    return sorted(sheet.name for sheet in (_STATIC / "styles").glob("*.css"))


def _route_of(page: str) -> Callable[..., HTMLResponse]:
    def show(request: Request, runtime: TheRuntime, campaign: str) -> HTMLResponse:
        return _document(request, runtime, campaign, page)

    return show


for _page in PAGES:
    router.get(f"/c/{{campaign}}/{_page}")(_route_of(_page))


def _document(request: Request, runtime: Runtime, name: str | None, page: str) -> HTMLResponse:
    if name is None:
        ensure_sample(runtime)
    policy = _POLICY + (" https: http:" if runtime.settings().web.remote_images else "")
    headers = _HEADERS | {"Content-Security-Policy": policy}
    try:
        record = runtime.campaign(name)
    except NotFoundError:
        lost = _templates.get_template("lost.html").render(
            name=name, campaigns=campaigns_of(runtime, request.state.grant)
        )
        return HTMLResponse(lost, 404, headers)
    prefix, override = request.state.prefix, request.app.state.relay.override
    cards = []
    if page == "codex":
        maker = CardMaker(
            runtime,
            record,
            chapters.no_later_than(runtime, View(record.id), request.query_params.get("as_of")),
        )
        cards = maker.cards(catalogue.ordered(maker.entries[:_CARDS_WITHOUT_SCRIPTS], "book"))
    start = {
        "campaign": record.model_dump(),
        "prefix": prefix,
        # Its host alone, since the address may hold a key.
        "upstream": host_of(override) if override else "",
        "snippet": HINTS_SNIPPET,
        "settings": list(definitions()),
        "stamp": feed.activity_of(runtime).stamp,
    }
    document = _templates.get_template("home.html").render(
        campaign=record,
        page=page,
        start=start,
        cards=cards,
        address=chat_address(f"{request.url.scheme}://{request.url.netloc}{prefix}", record.name),
        styles=_styles(),
    )
    return HTMLResponse(document, headers=headers)
