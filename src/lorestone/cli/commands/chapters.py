"""`lorestone chapters`."""

from lorestone.cli.command import OnCampaign, Shown, command
from lorestone.cli.output import lines
from lorestone.core.text import listed


@command()
def chapters(on: OnCampaign) -> Shown:
    """List the chapters that the world can be seen as of, in order."""
    from lorestone.lore.chapters import strays

    names, unknown = on.campaign.chapters(), strays(on.runtime, on.record.id)
    warning = f"Entries are dated by {listed(unknown)}, which no chapter is named. Correct those dates."
    return Shown(names, lines(*names) or "Nothing here is dated.", [warning] * bool(unknown))
