"""`lorestone config` and `lorestone key`."""

import json
from typing import Annotated, Any

import typer

from lorestone.cli.options import CodexOption, JsonOption
from lorestone.facade.opening import open_runtime


def register(app: typer.Typer) -> None:
    # So that a value such as -1 reaches the setting's own range check.
    app.command(context_settings={"ignore_unknown_options": True})(config)
    app.command()(key)


def config(
    key: Annotated[str | None, typer.Argument(help="A setting, or a group such as `recall`.")] = None,
    value: Annotated[str | None, typer.Argument(help="Its new value.")] = None,
    unset: Annotated[bool, typer.Option("--unset", help="Go back to the inherited value.")] = False,
    campaign: Annotated[
        str | None, typer.Option(help="One campaign. Default: what all of them inherit.")
    ] = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the settings, print one, or change one."""
    from contextlib import closing

    from lorestone.cli import output
    from lorestone.core.errors import InvalidError
    from lorestone.core.settings import definition

    if unset and (key is None or value is not None):
        raise InvalidError(
            "--unset takes a setting and no value, as in `lorestone config recall.limit --unset`."
        )
    with closing(open_runtime(codex)) as runtime:
        scope = runtime.campaign(campaign).id if campaign else ""
        if key and (unset or value is not None):
            from lorestone.lore.configuration import configure, own_values

            before = own_values(runtime, [key], scope)[key]
            with output.progress_bars() as progress:
                warnings = configure(
                    runtime, {key: None if value is None else read_value(key, value)}, scope, progress
                )
            for warning in warnings:
                output.warn(warning)
            if before not in (None, own_values(runtime, [key], scope)[key]):
                output.warn(f"It was {_spelt(before)}.")
        values = runtime.settings(scope).flat()
        own = [
            (each.name, runtime.settings(each.id).flat().get(key or ""))
            for each in runtime.campaigns()
            if not scope
        ]
    group = {name: each for name, each in values.items() if key is None or name.startswith(f"{key}.")}
    if group and as_json:
        output.print_json(group)
    elif group:
        output.print_table((name, _spelt(each), definition(name).help) for name, each in group.items())
    else:
        current = values[definition(key or "").key]
        output.print_json(current) if as_json else output.say(
            current if isinstance(current, str) else _spelt(current)
        )
        for name, theirs in own:
            if theirs != current:
                output.warn(f"The campaign {name} has its own value: {_spelt(theirs)}.")


def key(
    name: Annotated[str | None, typer.Argument(help="What the key is for, such as `embedder`.")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Remove it.")] = False,
) -> None:
    """Put a key in the private file, from a prompt or standard input. With no name, list the names."""
    from lorestone.cli.asking import check_with_person, read_key
    from lorestone.cli.output import say
    from lorestone.store import keyfile

    if name is None:
        say("\n".join(keyfile.key_names()) or f"There are no keys in {keyfile.key_path()}.")
    elif forget:
        check_with_person(f"Forget the key {name}? No backup holds a key.")
        keyfile.set_key(name, None)
        say(f"The key {name} is forgotten.")
    else:
        if name in keyfile.key_names():
            check_with_person(f"Replace the key {name}? No backup holds a key.")
        keyfile.set_key(name, read_key())
        say(f"The key {name} is saved in {keyfile.key_path()}.")


def read_value(key: str, text: str) -> Any:
    """Lists and tables are typed as JSON, and a template's line breaks as `\\n`."""
    from lorestone.core.settings import definition

    if definition(key).field.annotation is str:
        return text.replace("\\n", "\n") if key.endswith("template") else text
    try:
        return json.loads(text) if text.lstrip().startswith(("[", "{")) else text
    except ValueError:
        return text


def _spelt(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
