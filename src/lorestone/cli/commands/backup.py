"""`lorestone backup` and `lorestone fork`."""

from typing import Annotated

import typer

from lorestone.cli.options import CampaignOption, CodexOption


def register(app: typer.Typer) -> None:
    app.command()(backup)
    app.command()(fork)


def backup(
    file: Annotated[str, typer.Argument(help="The .codex file to write, or to restore.")],
    restore: Annotated[bool, typer.Option("--restore", help="Replace the codex with FILE.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Restore without asking.")] = False,
    codex: CodexOption = None,
) -> None:
    """Copy the whole codex to one file, even while the server runs; or restore it from one."""
    import lorestone
    from lorestone.cli.asking import agrees
    from lorestone.cli.output import say
    from lorestone.store import backups, locations

    if not restore:
        with lorestone.open(codex) as opened:
            replaces = locations.as_file(file).is_file()
            say(f"Backed up {opened.location} to {(made := opened.backup(file))}.")
        if replaces and backups.previous(made).exists():
            say(f"The file that was there is now {backups.previous(made)}.")
        return
    location = codex or locations.default_location()
    target = locations.shown(location)
    backups.check(locations.as_file(file))
    if locations.exists(location) and not (
        yes or agrees(f"Replace all of {target} with {file}? The replaced codex is kept.")
    ):
        raise lorestone.InvalidError("Nothing was restored. --yes restores without asking.")
    kept = lorestone.restore(file, location)
    say(f"Restored {target} from {file}." + (f" The replaced codex is {kept}." if kept else ""))


def fork(
    name: Annotated[str, typer.Argument(help="The new campaign.")],
    campaign: CampaignOption = None,
    codex: CodexOption = None,
) -> None:
    """Copy a campaign, with its chats, to play two branches."""
    import lorestone
    from lorestone.cli.output import say

    with lorestone.open(codex) as opened:
        source = opened.campaign(campaign)
        made = source.fork(name)
    say(f"Forked {source.name} as {made.name}.")
