"""`lorestone install`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Client(StrEnum):
    sillytavern = "sillytavern"
    lumiverse = "lumiverse"


def register(app: typer.Typer) -> None:
    app.command()(install)


def install(
    client: Client,
    path: Annotated[
        Path,
        typer.Argument(help="SillyTavern's folder or its data folder. For Lumiverse, a folder to write."),
    ],
) -> None:
    """Put Lorestone's extension into a chat client. Run it again after an upgrade.

    It replaces the extension that is there, and keeps a copy of that.
    """
    from lorestone import installer
    from lorestone.cli.output import say

    done = (installer.for_lumiverse if client is Client.lumiverse else installer.into_sillytavern)(path)
    say(f"Wrote the extension to {done.folder}.")
    if done.replaced:
        say(f"The one that was there is kept in {done.replaced}.")
    if client is Client.lumiverse:
        say("Add that folder in Lumiverse's Extensions, and grant its permissions.")
    else:
        say("Reload SillyTavern. Then run `lorestone pair ADDRESS` with its address, such as")
        say("http://127.0.0.1:8000, and paste the token under Extensions, Lorestone.")
