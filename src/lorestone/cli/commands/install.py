"""`lorestone install`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lorestone.cli.command import command
from lorestone.cli.output import lines


@command()
def install(
    client: Literal["sillytavern", "lumiverse"],
    path: Annotated[
        Path,
        typer.Argument(help="SillyTavern's folder or its data folder. For Lumiverse, a folder to write."),
    ],
) -> str:
    """Put Lorestone's extension into a chat client. Run it again after an upgrade.

    It replaces the extension that is there, and keeps a copy of that.
    """
    from lorestone import installer

    if client == "lumiverse":
        done = installer.for_lumiverse(path)
        then = "Add that folder in Lumiverse's Extensions, and grant its permissions."
    else:
        done = installer.into_sillytavern(path)
        then = (
            "Reload SillyTavern. Then run `lorestone pair ADDRESS` with its address, such as\n"
            "http://127.0.0.1:8000, and paste the token under Extensions, Lorestone."
        )
    kept = f"The one that was there is kept in {done.replaced}." if done.replaced else ""
    return lines(f"Wrote the extension to {done.folder}.", kept, then)
