"""Connections to models. A key goes in, and never comes out."""

from fastapi import APIRouter
from pydantic import Field

from lorestone.connections import asking, finding, saved, sites
from lorestone.core.connection import Connection, ConnectionTest, Provider, Usage
from lorestone.core.entry import Frozen
from lorestone.server.dependencies import TheRuntime

router = APIRouter(tags=["connections"])


class NewConnection(Frozen):
    provider: Provider = "openai"
    url: str = ""
    model: str = ""
    # Left out, it keeps the key that it has for the same host. Empty, it forgets it.
    key: str | None = None
    borrow: bool = False
    new: bool = Field(False, description="Answer 409 if the name is taken.")
    base: Connection | None = Field(None, description="As it was read. Answers 409 if it has changed.")


class SiteDecision(Frozen):
    site: str
    allow: bool


@router.get("/connections")
def list_connections(runtime: TheRuntime) -> list[Connection]:
    """In the order that they were added."""
    return asking.every(runtime)


# A name with a slash, as a model's has, gets as far as being told what is wrong with it.
@router.put("/connections/{name:path}")
def put_connection(runtime: TheRuntime, name: str, connection: NewConnection) -> Connection:
    return saved.add(runtime, name, **dict(connection))


@router.delete("/connections/{name}", status_code=204)
def remove_connection(runtime: TheRuntime, name: str) -> None:
    saved.remove(runtime, name)


@router.post("/connections/{name}/test")
def test_connection(runtime: TheRuntime, name: str) -> ConnectionTest:
    """Two short calls: whether it answers, and whether it calls tools."""
    return saved.test(runtime, name)


@router.post("/local-servers")
def find_local_servers() -> list[finding.LocalServer]:
    """Look for Ollama, KoboldCpp, llama.cpp and LM Studio on their usual ports of this machine."""
    return finding.local_servers()


@router.get("/sites")
def list_sites(runtime: TheRuntime) -> sites.Sites:
    """Those whose pages may use the proxy, and those that it has refused."""
    return sites.every(runtime)


@router.post("/sites")
def decide_on_site(runtime: TheRuntime, decision: SiteDecision) -> sites.Sites:
    return sites.decide(runtime, decision.site, allow=decision.allow)


@router.get("/usage")
def get_usage(runtime: TheRuntime) -> dict[str, Usage]:
    """Calls and tokens, by feature."""
    return saved.usage(runtime)


@router.delete("/usage", status_code=204)
def reset_usage(runtime: TheRuntime) -> None:
    saved.usage(runtime, reset=True)
