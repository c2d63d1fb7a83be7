"""`lorestone connection`."""

from typing import Annotated

import typer

from lorestone.cli.options import AskKeyOption, CodexOption, JsonOption


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Connect the models that Lorestone asks by itself.", no_args_is_help=True)
    group.command()(add)
    group.command("list")(list_connections)
    for command in (test, remove, usage):
        group.command()(command)
    app.add_typer(group, name="connection")


def add(
    name: Annotated[
        str, typer.Argument(help="A name of your choosing. One of exactly that name is replaced.")
    ],
    provider: Annotated[
        str, typer.Option(help="openai (and every server that speaks its API), anthropic, gemini or cohere.")
    ] = "openai",
    url: Annotated[str, typer.Option(help="The base URL, such as http://127.0.0.1:11434/v1.")] = "",
    model: Annotated[str, typer.Option(help="The model, as its provider names it.")] = "",
    ask_key: AskKeyOption = False,
    borrow: Annotated[
        bool, typer.Option("--borrow", help="Use the provider, model and key of the chat at the proxy.")
    ] = False,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a connection. The first is every feature's default."""
    import lorestone
    from lorestone.cli.asking import check_with_person, read_key
    from lorestone.cli.output import print_json, say
    from lorestone.connections.saved import described

    with lorestone.open(codex) as opened:
        before = next((each for each in opened.connections() if each.name == name), None)
        if before:
            check_with_person(f"The name {name} is taken: {described(before)}. Replace that connection?")
        key = read_key() if ask_key else None
        added = opened.connect(name, provider=provider, url=url, model=model, key=key, borrow=borrow)
    done = f"Replaced {name}, which was {described(before)}." if before else f"Added {name}."
    if as_json:
        print_json(added)
    elif borrow:
        say(f"{done} It borrows from each chat that comes through `lorestone serve`.")
    else:
        say(f"{done} `lorestone connection test {name}` tries it.")


def list_connections(codex: CodexOption = None, as_json: JsonOption = False) -> None:
    """List the connections."""
    import lorestone
    from lorestone.cli.output import print_json, print_table, say

    with lorestone.open(codex) as opened:
        every, default = opened.connections(), opened.settings()["models.connection"]
    if as_json:
        print_json(every)
    elif every:
        default = (default or every[0].name).casefold()
        print_table(
            (
                each.name + " (default)" * (each.name.casefold() == default),
                *(("borrowed", "from the chat") if each.borrow else (each.provider, each.url)),
                each.model,
            )
            for each in every
        )
    else:
        say("No model is connected. `lorestone connection add` connects one.")


def test(
    name: Annotated[str | None, typer.Argument(help="Default: the default connection.")] = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make two short calls, to see whether it answers and whether it calls tools."""
    import lorestone
    from lorestone.cli.output import print_json, say, warn

    with lorestone.open(codex) as opened:
        result = opened.test_connection(name)
    if as_json:
        print_json(result)
    elif result.reachable:
        tools = "calls tools" if result.calls_tools else "didn't call the tool that it was offered"
        say(f"{result.name} answered in {result.milliseconds} ms, and {tools}.")
    if result.problem and not as_json:
        warn(result.problem)
    raise typer.Exit(0 if result.reachable else 1)


def remove(name: str, codex: CodexOption = None) -> None:
    """Remove a connection, and forget its key."""
    import lorestone
    from lorestone.cli.asking import check_with_person
    from lorestone.cli.output import say
    from lorestone.connections.saved import described, named

    with lorestone.open(codex) as opened:
        if found := named(opened.connections(), name):
            check_with_person(f"Remove {found.name}, and forget its key? No backup holds a key.")
        removed = opened.disconnect(name)
    say(f"Removed {removed.name}, which was {described(removed)}.")


def usage(
    reset: Annotated[bool, typer.Option("--reset", help="Then start the counts again from 0.")] = False,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show each feature's calls and tokens."""
    import lorestone
    from lorestone.cli.output import print_json, print_table

    with lorestone.open(codex) as opened:
        used = opened.usage(reset=reset)
    if as_json:
        print_json(used)
    else:
        heading = ["feature", *(name.replace("_", " ") for name, _ in used["controller"])]
        rows = ([feature, *(f"{count:,}" for _, count in counts)] for feature, counts in used.items())
        print_table([heading, *rows])
