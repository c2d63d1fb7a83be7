"""`lorestone config` and `lorestone key`."""

import json
from typing import Annotated

import typer

from lorestone.cli.asking import check_with_person, read_key, read_value
from lorestone.cli.command import OnCodex, Shown, command
from lorestone.cli.output import progress_bars, table, warn
from lorestone.core.errors import InvalidError


# So that a value such as -1 reaches the setting's own range check.
@command(context_settings={"ignore_unknown_options": True})
def config(
    on: OnCodex,
    key: Annotated[str | None, typer.Argument(help="A setting, or a group such as `recall`.")] = None,
    value: Annotated[str | None, typer.Argument(help="Its new value.")] = None,
    unset: Annotated[bool, typer.Option("--unset", help="Go back to the inherited value.")] = False,
    campaign: Annotated[
        str | None, typer.Option(help="One campaign. Default: what all of them inherit.")
    ] = None,
) -> Shown:
    """List the settings, print one, or change one."""
    from lorestone.core.settings import definition

    if unset and (key is None or value is not None):
        raise InvalidError(
            "--unset takes a setting and no value, as in `lorestone config recall.limit --unset`."
        )
    runtime = on.runtime
    scope = runtime.campaign(campaign).id if campaign else ""
    if key and (unset or value is not None):
        from lorestone.lore.configuration import configure, own_values

        before, changes = (
            own_values(runtime, [key], scope)[key],
            {key: None if value is None else read_value(key, value)},
        )
        with progress_bars() as progress:
            warnings = configure(runtime, changes, scope, progress)
        warn(*warnings)
        if before not in (None, own_values(runtime, [key], scope)[key]):
            warn(f"It was {_spelt(before)}.")
    values = runtime.settings(scope).flat()
    if some := {name: each for name, each in values.items() if key is None or name.startswith(f"{key}.")}:
        return Shown(some, table((name, _spelt(each), definition(name).help) for name, each in some.items()))
    current = values[key := definition(key or "").key]
    for each in [] if scope else runtime.campaigns():
        if (theirs := runtime.settings(each.id).flat()[key]) != current:
            warn(f"The campaign {each.name} has its own value: {_spelt(theirs)}.")
    return Shown(current, current if isinstance(current, str) else _spelt(current))


@command()
def key(
    name: Annotated[str | None, typer.Argument(help="What the key is for, such as `embedder`.")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Remove it.")] = False,
) -> str:
    """Put a key in the private file, from a prompt or standard input. With no name, list the names."""
    from lorestone import keyfile

    if name is None:
        return "\n".join(keyfile.key_names()) or f"There are no keys in {keyfile.key_path()}."
    if forget:
        check_with_person(f"Forget the key {name}? No backup holds a key.")
        keyfile.set_key(name, None)
        return f"The key {name} is forgotten."
    if name in keyfile.key_names():
        check_with_person(f"Replace the key {name}? No backup holds a key.")
    keyfile.set_key(name, read_key())
    return f"The key {name} is saved in {keyfile.key_path()}."


def _spelt(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
