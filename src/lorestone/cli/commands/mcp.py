"""`lorestone mcp`"""

from typing import Annotated

import typer

from lorestone.cli.options import CampaignOption, CodexOption
from lorestone.facade.opening import open_runtime


def register(app: typer.Typer) -> None:
    app.command()(mcp)


def mcp(
    viewer: Annotated[
        str,
        typer.Option("--as", help="owner, librarian, writer, player, or the name of the character it plays."),
    ] = "owner",
    campaign: CampaignOption = None,
    codex: CodexOption = None,
) -> None:
    """Serve a campaign's tools to an MCP host, over standard input and output."""
    import asyncio
    from contextlib import closing, suppress

    from lorestone.lore.sample import ensure_sample
    from lorestone.server.mcp import serve_stdio
    from lorestone.vault.watcher import keeping_vaults

    with closing(open_runtime(codex)) as runtime:
        ensure_sample(runtime)
        record = runtime.campaign(campaign)
        with keeping_vaults(runtime), suppress(KeyboardInterrupt):
            asyncio.run(serve_stdio(runtime, record.id, viewer))
