"""`lorestone serve` and `mcp`."""

import sys
from contextlib import suppress
from typing import Annotated

import typer

from lorestone.cli.command import AsOfOption, OnCampaign, OnCodex, command
from lorestone.cli.output import say
from lorestone.core.errors import InvalidError


@command()
def serve(
    on: OnCodex,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 7373,
    host: Annotated[
        str, typer.Option(help="Any but a loopback address makes it demand a token.")
    ] = "127.0.0.1",
    upstream: Annotated[
        str | None,
        typer.Option(envvar="LORESTONE_UPSTREAM", help="The provider's base URL. Overrides proxy.upstream."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(help="A site whose pages may use the proxy. May be repeated.")
    ] = None,
    browse: Annotated[
        bool, typer.Option("--open", help="Open it in the browser. If it is running already, open that.")
    ] = False,
) -> None:
    """Run the chat proxy, the web page and the REST API."""
    import logging

    from lorestone.core.settings.server import as_base_url, is_web_address
    from lorestone.lore.sample import ensure_sample
    from lorestone.proxy.upstream import host_of
    from lorestone.server import listen
    from lorestone.server.app import create_app
    from lorestone.server.guard import prefix_of

    if upstream and not is_web_address(upstream):
        raise InvalidError("--upstream must be a base URL, such as https://openrouter.ai/api/v1.")
    if browse and listen.is_running(host, port):
        say(f"Lorestone is running already, at {(address := listen.address_at(host, port))}/")
        listen.open_in_browser(f"{address}/").join(5)
        return
    listener, runtime = on.enter_context(listen.take_port(host, port)), on.runtime
    logging.basicConfig(format="%(asctime)s  %(message)s", datefmt="%H:%M:%S")
    access = listen.access_for(listener, allow_origin or ())
    ensure_sample(runtime)
    server = listen.build_server(create_app(runtime, access, upstream and as_base_url(upstream)))
    token = listen.first_token(runtime, access)
    prefix = prefix_of(token or "TOKEN") if access.locked else ""
    campaign, address = runtime.campaign(), listen.address_of(listener) + prefix
    provider = host_of(upstream or runtime.settings(campaign.id).proxy.upstream)
    say(f"Lorestone is serving {campaign.name}, from {runtime.database.location}. Ctrl+C stops it.\n")
    say(f"  Your lore                    {address}/")
    say(f"  Paste into your chat client  {listen.chat_address(address, campaign.name)}")
    say(f"  Provider                     {provider or 'none yet: choose one on the Connect page'}")
    if token:
        say(f"  Token                        {token}")
        say("\nKeep that token: it is not shown again.")
    elif access.locked:
        say("\nPut your token in place of TOKEN. `lorestone token add NAME --role owner` makes another.")
    sys.stdout.flush()
    if browse and (token or not access.locked):
        is_new = campaign.sample and not provider
        listen.open_in_browser(
            f"{address}/c/{campaign.name}/welcome?first" if is_new and not token else f"{address}/"
        )
    with suppress(KeyboardInterrupt):
        server.run([listener])


@command()
def mcp(
    on: OnCampaign,
    viewer: Annotated[
        str,
        typer.Option("--as", help="owner, librarian, writer, player, or the name of the character it plays."),
    ] = "owner",
    as_of: AsOfOption = "",
) -> None:
    """Serve a campaign's tools to an MCP host, over standard input and output."""
    import asyncio

    from lorestone.lore.sample import ensure_sample
    from lorestone.server.mcp import serve_stdio

    ensure_sample(on.runtime)
    campaign_id = on.record.id
    # A name that is no chapter's is refused here, where a person sees it.
    on.campaign.as_of(as_of)
    with on.codex.keeping_vaults(), suppress(KeyboardInterrupt):
        asyncio.run(serve_stdio(on.runtime, campaign_id, viewer, as_of))
