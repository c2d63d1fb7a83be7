"""`lorestone memory`, `tracker` and `notebook`."""

from textwrap import indent
from typing import Annotated, Any, Literal

import typer

import lorestone
from lorestone.cli.command import OnCampaign, Shown, command, group
from lorestone.cli.output import lines, progress_bars, table, warn
from lorestone.core.errors import InvalidError

Tracker = Annotated[str, typer.Argument(help="Its title or id.")]

trackers = group("tracker", "See and change trackers: the entries that are always before the writer.")


@command()
def memory(
    on: OnCampaign,
    wish: Annotated[Literal["on", "off", "catch-up"] | None, typer.Argument(show_default=False)] = None,
    chat: Annotated[str | None, typer.Option(help="A chat's id. Default: the latest.")] = None,
) -> Shown:
    """Say what memory costs and how far behind it is, turn it on or off, or have it catch up now."""
    remembering = on.campaign.memory
    if wish != "catch-up":
        status = remembering.switch(wish == "on", chat) if wish else remembering.status(chat)
        return Shown(status, status.summary)
    if backlog := remembering.status(chat).backlog:
        warn(str(backlog))
    with progress_bars() as progress:
        report = remembering.catch_up(chat, progress)
    return Shown(report, report.done, report.warnings)


@command(trackers, "list")
def list_(on: OnCampaign) -> Shown:
    """Show each tracker as it stands."""
    return _shown(*on.campaign.memory.trackers())


@command(trackers, "set")
def set_(
    on: OnCampaign,
    tracker: Tracker,
    field: str,
    value: Annotated[str, typer.Argument(help="Items of a list have commas between them.")],
    add: Annotated[bool, typer.Option("--add", help="Count a number up, or add items.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Count a number down, or remove items.")] = False,
) -> Shown:
    """Change one field."""
    if add and remove:
        raise InvalidError("Give --add or --remove, and not both.")
    return _shown(
        on.campaign.memory.track(tracker, field, value, "add" if add else "remove" if remove else "set")
    )


@command(trackers)
def history(on: OnCampaign, tracker: Tracker) -> Shown:
    """Show how it changed, turn by turn."""
    from lorestone.core.tracker import shown

    steps = on.campaign.memory.tracker_history(tracker)
    rows = (
        (
            f"v{step.version}",
            "" if step.position is None else f"turn {step.position}",
            step.author,
            "; ".join(f"{name}: {shown(step.values[name])}" for name in step.changed)
            or " ".join(step.content.split()),
        )
        for step in steps
    )
    return Shown(steps, table(rows))


@command(trackers)
def design(
    on: OnCampaign, description: Annotated[str, typer.Argument(help="What it should follow.")]
) -> Shown:
    """Have the keeper's model design a tracker, and add it."""
    draft = on.campaign.memory.design_tracker(description)
    return _shown(on.campaign.record(**draft.model_dump(exclude_defaults=True) | {"content": ""}))


@command(trackers)
def world_state(on: OnCampaign) -> Shown:
    """Add the ready-made tracker of time, place, who is present and open threads."""
    return _shown(on.campaign.memory.add_world_state())


@command(trackers)
def add(on: OnCampaign, kind: Literal["inventory", "relationships", "quests"]) -> Shown:
    """Add a ready-made tracker."""
    return _shown(on.campaign.memory.add_ready_made(kind))


@command()
def notebook(
    on: OnCampaign,
    chat: Annotated[str, typer.Argument(help="A chat's id. `lorestone chats` lists them.")],
    text: Annotated[str | None, typer.Argument(help="The author's notebook. An empty one clears it.")] = None,
    position: Annotated[str | None, typer.Option(help="system, last_user or at_depth.")] = None,
    depth: Annotated[int | None, typer.Option(help="For at_depth.")] = None,
    role: Annotated[str | None, typer.Option(help="For at_depth: system, user or assistant.")] = None,
) -> Shown:
    """Show a chat's notebooks, or write the author's, which goes before the writer on each turn."""
    from lorestone.memory.chat_state import notebook_text

    given = {"text": text, "position": position, "depth": depth, "role": role}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    state = on.campaign.memory.of_chat(chat)
    if changes:
        before = state.authors_notebook.model_dump()
        state = on.campaign.memory.write_authors_notebook(chat, base=before, **before | changes)
        if before["text"] not in state.authors_notebook.text:
            warn(f"It was: {before['text']}")
    authors, models = state.authors_notebook.text or "(empty)", notebook_text(state.notebook) or "(empty)"
    return Shown(state, f"The author's notebook\n{authors}\n\nThe model's notebook\n{models}")


def _shown(*some: "lorestone.Entry") -> Shown:
    from lorestone.core.tracker import full_text

    text = lines(*(f"{each.label}\n{indent(full_text(each), '  ')}" for each in some))
    return Shown(some, text or "There is no tracker yet. `lorestone tracker world-state` adds one.")
