"""Settings that can't be read, or that work against each other."""

from collections.abc import Iterator
from typing import Any

from lorestone.core.errors import InvalidError
from lorestone.core.settings import Settings, definitions
from lorestone.core.text import listed
from lorestone.doctor.definition import Fault, Subject, check
from lorestone.recall.pipeline import SENT_BY_CLIENT
from lorestone.store import repairs, settings, traces
from lorestone.tools.registry import TOOLS

# Each does nothing while the one beside it is off.
_NEEDS = {
    "tools.mandatory": "tools.enabled",
    "tools.enabled": "proxy.enabled",
    "keeper.enabled": "proxy.enabled",
}
_LATEST_TRACES = 5


def stored(subject: Subject) -> Iterator[tuple[str, str, str, Any]]:
    """Each setting that the codex or a campaign has set: its scope, its key, its name there, its value."""
    scopes = {settings.CODEX: ""} | {each.id: f" of {each.name}" for each in subject.runtime.campaigns()}
    for scope, where in scopes.items():
        for key, value in subject.read(settings.layer, scope).items():
            yield scope, key, key + where, value


@check("error", codex_wide=True)
def invalid_setting(subject: Subject) -> Iterator[Fault]:
    """A stored value is not one that its setting takes."""
    for scope, key, name, value in stored(subject):
        try:
            Settings().overlaid({key: value} if key in definitions() else {})
        except InvalidError as error:
            yield Fault(name, str(error), "The fix unsets it.", [repairs.unset(scope, key)])


@check("advice", codex_wide=True)
def unknown_setting(subject: Subject) -> Iterator[Fault]:
    """A stored setting is not one that this version has."""
    for scope, key, name, _ in stored(subject):
        if key not in definitions():
            cause = "This version has no such setting, and ignores it. A newer one may have stored it."
            yield Fault(
                name, cause, "Upgrade Lorestone, or let the fix unset it.", [repairs.unset(scope, key)]
            )


@check("warning")
def lore_switched_off(subject: Subject) -> Iterator[Fault]:
    """The proxy is paused or off, so replies get no lore."""
    proxy = subject.settings.proxy
    for key, off in (("proxy.paused", proxy.paused), ("proxy.enabled", not proxy.enabled)):
        if off:
            cure = subject.command("config", key, "false" if key == "proxy.paused" else "true")
            yield Fault(key, "The proxy only relays, so replies get no lore.", f"Run {cure}.")


@check("warning")
def idle_setting(subject: Subject) -> Iterator[Fault]:
    """A setting is on, and another that it needs is off."""
    flat = subject.settings.flat()
    for key, needed in _NEEDS.items():
        if flat[key] and not flat[needed]:
            cure = f"Run {subject.command('config', needed, 'true')}."
            yield Fault(key, f"It is on, and does nothing while {needed} is off.", cure)
    if flat["tools.enabled"] and not any(flat[f"tools.{tool.name}"] for tool in TOOLS):
        cure = f"Run {subject.command('config', 'tools.recall_lore', 'true')}."
        yield Fault("tools.enabled", "It is on, and every tool is off.", cure)


@check("warning")
def budget_over_context(subject: Subject) -> Iterator[Fault]:
    """The budget was raised past what the model's context leaves for lore."""
    own = subject.settings
    # The proxy holds lore to a third of a full context by itself, so the default budget is never at fault.
    most = own.proxy.context // 3
    if most and own.recall.budget > max(most, Settings().recall.budget):
        cause = (
            f"It is {own.recall.budget}, but once a chat fills the {own.proxy.context} tokens of "
            f"proxy.context, lore gets its constants and at most {most} more."
        )
        cure = subject.command("config", "recall.budget", str(most))
        yield Fault("recall.budget", cause, f"Use a model with a larger context, or run {cure}.")


@check("warning")
def lore_sent_by_client(subject: Subject) -> Iterator[Fault]:
    """The chat client injects the same lorebook too."""
    twice = {
        verdict.title: None
        for record in subject.read(traces.recent, subject.id, limit=_LATEST_TRACES)
        for verdict in record.trace.verdicts.values()
        if SENT_BY_CLIENT in verdict.reasons and subject.view.has_reached(record.trace.as_of)
    }
    if twice:
        yield Fault(
            "The chat client",
            f"Its latest requests already held {listed(twice)}. What it sends obeys no budget and no secret.",
            "Switch the lorebook off in the client. In SillyTavern, unlink it from the character and chat, "
            "and take it out of the active worlds.",
        )
