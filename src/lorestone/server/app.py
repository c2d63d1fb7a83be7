"""The whole server, as one ASGI application."""

import asyncio
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from starlette.routing import Route

from lorestone.authoring import jobs
from lorestone.chronicle import chronicler
from lorestone.core.errors import StorageError
from lorestone.index import embedding
from lorestone.proxy.relay import Relay
from lorestone.runtime import Runtime
from lorestone.server import api, mcp, pages, players, proxy
from lorestone.server.dependencies import TheRuntime
from lorestone.server.errors import Failure, handle_errors
from lorestone.server.guard import Access, BodyLimit, Guard
from lorestone.server.listen import RELEASE_HEADER
from lorestone.server.phone import PhoneListener
from lorestone.tools import keeper
from lorestone.tree import jobs as tree_jobs
from lorestone.turns.extension import ExtensionTurns
from lorestone.vault.watcher import keeping_vaults


def create_app(runtime: Runtime, access: Access, upstream: str | None = None) -> FastAPI:
    """`upstream` overrides the setting. The caller closes the runtime."""
    # FastAPI builds routes at their first request and hides this itself, in a way that other threads undo.
    warnings.filterwarnings("ignore", "The '\\w+' attribute with value .* has no effect in the context")
    relay, agents = Relay(runtime, upstream), mcp.HttpEndpoint(runtime)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        keeper.register(runtime)
        jobs.register(runtime)
        chronicler.register(runtime)
        tree_jobs.register(runtime)
        await asyncio.to_thread(embedding.start_background, runtime)
        with keeping_vaults(runtime):
            async with agents.sessions.run(), app.state.phone.as_it_was_left():
                yield
        await relay.close()

    app = FastAPI(
        title="Lorestone",
        version=version("lorestone"),
        lifespan=lifespan,
        # Both viewers load their code from another site.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.runtime, app.state.relay = runtime, relay
    app.state.phone = PhoneListener(runtime, app, access.port)
    app.state.extension_turns = ExtensionTurns(relay.turns)
    app.router.routes.append(proxy.ProxyRoutes(relay))
    app.router.routes.append(Route("/c/{campaign}/mcp", agents))
    for router in api.routers():
        app.include_router(router, prefix="/api", responses={"4XX": {"model": Failure}})
    app.include_router(pages.router)
    app.get("/healthz", responses={503: {"model": Failure}})(health)
    handle_errors(app)
    app.add_middleware(BodyLimit)
    app.add_middleware(
        Guard, runtime=runtime, access=access, players=BodyLimit(players.create_app(runtime, agents))
    )
    return app


def health(runtime: TheRuntime, request: Request, response: Response) -> dict[str, str]:
    """Answers 200 once the server is ready, and 503 while its database is away. It needs no token."""
    try:
        runtime.database.last_change()
    except StorageError:
        # Anyone may ask, and the cause names the database.
        raise StorageError("The codex can't be read.") from None
    response.headers[RELEASE_HEADER] = request.app.version
    return {"status": "ok"}
