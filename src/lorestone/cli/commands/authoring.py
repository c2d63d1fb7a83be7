"""`lorestone scribe`, `suggest`, `ingest`, `optimise-keys`, `summarise`, `review`, `check` and `jobs`."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

import lorestone
from lorestone.cli.command import OnCampaign, OnCodex, Shown, command
from lorestone.cli.output import SHORT_ID, entry_json, lines, progress_bars, quoted, table

ChatOption = Annotated[str | None, typer.Option(help="A chat's id. Default: the latest.")]
BookOption = Annotated[str | None, typer.Option(help="Only this book.")]
EntryArgument = Annotated[str | None, typer.Argument(help="Only this entry, by title or id.")]
FileArgument = Annotated[
    str, typer.Argument(help="A chat log, or a manuscript as DOCX, EPUB, PDF, Markdown or text.")
]
WaitOption = Annotated[bool, typer.Option("--wait/--no-wait", help="Or leave it as a job for the server.")]


@command()
def scribe(
    on: OnCampaign,
    focus: Annotated[str, typer.Argument(help="What to give most room to.")] = "",
    history: Annotated[bool, typer.Option("--history", help="Print the recaps, and write none.")] = False,
    story: Annotated[bool, typer.Option("--story", help="Print the story so far, and write none.")] = False,
    chat: ChatOption = None,
    wait: WaitOption = True,
) -> Shown:
    """Write recaps of what a chat has played since its last one."""
    authoring = on.campaign.authoring
    if story:
        text = authoring.story_so_far(chat)
        return Shown({"text": text}, text or "This chat has no recaps yet.")
    if not history:
        return _work(authoring.scribe, focus, chat_id=chat, wait=wait)
    recaps = authoring.recaps(chat)
    told = (
        f"{each.label} ({', '.join((mark.level, f'{each.created_at:%Y-%m-%d}', *mark.characters))})\n"
        f"{each.content}"
        for each in recaps
        if (mark := each.recap)
    )
    return Shown(list(map(entry_json, recaps)), "\n\n".join(told) or "There are no recaps.")


@command()
def suggest(on: OnCampaign, chat: ChatOption = None, wait: WaitOption = True) -> Shown:
    """Propose entries for what a chat's latest messages have and the lore lacks."""
    return _work(on.campaign.authoring.suggest, chat_id=chat, wait=wait)


@command()
def ingest(on: OnCampaign, file: FileArgument, wait: WaitOption = True) -> Shown:
    """Propose entries and recaps from a chat log or a manuscript. Run again, it goes on where it stopped."""
    from lorestone.formats import manuscript
    from lorestone.formats.source import Source

    # A file that can't be read must not leave a new campaign behind.
    manuscript.read(Source.open(file))
    return _work(on.codex.campaign(on.which, create=True).authoring.ingest, file, wait=wait)


@command()
def optimise_keys(
    on: OnCampaign,
    entry: EntryArgument = None,
    model: Annotated[bool, typer.Option("--model", help="Also ask a model: one call an entry.")] = False,
    book: BookOption = None,
    wait: WaitOption = True,
) -> Shown:
    """Propose better keys, from the book and the campaign's chats."""
    return _work(on.campaign.authoring.optimise_keys, entry, book=book, model=model, wait=wait)


@command()
def summarise(
    on: OnCampaign, entry: EntryArgument = None, book: BookOption = None, wait: WaitOption = True
) -> Shown:
    """Propose a summary for each entry that lacks one."""
    return _work(on.campaign.authoring.summarise, entry, book=book, wait=wait)


@command()
def review(on: OnCampaign, book: BookOption = None, wait: WaitOption = True) -> Shown:
    """Look for contradictions, duplicates, gaps, and entries that the story has outdated."""
    return _work(on.campaign.authoring.review, book, wait=wait)


@command()
def check(
    on: OnCampaign,
    file: FileArgument,
    as_of: Annotated[
        str,
        typer.Option(
            metavar="CHAPTER", help="The chapter to check, or that the file is.", show_default=False
        ),
    ] = "",
    wait: WaitOption = True,
) -> Shown:
    """Quote the passages that contradict the lore or an earlier chapter. Exits with 1 if unfinished."""
    return _work(on.campaign.authoring.check, file, as_of=as_of, wait=wait, whole=True)


@command()
def jobs(
    on: OnCodex, cancel: Annotated[str | None, typer.Option(metavar="ID", help="Stop this job.")] = None
) -> Shown:
    """List background work with its progress, or cancel some."""
    found = [on.codex.cancel_job(cancel)] if cancel else on.codex.jobs()

    def standing(job: "lorestone.Job") -> str:
        under_way = job.task and f"{job.task}: {job.done} of {job.total}"
        return job.error or (job.result or {}).get("done") or under_way

    rows = ((job.id, job.kind, job.state, standing(job)) for job in found)
    return Shown(found, table(rows) or "There are no jobs.")


def _work(
    work: Callable[..., "lorestone.WorkReport"], *given: Any, whole: bool = False, **options: Any
) -> Shown:
    """With `whole`, one unusable answer fails it. Else it fails only if nothing came of any."""
    with progress_bars() as progress:
        report = work(*given, progress=progress, **options)
    said = [f"Wrote {title}" for title in report.written]
    # What needs a decision comes last, where it stays on the screen.
    for each in sorted(report.findings, key=lambda each: bool(each.item_id)):
        said.append(f"{(each.item_id or '')[:SHORT_ID]:{SHORT_ID}}  {each.kind}: {each.title}. {each.reason}")
        said.append(quoted(each.quotes))
    waiting = any(each.item_id for each in report.findings)
    said.append(report.done + " `lorestone inbox` lists what waits." * waiting)
    failed = bool(report.unusable) and (whole or not (report.findings or report.written))
    return Shown(report, lines(*said), report.warnings, failed)
