"""Connections to models, and the features that need them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

from lorestone.codex import asking, connecting
from lorestone.doctor.checks.settings import stored
from lorestone.doctor.definition import Fault, check
from lorestone.doctor.patient import Patient
from lorestone.model.connection import Connection, ConnectionTest, Feature
from lorestone.model.errors import NotFoundError, UnavailableError
from lorestone.model.text import listed
from lorestone.store import repairs

_NAMING = {f"{group}.connection" for group in ("models", *get_args(Feature))}


@check("error", codex_wide=True)
def missing_connection(patient: Patient) -> Iterator[Fault]:
    """A setting names a connection that doesn't exist."""
    known = {each.name.casefold() for each in asking.every(patient.runtime)}
    for scope, key, name, value in stored(patient):
        if key in _NAMING and value and str(value).casefold() not in known:
            cure = "Add it with `lorestone connection add`, or let the fix go back to the default one."
            yield Fault(name, f"There is no connection named {value}.", cure, [repairs.unset(scope, key)])


@check("error")
def no_model(patient: Patient) -> Iterator[Fault]:
    """A feature that needs a model is on, and none is connected."""
    own = patient.settings
    wanting = {
        f"recall.mode {own.recall.mode}": own.recall.mode not in ("auto", "keywords"),
        "scribe.enabled": own.scribe.enabled,
        "keeper.enabled": own.keeper.enabled,
    }
    if any(wanting.values()) and not asking.every(patient.runtime):
        cause = f"No model is connected for {listed(name for name, on in wanting.items() if on)}."
        yield Fault(patient.name, cause, "Run `lorestone connection add`.")


@check("error", codex_wide=True, online=True)
def connection_fails(patient: Patient) -> Iterator[Fault]:
    """A connection doesn't answer, or refuses its key."""
    for connection in asking.every(patient.runtime):
        if (tried := _tried(patient, connection)) and not tried.reachable:
            cure = f"Mend that, then run `lorestone connection test {connection.name}`."
            yield Fault(connection.name, tried.problem, cure)


@check("warning", online=True)
def no_tool_calling(patient: Patient) -> Iterator[Fault]:
    """The librarian's model doesn't call tools."""
    with suppress(NotFoundError):
        asker = asking.asker_for(patient.runtime, "librarian", patient.id)
        connection = asker.connection()
        if (
            (tried := _tried(patient, connection, asker.own.model))
            and tried.reachable
            and not tried.calls_tools
        ):
            cause = f"It called no tool, as the librarian and the scribe's panel need. {tried.problem}"
            yield Fault(
                connection.name, cause.strip(), "Set librarian.connection to a model that calls tools."
            )


def _tried(patient: Patient, connection: Connection, model: str = "") -> ConnectionTest | None:
    """`None` for one that borrows the chat's model, before any chat has lent it."""
    try:
        asking.endpoint_of(patient.runtime, connection)
    except UnavailableError:
        return None
    if (key := f"{connection.name} {model or connection.model}") not in patient.tried:
        patient.tried[key] = connecting.test(patient.runtime, connection.name, model)
    return patient.tried[key]
