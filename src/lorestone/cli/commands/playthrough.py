"""`lorestone continue` and `canon`."""

from typing import Annotated

import typer

from lorestone.cli.command import OnCampaign, Shown, command
from lorestone.cli.output import shortened, table
from lorestone.core.errors import InvalidError

Chat = Annotated[str, typer.Argument(help="A chat's id, or words of its title.")]


@command(name="continue")
def continue_(
    on: OnCampaign,
    chat: Chat,
    earlier: Annotated[str, typer.Argument(help="The chat that it continues, or none.")],
) -> Shown:
    """Make a chat the sequel of another, so that it has that one's memories."""
    linked = on.campaign.memory.continue_chat(chat, None if earlier.casefold() == "none" else earlier)
    return Shown(linked, f"{linked.title} continues {linked.after_id or 'no other chat'}.")


@command()
def canon(
    on: OnCampaign,
    chat: Chat,
    entries: Annotated[list[str] | None, typer.Argument(help="The titles or ids to make canon.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Make all of them canon.")] = False,
) -> Shown:
    """List what a chat's playthrough remembers, or make it canon for every chat."""
    memory, none = on.campaign.playthrough(chat).memory, "Nothing in this playthrough differs from canon."
    if entries and every:
        raise InvalidError("Name entries or give --all, and not both.")
    if entries or every:
        made = memory.make_canon(entries or None)
        return Shown(made, f"Now canon: {', '.join(each.label for each in made)}." if made else none)
    found = memory.remembered()
    rows = (
        (
            each.entry.id,
            "binned" if each.entry.deleted else "changed" if each.canon else "new",
            shortened(each.entry.label, 70),
        )
        for each in found
    )
    return Shown(found, table(rows) or none)
