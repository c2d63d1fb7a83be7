"""`lorestone show`, `history`, `delete` and `restore`: one entry at a time."""

from typing import Annotated

import typer

from lorestone.cli.options import CampaignOption, CodexOption, JsonOption

Title = Annotated[str, typer.Argument(help="The entry's title or id.")]


def register(app: typer.Typer) -> None:
    for command in (show, history, delete, restore):
        app.command()(command)


def show(
    title: Title, campaign: CampaignOption = None, codex: CodexOption = None, as_json: JsonOption = False
) -> None:
    """Print one entry."""
    import lorestone
    from lorestone.cli.entries import entry_json
    from lorestone.cli.output import print_json, print_table, say
    from lorestone.core.entry import fields_of

    with lorestone.open(codex) as opened:
        entry = opened.campaign(campaign).entry(title)
    if as_json:
        print_json(entry_json(entry))
        return
    say(f"{entry.label}{' (in the bin)' * entry.deleted}\n\n{entry.content}\n")
    fields = {"id": entry.id, "version": entry.version} | fields_of(entry, all_fields=False)
    unprinted = ("title", "content", "extras", "node_id")
    print_table((name, _spelt(value)) for name, value in fields.items() if name not in unprinted)


def history(
    title: Title, campaign: CampaignOption = None, codex: CodexOption = None, as_json: JsonOption = False
) -> None:
    """Print an entry's revisions, oldest first."""
    import lorestone
    from lorestone.cli.output import print_json, say

    with lorestone.open(codex) as opened:
        world = opened.campaign(campaign)
        revisions = world.history(world.entry(title).id)
    if as_json:
        print_json(revisions)
        return
    for each in revisions:
        note = f": {each.note}" if each.note else ""
        say(f"Version {each.version}, {each.created_at.astimezone():%Y-%m-%d %H:%M}, {each.author}{note}")
        for name, value in each.changes.items():
            if name not in ("extras", "node_id"):
                say(f"  {name}: {_spelt(value)}")


def delete(title: Title, campaign: CampaignOption = None, codex: CodexOption = None) -> None:
    """Put an entry in the bin."""
    import lorestone
    from lorestone.cli.output import say

    with lorestone.open(codex) as opened:
        world = opened.campaign(campaign)
        entry = world.delete(world.entry(title).id)
    say(f"{entry.label} is in the bin. `lorestone restore` brings it back.")


def restore(
    title: Title,
    version: Annotated[int | None, typer.Option(help="Bring back this version of it.")] = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
) -> None:
    """Take an entry out of the bin, or bring back an earlier version."""
    import lorestone
    from lorestone.cli.output import say

    with lorestone.open(codex) as opened:
        world = opened.campaign(campaign)
        before = world.entry(title)
        entry = world.restore(before.id, to_version=version)
    say(
        f"{entry.label} is restored, as version {entry.version}."
        if entry != before
        else f"{entry.label} is unchanged."
    )


def _spelt(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
