"""Files in and out. A file travels as the whole body, so `curl --data-binary @FILE` will do."""

import io
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse

from lorestone import exporter, importer
from lorestone.core.job import Progress, no_progress
from lorestone.core.reports import Category, ImportReport, PastImport, UndoReport
from lorestone.formats import limits, wiki
from lorestone.formats.source import Source
from lorestone.server import streams
from lorestone.server.dependencies import TheCampaign, TheGrant, TheRecord, TheRuntime, TheView

router = APIRouter(prefix="/campaigns/{campaign}", tags=["files"])

_BINARY = {"schema": {"type": "string", "format": "binary"}}
TAKES_A_FILE = {"requestBody": {"required": True, "content": {"application/octet-stream": _BINARY}}}
_FILE_TYPES = {
    "csv": ("text/csv", "csv"),
    "card": ("image/png", "png"),
    "obsidian": ("application/zip", "zip"),
    "dynamodb": ("text/x-shellscript", "sh"),
}
_JSON_FILE = ("application/json", "json")
_WARNINGS = "Lorestone-Warnings"


def _gives(*media_types: str) -> dict[int | str, dict[str, Any]]:
    header = {"description": "What the format cannot hold, as a JSON list.", "schema": {"type": "string"}}
    content: dict[str, Any] = {media_type: {"schema": {}} for media_type in media_types}
    return {200: {"content": content, "headers": {_WARNINGS: header}}}


async def _body(request: Request) -> bytes:
    declared = request.headers.get("content-length", "")
    limits.check_size("The upload", int(declared) if declared.isdecimal() else 0)
    # It hands over its bytes without a second copy.
    received = io.BytesIO()
    async for piece in request.stream():
        received.write(piece)
        limits.check_size("The upload", received.tell())
    return received.getvalue()


TheFile = Annotated[bytes, Depends(_body)]
OneBook = Annotated[str | None, Query(description="Only this book. Default: all the campaign's.")]


FileName = Annotated[str, Query(min_length=1, max_length=255, description="The file's name.")]


def _importing(
    runtime: TheRuntime,
    grant: TheGrant,
    campaign: str,
    data: TheFile,
    name: FileName = "upload",
    book: Annotated[str | None, Query(description="Merge into this book, or make one of this name.")] = None,
    dry_run: bool = False,
    merge: Annotated[bool, Query(description="Take another campaign's file, which is else a 409.")] = False,
    category: Annotated[list[str] | None, Query(description="Of a wiki, only these.")] = None,
    story: Annotated[bool | None, Query(description="Whether a document is a story in chapters.")] = None,
) -> Callable[[Progress], ImportReport]:
    return lambda progress: importer.import_upload(
        runtime,
        campaign,
        name,
        data,
        book=book,
        dry_run=dry_run,
        merge=merge,
        claim=not grant.campaigns,
        choices=importer.Choices(category or (), story),
        progress=progress,
    )


TheImport = Annotated[Callable[[Progress], ImportReport], Depends(_importing)]


@router.post("/import", openapi_extra=TAKES_A_FILE)
def import_file(run: TheImport) -> ImportReport:
    """Import a file of any format, making the campaign if it is missing. Vectors follow in the background."""
    return run(no_progress)


@router.post("/import/events", openapi_extra=TAKES_A_FILE, **streams.STREAM)
async def import_with_progress(request: Request, run: TheImport) -> StreamingResponse:
    """The same, as server-sent events: `progress`, and then `done` or `failed`. Hanging up cancels it."""
    return streams.event_stream(streams.followed(request, run))


@router.post("/import/categories", openapi_extra=TAKES_A_FILE)
def list_categories(campaign: str, data: TheFile, name: FileName = "upload") -> list[Category]:
    """Those of a wiki's export, the largest first. Nothing is imported."""
    return wiki.categories(Source(name, data))


@router.get("/imports")
def list_imports(campaign: TheCampaign) -> list[PastImport]:
    """Those that can be undone, the latest first."""
    return campaign.imports()


@router.post("/imports/{import_id}/undo")
def undo_import(campaign: TheCampaign, import_id: str, dry_run: bool = False) -> UndoReport:
    """What it added goes to the bin, and what it changed goes back. What has been edited since stays."""
    return campaign.undo_import(import_id, dry_run=dry_run)


@router.get(
    "/export",
    response_class=Response,
    responses=_gives("application/json", "text/csv", "application/zip", "text/x-shellscript"),
)
def export_file(
    runtime: TheRuntime,
    record: TheRecord,
    view: TheView,
    format: Annotated[
        str,
        Query(description="sillytavern, character-book-v2 or -v3, csv, obsidian, campaign or dynamodb."),
    ] = "sillytavern",
    book: OneBook = None,
) -> Response:
    """The campaign's entries as a file."""
    if format == "campaign":
        name, written = record.name, exporter.render_campaign(runtime, record, view, book)[1]
    else:
        bundle = exporter.gather(runtime, record, view, book)
        name, written = bundle.name, exporter.render(runtime, bundle, format)
    return _download(name, format, written.data, [*written.warnings, *exporter.left_out(runtime, view)])


@router.post(
    "/export/card", response_class=Response, responses=_gives("image/png"), openapi_extra=TAKES_A_FILE
)
def export_card(
    runtime: TheRuntime, record: TheRecord, view: TheView, data: TheFile, book: OneBook = None
) -> Response:
    """The PNG card that was sent, with the campaign's entries as its book."""
    bundle = replace(exporter.gather(runtime, record, view, book), into=Source("The upload", data))
    return _download(bundle.name, "card", *exporter.render(runtime, bundle, "card"))


def _download(name: str, format: str, data: bytes, warnings: list[str]) -> Response:
    media_type, suffix = _FILE_TYPES.get(format, _JSON_FILE)
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name[:100], safe='')}.{suffix}",
        # Clients refuse very long headers, and a title can be any length.
        _WARNINGS: json.dumps([warning[:500] for warning in warnings]).replace("\x7f", ""),
    }
    return Response(data, media_type=media_type, headers=headers)
