"""The options that commands share."""

from typing import Annotated

import typer

CodexOption = Annotated[
    str | None,
    typer.Option(
        "--codex",
        envvar="LORESTONE_CODEX",
        help="A file, or a postgresql:// URL. Default: in your data folder.",
    ),
]
CampaignOption = Annotated[str | None, typer.Option("--campaign", help="The campaign. Default: the oldest.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AskKeyOption = Annotated[
    bool, typer.Option("--ask-key", help="Read its key from a prompt, or from standard input.")
]
