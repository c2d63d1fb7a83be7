"""`lorestone token` and `pair`."""

from typing import Annotated, Literal

import typer

from lorestone.cli.asking import check_with_person
from lorestone.cli.command import OnCodex, Shown, command, group
from lorestone.cli.output import table

Campaigns = Annotated[
    list[str] | None, typer.Option("--campaign", help="Limit it to this campaign. May be repeated.")
]
Role = Literal["owner", "player", "extension"]

tokens = group("token", "Make, list and revoke the tokens that let others into the server.")


@command(tokens)
def add(
    on: OnCodex,
    name: Annotated[str, typer.Argument(help="Whose it is.")],
    role: Annotated[Role, typer.Option(help="A player only reads, and sees no secret.")] = "player",
    campaigns: Campaigns = None,
) -> str:
    """Print a new token. It can't be shown again."""
    return on.codex.add_token(name, role=role, campaigns=campaigns or ())


@command(tokens, "list")
def list_(on: OnCodex) -> Shown:
    """Show what each token allows."""
    grants, names = on.codex.tokens(), {each.id: each.name for each in on.runtime.campaigns()}
    rows = (
        (each.name, each.role, ", ".join(names.get(own, "(deleted)") for own in each.campaigns) or "all")
        for each in grants
    )
    return Shown(grants, table(rows) or "There is no token yet. `lorestone token add NAME` makes one.")


@command(tokens)
def revoke(on: OnCodex, name: str) -> str:
    """End a token. Running servers refuse it from their next request on."""
    check_with_person(f"Revoke {name}? Its holder will need a new token.")
    on.codex.revoke_token(name)
    return f"Revoked {name}."


@command()
def pair(
    on: OnCodex,
    address: Annotated[str, typer.Argument(help="The chat client's, such as http://127.0.0.1:8000.")],
    campaigns: Campaigns = None,
) -> str:
    """Let the extension in one chat client call the server, and print the token to paste into it."""
    from lorestone import access_tokens

    return access_tokens.pair(on.runtime, address, campaigns or ())
