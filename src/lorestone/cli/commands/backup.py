"""`lorestone backup`, `fork` and `copy`."""

from typing import Annotated

import typer

import lorestone
from lorestone.cli.asking import agrees
from lorestone.cli.command import OnCampaign, OnCodex, Shown, command


@command()
def backup(
    on: OnCodex,
    file: Annotated[str, typer.Argument(help="The .codex file to write, or to restore.")],
    restore: Annotated[bool, typer.Option("--restore", help="Replace the codex with FILE.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Restore without asking.")] = False,
) -> str:
    """Copy the whole codex to one file, even while the server runs; or restore it from one."""
    from lorestone import backups
    from lorestone.store import locations

    if not restore:
        codex, replaces = on.codex, locations.as_file(file).is_file()
        previous = backups.previous(made := codex.backup(file))
        moved = f"\nThe file that was there is now {previous}." * (replaces and previous.exists())
        return f"Backed up {codex.location} to {made}.{moved}"
    location = on.where or locations.default_location()
    target = locations.shown(location)
    backups.check(locations.as_file(file))
    if locations.exists(location) and not (
        yes or agrees(f"Replace all of {target} with {file}? The replaced codex is kept.")
    ):
        raise lorestone.InvalidError("Nothing was restored. --yes restores without asking.")
    kept = lorestone.restore(file, location)
    return f"Restored {target} from {file}." + (f" The replaced codex is {kept}." if kept else "")


@command()
def fork(on: OnCampaign, name: Annotated[str, typer.Argument(help="The new campaign.")]) -> str:
    """Copy a campaign, with its chats, to play two branches."""
    return f"Forked {on.campaign.name} as {on.campaign.fork(name).name}."


@command()
def copy(
    source: Annotated[str, typer.Argument(help="A .codex file, or a postgresql:// URL.")],
    target: Annotated[str, typer.Argument(help="A new file or database.")],
) -> Shown:
    """Copy a whole codex between a file and PostgreSQL, either way, and check every row."""
    from lorestone.store.locations import shown

    rows = lorestone.copy(source, target)
    held = ", ".join(f"{name} {rows[name]:,}" for name in ("campaigns", "entries", "revisions", "chats"))
    return Shown(
        {"source": shown(source), "target": shown(target), "rows": rows},
        f"Copied {shown(source)} to {shown(target)}: {held}.\n"
        f"All {sum(rows.values()):,} rows were read back, and match.",
    )
