"""`lorestone tracker`"""

from typing import TYPE_CHECKING, Annotated

import typer

from lorestone.cli.options import CampaignOption, CodexOption, JsonOption

if TYPE_CHECKING:
    from lorestone import Entry

Tracker = Annotated[str, typer.Argument(help="Its title or id.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="See and change trackers: the entries that are always before the writer.")
    group.command("list")(list_)
    group.command("set")(set_)
    for command in (history, design, world_state):
        group.command()(command)
    app.add_typer(group, name="tracker", no_args_is_help=True)


def list_(campaign: CampaignOption = None, codex: CodexOption = None, as_json: JsonOption = False) -> None:
    """Show each tracker as it stands."""
    import lorestone

    with lorestone.open(codex) as opened:
        _print(opened.campaign(campaign).memory.trackers(), as_json)


def set_(
    tracker: Tracker,
    field: str,
    value: Annotated[str, typer.Argument(help="Items of a list have commas between them.")],
    add: Annotated[bool, typer.Option("--add", help="Count a number up, or add items.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Count a number down, or remove items.")] = False,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change one field."""
    import lorestone

    if add and remove:
        raise lorestone.InvalidError("Give --add or --remove, and not both.")
    with lorestone.open(codex) as opened:
        memory = opened.campaign(campaign).memory
        _print(
            [memory.track(tracker, field, value, "add" if add else "remove" if remove else "set")], as_json
        )


def history(
    tracker: Tracker, campaign: CampaignOption = None, codex: CodexOption = None, as_json: JsonOption = False
) -> None:
    """Show how it changed, turn by turn."""
    import lorestone
    from lorestone.cli.output import print_json, print_table
    from lorestone.core.tracker import shown

    with lorestone.open(codex) as opened:
        steps = opened.campaign(campaign).memory.tracker_history(tracker)
    if as_json:
        print_json(steps)
        return
    print_table(
        (
            f"v{step.version}",
            "" if step.position is None else f"turn {step.position}",
            step.author,
            "; ".join(f"{name}: {shown(step.values[name])}" for name in step.changed)
            or " ".join(step.content.split()),
        )
        for step in steps
    )


def design(
    description: Annotated[str, typer.Argument(help="What it should follow.")],
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Have the keeper's model design a tracker, and add it."""
    import lorestone

    with lorestone.open(codex) as opened:
        chosen = opened.campaign(campaign)
        draft = chosen.memory.design_tracker(description)
        _print([chosen.record(**draft.model_dump(exclude_defaults=True) | {"content": ""})], as_json)


def world_state(
    campaign: CampaignOption = None, codex: CodexOption = None, as_json: JsonOption = False
) -> None:
    """Add the ready-made tracker of time, place, who is present and open threads."""
    import lorestone

    with lorestone.open(codex) as opened:
        _print([opened.campaign(campaign).memory.add_world_state()], as_json)


def _print(trackers: "list[Entry]", as_json: bool) -> None:
    from textwrap import indent

    from lorestone.cli.output import print_json, say
    from lorestone.core.tracker import full_text

    if as_json:
        print_json(trackers)
        return
    shown = [f"{each.label}\n{indent(full_text(each), '  ')}" for each in trackers]
    say("\n".join(shown) or "There is no tracker yet. `lorestone tracker world-state` adds one.")
