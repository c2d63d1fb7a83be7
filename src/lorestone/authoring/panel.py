"""The scribe's panel: a chat that reads and writes the codex with the tools that any outside agent gets."""

from collections.abc import Sequence
from dataclasses import replace

from lorestone.authoring import agent
from lorestone.connections import asking, saved
from lorestone.core.authoring import Remark
from lorestone.core.connection import Prompt
from lorestone.core.errors import InvalidError
from lorestone.llm import prompts
from lorestone.llm.endpoint import APIS, Endpoint
from lorestone.runtime import Runtime
from lorestone.tools import registry

_CALLER = "scribe"


def endpoint_at(url: str, model: str, key: str) -> Endpoint:
    """An OpenAI-compatible one, for a single request."""
    checked = saved.with_address("of the panel", "openai", url.strip(), model.strip())
    headers = APIS["openai"].headers(asking.checked_key(checked.name, key))
    return Endpoint("openai", checked.url, checked.model, headers)


def answer(
    runtime: Runtime,
    campaign_id: str,
    messages: Sequence[Remark],
    connection: str | None = None,
    endpoint: Endpoint | None = None,
) -> Remark:
    """Nothing of the talk is kept. With no connection or endpoint, it asks the librarian's model."""
    if not messages or messages[-1].role != "user":
        raise InvalidError("The last message must be the user's.")
    asker = replace(asking.asker_for(runtime, "librarian", campaign_id), passing=endpoint)
    if connection:
        named = {"librarian.connection": connection, "librarian.model": ""}
        asker = replace(asker, settings=asker.settings.overlaid(named))
    context = registry.outside_context(runtime, campaign_id, _CALLER)
    prompt = Prompt(instructions=prompts.instructions("scribe_panel", "", {}), question=messages[-1].content)
    context.passage = prompt.question
    return agent.answer(asker, prompt, messages[:-1], context, registry.offered(context))
