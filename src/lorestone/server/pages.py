"""The web pages."""

from contextlib import suppress

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from lorestone.codex.vaults import note_links
from lorestone.facade.campaign import Campaign
from lorestone.model.errors import NotFoundError
from lorestone.server.dependencies import TheRuntime
from lorestone.server.listen import chat_address

router = APIRouter(include_in_schema=False)

# For SillyTavern's "Include Body Parameters". It has no macro for a chat's id, so one is minted.
HINTS_SNIPPET = """\
lorestone:
  chat: "{{if !.loreChat}}{{setvar::loreChat::{{datetimeformat::x}}-{{roll::1d999999}}}}{{/if}}{{getvar::loreChat}}"
  type: "{{lastGenerationType}}"
  character: "{{char}}"
  user: "{{user}}"
  index: "{{lastMessageId}}"
"""  # noqa: E501

_CARDS_SHOWN = 500
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
}
_templates = Environment(loader=PackageLoader("lorestone.server"), autoescape=True, undefined=StrictUndefined)


@router.get("/")
def home(request: Request, runtime: TheRuntime, campaign: str | None = None) -> HTMLResponse:
    record = runtime.campaign(campaign) if campaign else None
    with suppress(NotFoundError):
        record = record or runtime.campaign()
    entries = Campaign(runtime, record).entries() if record else []
    settings = (runtime.settings(record.id) if record else runtime.settings()).proxy
    address = f"{request.url.scheme}://{request.url.netloc}{request.app.state.access.prefix}"
    page = _templates.get_template("home.html").render(
        campaign=record,
        campaigns=runtime.campaigns(),
        entries=entries[:_CARDS_SHOWN],
        links=note_links(runtime, entries[:_CARDS_SHOWN]),
        total=len(entries),
        address=chat_address(address, record.name) if record else f"{address}/v1",
        has_upstream=bool(request.app.state.relay.override or settings.upstream),
        active=settings.enabled and not settings.paused,
        snippet=HINTS_SNIPPET,
    )
    return HTMLResponse(page, headers=_HEADERS)
