"""`lorestone notebook`"""

from typing import Annotated, Any

import typer

from lorestone.cli.options import CampaignOption, CodexOption, JsonOption


def register(app: typer.Typer) -> None:
    app.command()(notebook)


def notebook(
    chat: Annotated[str, typer.Argument(help="A chat's id. `lorestone chats` lists them.")],
    text: Annotated[str | None, typer.Argument(help="The author's notebook. An empty one clears it.")] = None,
    position: Annotated[str | None, typer.Option(help="system, last_user or at_depth.")] = None,
    depth: Annotated[int | None, typer.Option(help="For at_depth.")] = None,
    role: Annotated[str | None, typer.Option(help="For at_depth: system, user or assistant.")] = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a chat's notebooks, or write the author's, which goes before the writer on each turn."""
    import lorestone
    from lorestone.cli.output import print_json, say, warn
    from lorestone.memory.chat_state import notebook_text

    given = {"text": text, "position": position, "depth": depth, "role": role}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    with lorestone.open(codex) as opened:
        memory = opened.campaign(campaign).memory
        state = memory.of_chat(chat)
        if changes:
            before = state.authors_notebook.model_dump()
            state = memory.write_authors_notebook(chat, base=before, **before | changes)
            if before["text"] not in state.authors_notebook.text:
                warn(f"It was: {before['text']}")
    if as_json:
        print_json(state)
    else:
        say(f"The author's notebook\n{state.authors_notebook.text or '(empty)'}\n")
        say(f"The model's notebook\n{notebook_text(state.notebook) or '(empty)'}")
