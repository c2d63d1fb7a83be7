"""Which provider a request goes to: the campaign's upstream, or the connection that its address names."""

from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit, urlunsplit

from lorestone.connections import asking
from lorestone.core.errors import InvalidError
from lorestone.llm.endpoint import APIS, KEY_HEADERS, Endpoint
from lorestone.llm.servers import beside
from lorestone.proxy.dialects import Dialect
from lorestone.proxy.upstream import Headers
from lorestone.runtime import Runtime

_KEY_HEADERS = {name.encode() for name in KEY_HEADERS}


@dataclass(frozen=True, slots=True)
class Destination:
    # Empty where there is none.
    base: str = field(default="", repr=False)
    # A connection's own. Its key takes the place of the client's, which may be another provider's.
    key: str = field(default="", repr=False)
    model: str = ""

    def headers(self, given: Headers) -> Headers:
        if not self.key:
            return given
        api = APIS["anthropic" if any(name == b"anthropic-version" for name, _ in given) else "openai"]
        ours = [(name.encode(), value.encode()) for name, value in api.headers(self.key).items()]
        return [(name, value) for name, value in given if name not in _KEY_HEADERS] + ours

    def endpoint(self, dialect: Dialect, model: object, given: Headers) -> Endpoint:
        """Where Lorestone's own calls reach the chat's model. Local servers all take chat requests too."""
        sent = ((name, value) for name, value in self.headers(given) if name in _KEY_HEADERS)
        keys = {name.decode(): value.decode("latin-1") for name, value in sent}
        base = beside(self.base, "v1") if dialect.path.startswith("/") else self.base
        return Endpoint(dialect.provider, base, str(model or self.model), keys)


def through(runtime: Runtime, name: str) -> Destination:
    connection = asking.find(runtime, name)
    if connection.borrow or connection.provider == "cohere":
        why = (
            "has no address of its own"
            if connection.borrow
            else "speaks Cohere's own API, which no client does"
        )
        raise InvalidError(f"The connection {connection.name} {why}, so a chat can't go through it.")
    destination = Destination(connection.url, asking.key_of(connection), connection.model)
    if connection.provider != "gemini":
        return destination
    parts = urlsplit(connection.url)
    return replace(destination, base=urlunsplit(parts._replace(path=f"{parts.path}/openai")))
