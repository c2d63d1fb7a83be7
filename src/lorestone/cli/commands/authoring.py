"""`lorestone scribe`, `suggest`, `ingest`, `optimise-keys`, `summarise`, `review` and `check`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from lorestone.cli.options import CampaignOption, CodexOption, JsonOption

if TYPE_CHECKING:
    from lorestone import Authoring, WorkReport
    from lorestone.core.job import Progress

ChatOption = Annotated[str | None, typer.Option(help="A chat's id. Default: the latest.")]
BookOption = Annotated[str | None, typer.Option(help="Only this book.")]
EntryArgument = Annotated[str | None, typer.Argument(help="Only this entry, by title or id.")]
FileArgument = Annotated[str, typer.Argument(help="A chat log, or Markdown, text or DOCX.")]
WaitOption = Annotated[bool, typer.Option("--wait/--no-wait", help="Or leave it as a job for the server.")]


def register(app: typer.Typer) -> None:
    for command in (scribe, suggest, ingest, optimise_keys, summarise, review, check):
        app.command()(command)


def scribe(
    focus: Annotated[str, typer.Argument(help="What to give most room to.")] = "",
    history: Annotated[bool, typer.Option("--history", help="Print the recaps, and write none.")] = False,
    story: Annotated[bool, typer.Option("--story", help="Print the story so far, and write none.")] = False,
    chat: ChatOption = None,
    wait: WaitOption = True,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write recaps of what a chat has played since its last one."""
    import lorestone
    from lorestone.cli.entries import entry_json
    from lorestone.cli.output import print_json, say

    if not (history or story):
        _run(
            codex, campaign, as_json, lambda on, bar: on.scribe(focus, chat_id=chat, wait=wait, progress=bar)
        )
        return
    with lorestone.open(codex) as opened:
        authoring = opened.campaign(campaign).authoring
        if story:
            text = authoring.story_so_far(chat)
            print_json({"text": text}) if as_json else say(text or "This chat has no recaps yet.")
            return
        recaps = authoring.recaps(chat)
    told = (
        f"{each.label} ({', '.join((mark.level, f'{each.created_at:%Y-%m-%d}', *mark.characters))})\n"
        f"{each.content}"
        for each in recaps
        if (mark := each.recap)
    )
    print_json(list(map(entry_json, recaps))) if as_json else say("\n\n".join(told) or "There are no recaps.")


def suggest(
    chat: ChatOption = None,
    wait: WaitOption = True,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Propose entries for what a chat's latest messages have and the lore lacks."""
    _run(codex, campaign, as_json, lambda on, bar: on.suggest(chat_id=chat, wait=wait, progress=bar))


def ingest(
    file: FileArgument,
    wait: WaitOption = True,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Propose entries and recaps from a chat log or a manuscript. Run again, it goes on where it stopped."""
    from lorestone.formats import manuscript
    from lorestone.formats.source import Source

    # A file that can't be read must not leave a new campaign behind.
    manuscript.read(Source.open(file))
    _run(codex, campaign, as_json, lambda on, bar: on.ingest(file, wait=wait, progress=bar), create=True)


def optimise_keys(
    entry: EntryArgument = None,
    model: Annotated[bool, typer.Option("--model", help="Also ask a model: one call an entry.")] = False,
    book: BookOption = None,
    wait: WaitOption = True,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Propose better keys, from the book and the campaign's chats."""
    _run(
        codex,
        campaign,
        as_json,
        lambda on, bar: on.optimise_keys(entry, book=book, model=model, wait=wait, progress=bar),
    )


def summarise(
    entry: EntryArgument = None,
    book: BookOption = None,
    wait: WaitOption = True,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Propose a summary for each entry that lacks one."""
    _run(codex, campaign, as_json, lambda on, bar: on.summarise(entry, book=book, wait=wait, progress=bar))


def review(
    book: BookOption = None,
    wait: WaitOption = True,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Look for contradictions, duplicates, gaps, and entries that the story has outdated."""
    _run(codex, campaign, as_json, lambda on, bar: on.review(book, wait=wait, progress=bar))


def check(
    file: FileArgument,
    wait: WaitOption = True,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Quote the passages of a chapter or a chat log that contradict the lore. Exits with 1 if unfinished."""
    if _run(codex, campaign, as_json, lambda on, bar: on.check(file, wait=wait, progress=bar)).unusable:
        raise typer.Exit(1)


def _run(
    codex: str | None,
    campaign: str | None,
    as_json: bool,
    work: Callable[["Authoring", "Progress"], "WorkReport"],
    *,
    create: bool = False,
) -> "WorkReport":
    import lorestone
    from lorestone.cli.items import print_report
    from lorestone.cli.output import print_json, progress_bars

    with lorestone.open(codex) as opened, progress_bars() as progress:
        report = work(opened.campaign(campaign, create=create).authoring, progress)
    (print_json if as_json else print_report)(report)
    if report.unusable and not (report.findings or report.written):
        raise typer.Exit(1)
    return report
