"""`lorestone token` and `lorestone pair`"""

from enum import StrEnum
from typing import Annotated

import typer

from lorestone.cli.options import CodexOption, JsonOption
from lorestone.facade.opening import open_runtime

Campaigns = Annotated[
    list[str] | None, typer.Option("--campaign", help="Limit it to this campaign. May be repeated.")
]


class Role(StrEnum):
    owner = "owner"
    player = "player"
    extension = "extension"


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Make, list and revoke the tokens that let others into the server.")
    group.command()(add)
    group.command("list")(list_)
    group.command()(revoke)
    app.add_typer(group, name="token", no_args_is_help=True)
    app.command()(pair)


def add(
    name: Annotated[str, typer.Argument(help="Whose it is.")],
    role: Annotated[Role, typer.Option(help="A player only reads, and sees no secret.")] = Role.player,
    campaigns: Campaigns = None,
    codex: CodexOption = None,
) -> None:
    """Print a new token. It can't be shown again."""
    import lorestone

    with lorestone.open(codex) as opened:
        print(opened.add_token(name, role=role.value, campaigns=campaigns or ()))


def list_(codex: CodexOption = None, as_json: JsonOption = False) -> None:
    """Show what each token allows."""
    from contextlib import closing

    from lorestone import access_tokens
    from lorestone.cli.output import print_json, print_table, say

    with closing(open_runtime(codex)) as runtime:
        grants, names = access_tokens.grants(runtime), {each.id: each.name for each in runtime.campaigns()}
    if as_json:
        print_json(grants)
    elif not grants:
        say("There is no token yet. `lorestone token add NAME` makes one.")
    else:
        print_table(
            (each.name, each.role, ", ".join(names.get(own, "(deleted)") for own in each.campaigns) or "all")
            for each in grants
        )


def revoke(name: str, codex: CodexOption = None) -> None:
    """End a token. Running servers refuse it from their next request on."""
    import lorestone
    from lorestone.cli.asking import check_with_person
    from lorestone.cli.output import say

    check_with_person(f"Revoke {name}? Its holder will need a new token.")
    with lorestone.open(codex) as opened:
        opened.revoke_token(name)
    say(f"Revoked {name}.")


def pair(
    address: Annotated[str, typer.Argument(help="The chat client's, such as http://127.0.0.1:8000.")],
    campaigns: Campaigns = None,
    codex: CodexOption = None,
) -> None:
    """Let the extension in one chat client call the server, and print the token to paste into it."""
    from contextlib import closing

    from lorestone import access_tokens

    with closing(open_runtime(codex)) as runtime:
        print(access_tokens.pair(runtime, address, campaigns or ()))
