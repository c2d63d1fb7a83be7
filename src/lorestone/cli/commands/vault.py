"""`lorestone vault`."""

from collections.abc import Callable
from typing import Annotated, Literal

import typer

import lorestone
from lorestone.cli.asking import go_on, read_key
from lorestone.cli.command import AskKeyOption, JsonOption, OnCampaign, OnCodex, Shown, command, group
from lorestone.cli.output import lines, print_json, progress_bars, say, warn
from lorestone.core.errors import NotFoundError, UnavailableError
from lorestone.core.text import counted, listed

_Some = Annotated[str | None, typer.Argument(metavar="[VAULT]", help="Its name. Default: all of them.")]
_One = Annotated[str | None, typer.Argument(metavar="[VAULT]", help="Its name, if there are several.")]
_Title = Annotated[str, typer.Argument(metavar="TITLE", help="An entry's title or id.")]

vaults = group("vault", "Follow Obsidian vaults as live books.")


@command(vaults, "list")
def list_vaults(on: OnCodex) -> Shown:
    """List the vaults, with what last changed in each."""
    statuses, said = [vault.status() for vault in on.codex.vaults()], []
    for each in statuses:
        said.append(f"{each.name}  {each.entries} entries  {each.permission}  {each.location}")
        notice = each.notice and f"{each.changed_at.astimezone():%Y-%m-%d %H:%M}: {each.notice}"
        conflicts = (f"In conflict: {title}" for title in each.conflicts)
        said += [f"  {line}" for line in (each.error, notice, *each.problems, *conflicts) if line]
    return Shown(statuses, lines(*said) or "There are no vaults. `lorestone vault add FOLDER` adds one.")


@command(vaults)
def add(
    on: OnCampaign,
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
    as_json: JsonOption = False,
) -> None:
    """Add a vault as a book that follows it. It is read-only unless you say otherwise."""
    from lorestone.vault import linked

    key = read_key() if ask_key else None
    with progress_bars() as progress:
        report = linked.add(
            on.runtime,
            on.which,
            location,
            name=name,
            key=key,
            writable=writable,
            whole=whole,
            progress=progress,
        )
    _print(report, as_json)
    if not as_json:
        status = on.codex.vault(report.vault).status()
        taken = "Every note is an entry" if status.whole else "Tagged notes are entries"
        say(f"{taken}, and the book is {status.permission}. `lorestone serve` keeps it in step.")


@command(vaults)
def sync(on: OnCodex, vault: _Some = None, as_json: JsonOption = False) -> None:
    """Read the notes that changed, and write the entries that did. With --json, a report to a line."""
    _with_each(on, vault, lambda each: _print(each.sync(), as_json))


@command(vaults)
def test(on: OnCodex, vault: _Some = None) -> None:
    """Check that vaults can be reached."""
    _with_each(
        on, vault, lambda each: say(f"{each.name} can be reached, and has {counted(each.test(), 'note')}.")
    )


@command(vaults)
def conflicts(on: OnCodex, vault: _Some = None) -> Shown:
    """Show the notes that were changed both here and in Obsidian."""
    from difflib import unified_diff

    found: list[lorestone.NoteConflict] = []
    _with_each(on, vault, lambda each: found.extend(each.conflicts()))
    said = []
    for each in found:
        said.append(f"{each.title} ({each.entry_id}), {each.path}")
        sides = [(text or "").splitlines() for text in (each.note, each.entry)]
        said.append("\n".join(unified_diff(sides[0], sides[1], "note", "entry", lineterm="")) + "\n")
    last = (
        "`lorestone vault resolve TITLE --keep entry|note` ends one." if found else "There are no conflicts."
    )
    return Shown(found, lines(*said, last))


@command(vaults)
def resolve(
    on: OnCampaign,
    title: _Title,
    keep: Annotated[Literal["entry", "note"], typer.Option(help="Lorestone's entry, or Obsidian's note.")],
    as_json: JsonOption = False,
) -> None:
    """End a conflict by keeping one side. The other stays in the entry's history."""
    entry = on.campaign.entry(title)
    if entry.book_id not in [vault.status().book_id for vault in on.codex.vaults()]:
        raise NotFoundError(f"{entry.label} is in no vault. `lorestone vault conflicts` lists the conflicts.")
    _print(on.codex.vault(entry.book_id).resolve(entry.id, keep=keep), as_json)


@command(vaults)
def link(on: OnCampaign, title: _Title) -> str:
    """Print the obsidian:// link of an entry's note."""
    if (found := on.campaign.note_link(title)) is None:
        raise NotFoundError(f"{title} has no note. Only the entries of a vault do.")
    return found


@command(vaults)
def reconnect(
    on: OnCodex,
    vault: _One = None,
    location: Annotated[str | None, typer.Option(help="Its new folder or address.")] = None,
    ask_key: AskKeyOption = False,
    as_json: JsonOption = False,
) -> None:
    """Follow a vault that has moved, or take its new key or certificate."""
    key, found = read_key() if ask_key else None, on.codex.vault(vault)
    if location and (missing := found.reconnect(location, key=key, dry_run=True).removed):
        go_on(f"These have no note there, and go to the bin until they have: {listed(missing)}. Go on?")
    _print(found.reconnect(location, key=key), as_json)


@command(vaults)
def remove(on: OnCodex, vault: Annotated[str, typer.Argument(help="Its name.")]) -> str:
    """Stop following a vault, and detach its book. The notes are untouched."""
    found = on.codex.vault(vault)
    go_on(f"The book {found.name} will leave every campaign. It is kept, and the notes are untouched. Go on?")
    found.remove()
    return f"{found.name} is no longer followed. `lorestone book attach` brings back its last state."


def _with_each(on: OnCodex, name: str | None, act: "Callable[[lorestone.Vault], None]") -> None:
    """One that is offline fails the command, once the others have had their turn."""
    failed = False
    for vault in (name is None and on.codex.vaults()) or [on.codex.vault(name)]:
        try:
            act(vault)
        except UnavailableError as error:
            warn(f"{vault.name}: {error}")
            failed = True
    if failed:
        raise typer.Exit(1)


def _print(report: "lorestone.SyncReport", as_json: bool) -> None:
    if as_json:
        print_json(report, indent=None)
    else:
        say(f"{report.vault}: {report.notice or 'nothing changed'}.")
        warn(*report.warnings)
