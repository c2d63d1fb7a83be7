"""`lorestone connection`."""

from typing import Annotated

import typer

from lorestone.cli.asking import check_with_person, read_key
from lorestone.cli.command import AskKeyOption, OnCodex, Shown, command, group
from lorestone.cli.output import table

connections = group("connection", "Connect the models that Lorestone asks by itself.")


@command(connections)
def add(
    on: OnCodex,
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
) -> Shown:
    """Add a connection. The first is every feature's default."""
    from lorestone.connections.saved import described

    if before := next((each for each in on.codex.connections() if each.name == name), None):
        check_with_person(f"The name {name} is taken: {described(before)}. Replace that connection?")
    key = read_key() if ask_key else None
    added = on.codex.connect(name, provider=provider, url=url, model=model, key=key, borrow=borrow)
    done = f"Replaced {name}, which was {described(before)}." if before else f"Added {name}."
    if borrow:
        return Shown(added, f"{done} It borrows from each chat that comes through `lorestone serve`.")
    return Shown(added, f"{done} `lorestone connection test {name}` tries it.")


@command(connections, "list")
def list_connections(on: OnCodex) -> Shown:
    """List the connections."""
    if not (every := on.codex.connections()):
        return Shown(every, "No model is connected. `lorestone connection add` connects one.")
    default = (on.codex.settings()["models.connection"] or every[0].name).casefold()
    rows = (
        (
            each.name + " (default)" * (each.name.casefold() == default),
            *(("borrowed", "from the chat") if each.borrow else (each.provider, each.url)),
            each.model,
        )
        for each in every
    )
    return Shown(every, table(rows))


@command(connections)
def test(
    on: OnCodex, name: Annotated[str | None, typer.Argument(help="Default: the default connection.")] = None
) -> Shown:
    """Make two short calls, to see whether it answers and whether it calls tools."""
    result = on.codex.test_connection(name)
    tools = "calls tools" if result.calls_tools else "didn't call the tool that it was offered"
    text = f"{result.name} answered in {result.milliseconds} ms, and {tools}." if result.reachable else ""
    return Shown(result, text, [result.problem] if result.problem else [], failed=not result.reachable)


@command(connections)
def remove(on: OnCodex, name: str) -> str:
    """Remove a connection, and forget its key."""
    from lorestone.connections.saved import described, named

    if found := named(on.codex.connections(), name):
        check_with_person(f"Remove {found.name}, and forget its key? No backup holds a key.")
    removed = on.codex.disconnect(name)
    return f"Removed {removed.name}, which was {described(removed)}."


@command(connections)
def usage(
    on: OnCodex,
    reset: Annotated[bool, typer.Option("--reset", help="Then start the counts again from 0.")] = False,
) -> Shown:
    """Show each feature's calls and tokens."""
    used = on.codex.usage(reset=reset)
    heading = ["feature", *(name.replace("_", " ") for name, _ in used["controller"])]
    rows = ([feature, *(f"{count:,}" for _, count in counts)] for feature, counts in used.items())
    return Shown(used, table([heading, *rows]))
