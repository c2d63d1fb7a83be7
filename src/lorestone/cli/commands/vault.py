"""`lorestone vault`."""

import sys
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from lorestone.cli.options import AskKeyOption, CampaignOption, CodexOption, JsonOption
from lorestone.facade.opening import open_runtime

if TYPE_CHECKING:
    from lorestone.core.vault import SyncReport
    from lorestone.vault.linked import Vault

_T = TypeVar("_T")
_Some = Annotated[str | None, typer.Argument(metavar="[VAULT]", help="Its name. Default: all of them.")]
_One = Annotated[str | None, typer.Argument(metavar="[VAULT]", help="Its name, if there are several.")]
_Title = Annotated[str, typer.Argument(metavar="TITLE", help="An entry's title or id.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Follow Obsidian vaults as live books.", no_args_is_help=True)
    group.command("list")(list_vaults)
    for command in (add, sync, test, conflicts, resolve, link, reconnect, remove):
        group.command()(command)
    app.add_typer(group, name="vault")


def add(
    location: Annotated[
        str, typer.Argument(help="A folder, or the plugin's address: https://127.0.0.1:27124.")
    ],
    name: Annotated[str | None, typer.Option(help="The book's name. Default: the folder's.")] = None,
    ask_key: AskKeyOption = False,
    writable: Annotated[bool, typer.Option("--writable", help="Write edits back as notes.")] = False,
    whole: Annotated[
        bool | None,
        typer.Option(
            "--whole/--tagged", help="Every note, or only tagged ones. Default: whole if none is tagged."
        ),
    ] = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a vault as a book that follows it. It is read-only unless you say otherwise."""
    from lorestone.cli.asking import read_key
    from lorestone.cli.output import progress_bars, say
    from lorestone.vault import linked

    key = read_key() if ask_key else None
    with closing(open_runtime(codex)) as runtime:
        with progress_bars() as progress:
            report = linked.add(
                runtime,
                campaign,
                location,
                name=name,
                key=key,
                writable=writable,
                whole=whole,
                progress=progress,
            )
        status = linked.find(runtime, report.vault).status()
    _print(report, as_json)
    if not as_json:
        taken = "Every note is an entry" if status.whole else "Tagged notes are entries"
        say(f"{taken}, and the book is {status.permission}. `lorestone serve` keeps it in step.")


def list_vaults(codex: CodexOption = None, as_json: JsonOption = False) -> None:
    """List the vaults, with what last changed in each."""
    import lorestone
    from lorestone.cli.output import print_json, say

    with lorestone.open(codex) as opened:
        statuses = [vault.status() for vault in opened.vaults()]
    if as_json:
        print_json(statuses)
        return
    for each in statuses:
        say(f"{each.name}  {each.entries} entries  {each.permission}  {each.location}")
        notice = each.notice and f"{each.changed_at.astimezone():%Y-%m-%d %H:%M}: {each.notice}"
        for line in filter(
            None, [each.error, notice, *each.problems, *(f"In conflict: {title}" for title in each.conflicts)]
        ):
            say(f"  {line}")
    if not statuses:
        say("There are no vaults. `lorestone vault add FOLDER` adds one.")


def sync(vault: _Some = None, codex: CodexOption = None, as_json: JsonOption = False) -> None:
    """Read the notes that changed, and write the entries that did. With --json, a report to a line."""
    _with_each(vault, codex, lambda each: _print(each.sync(), as_json))


def test(vault: _Some = None, codex: CodexOption = None) -> None:
    """Check that vaults can be reached."""
    from lorestone.cli.output import say
    from lorestone.core.text import counted

    _with_each(
        vault, codex, lambda each: say(f"{each.name} can be reached, and has {counted(each.test(), 'note')}.")
    )


def conflicts(vault: _Some = None, codex: CodexOption = None, as_json: JsonOption = False) -> None:
    """Show the notes that were changed both here and in Obsidian."""
    from difflib import unified_diff

    from lorestone.cli.output import print_json, say

    found = [
        conflict for listed in _with_each(vault, codex, lambda each: each.conflicts()) for conflict in listed
    ]
    if as_json:
        print_json(found)
        return
    for each in found:
        say(f"{each.title} ({each.entry_id}), {each.path}")
        sides = [(text or "").splitlines() for text in (each.note, each.entry)]
        say("\n".join(unified_diff(sides[0], sides[1], "note", "entry", lineterm="")) + "\n")
    say("`lorestone vault resolve TITLE --keep entry|note` ends one." if found else "There are no conflicts.")


def resolve(
    title: _Title,
    keep: Annotated[Literal["entry", "note"], typer.Option(help="Lorestone's entry, or Obsidian's note.")],
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """End a conflict by keeping one side. The other stays in the entry's history."""
    import lorestone

    with lorestone.open(codex) as opened:
        entry = opened.campaign(campaign).entry(title)
        if entry.book_id not in [vault.status().book_id for vault in opened.vaults()]:
            raise lorestone.NotFoundError(
                f"{entry.label} is in no vault. `lorestone vault conflicts` lists the conflicts."
            )
        _print(opened.vault(entry.book_id).resolve(entry.id, keep=keep), as_json)


def link(title: _Title, campaign: CampaignOption = None, codex: CodexOption = None) -> None:
    """Print the obsidian:// link of an entry's note."""
    import lorestone
    from lorestone.cli.output import say

    with lorestone.open(codex) as opened:
        if (found := opened.campaign(campaign).note_link(title)) is None:
            raise lorestone.NotFoundError(f"{title} has no note. Only the entries of a vault do.")
    say(found)


def reconnect(
    vault: _One = None,
    location: Annotated[str | None, typer.Option(help="Its new folder or address.")] = None,
    ask_key: AskKeyOption = False,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Follow a vault that has moved, or take its new key or certificate."""
    import lorestone
    from lorestone.cli.asking import read_key
    from lorestone.core.text import listed

    key = read_key() if ask_key else None
    with lorestone.open(codex) as opened:
        found = opened.vault(vault)
        if location and (missing := found.reconnect(location, key=key, dry_run=True).removed):
            _confirm(f"These have no note there, and go to the bin until they have: {listed(missing)}.")
        _print(found.reconnect(location, key=key), as_json)


def remove(vault: Annotated[str, typer.Argument(help="Its name.")], codex: CodexOption = None) -> None:
    """Stop following a vault, and detach its book. The notes are untouched."""
    import lorestone
    from lorestone.cli.output import say

    with lorestone.open(codex) as opened:
        found = opened.vault(vault)
        _confirm(f"The book {found.name} will leave every campaign. It is kept, and the notes are untouched.")
        found.remove()
    say(f"{found.name} is no longer followed. `lorestone book attach` brings back its last state.")


def _confirm(consequence: str) -> None:
    """A script isn't asked."""
    from lorestone.cli.asking import agrees

    if sys.stdin.isatty() and not agrees(f"{consequence} Go on?"):
        raise typer.Exit(1)


def _with_each(name: str | None, codex: str | None, act: "Callable[[Vault], _T]") -> list[_T]:
    """One that is offline fails the command, once the others have had their turn."""
    import lorestone
    from lorestone.cli.output import warn

    results = []
    with lorestone.open(codex) as opened:
        chosen = (name is None and opened.vaults()) or [opened.vault(name)]
        for vault in chosen:
            try:
                results.append(act(vault))
            except lorestone.UnavailableError as error:
                warn(f"{vault.name}: {error}")
    if len(results) < len(chosen):
        raise typer.Exit(1)
    return results


def _print(report: "SyncReport", as_json: bool) -> None:
    import json
    from dataclasses import asdict

    from lorestone.cli.output import say, warn

    if as_json:
        print(json.dumps(asdict(report), ensure_ascii=False))
        return
    say(f"{report.vault}: {report.notice or 'nothing changed'}.")
    for warning in report.warnings:
        warn(warning)
