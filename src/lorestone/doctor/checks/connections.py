"""Connections to models, and the features that need them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

from lorestone.connections import asking, saved
from lorestone.core.connection import Connection, ConnectionTest, Feature
from lorestone.core.errors import NotFoundError, UnavailableError
from lorestone.core.text import listed
from lorestone.doctor.checks.settings import stored
from lorestone.doctor.definition import Fault, Subject, check
from lorestone.store import repairs

_NAMING = {f"{group}.connection" for group in ("models", *get_args(Feature))}


@check("error", codex_wide=True)
def missing_connection(subject: Subject) -> Iterator[Fault]:
    """A setting names a connection that doesn't exist."""
    known = {each.name.casefold() for each in asking.every(subject.runtime)}
    for scope, key, name, value in stored(subject):
        if key in _NAMING and value and str(value).casefold() not in known:
            cure = "Add it with `lorestone connection add`, or let the fix go back to the default one."
            yield Fault(name, f"There is no connection named {value}.", cure, [repairs.unset(scope, key)])


@check("error")
def no_model(subject: Subject) -> Iterator[Fault]:
    """A feature that needs a model is on, and none is connected."""
    own = subject.settings
    wanting = {
        f"recall.mode {own.recall.mode}": own.recall.mode not in ("auto", "keywords"),
        "scribe.enabled": own.scribe.enabled,
        "keeper.enabled": own.keeper.enabled,
    }
    if any(wanting.values()) and not asking.every(subject.runtime):
        cause = f"No model is connected for {listed(name for name, on in wanting.items() if on)}."
        yield Fault(subject.name, cause, "Run `lorestone connection add`.")


@check("error", codex_wide=True, online=True)
def connection_fails(subject: Subject) -> Iterator[Fault]:
    """A connection doesn't answer, or refuses its key."""
    for connection in asking.every(subject.runtime):
        if (tried := _tried(subject, connection)) and not tried.reachable:
            cure = f"Mend that, then run `lorestone connection test {connection.name}`."
            yield Fault(connection.name, tried.problem, cure)


@check("warning", online=True)
def no_tool_calling(subject: Subject) -> Iterator[Fault]:
    """The librarian's model doesn't call tools."""
    with suppress(NotFoundError):
        asker = asking.asker_for(subject.runtime, "librarian", subject.id)
        connection = asker.connection()
        if (
            (tried := _tried(subject, connection, asker.own.model))
            and tried.reachable
            and not tried.calls_tools
        ):
            cause = f"It called no tool, as the librarian and the scribe's panel need. {tried.problem}"
            yield Fault(
                connection.name, cause.strip(), "Set librarian.connection to a model that calls tools."
            )


def _tried(subject: Subject, connection: Connection, model: str = "") -> ConnectionTest | None:
    """`None` for one that borrows the chat's model, before any chat has lent it."""
    try:
        asking.endpoint_of(subject.runtime, connection)
    except UnavailableError:
        return None
    if (key := f"{connection.name} {model or connection.model}") not in subject.tried:
        subject.tried[key] = saved.test(subject.runtime, connection.name, model)
    return subject.tried[key]
