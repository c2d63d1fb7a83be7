"""The answer of a model that has the codex's tools: the librarian, or the scribe in its panel."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, groupby, pairwise

from lorestone.connections import asking, saved
from lorestone.connections.asking import Asker
from lorestone.core.authoring import Cited, Remark
from lorestone.core.connection import Prompt
from lorestone.core.errors import InvalidError, UnavailableError
from lorestone.core.tokens import estimate_tokens
from lorestone.llm import prompts
from lorestone.llm.endpoint import APIS, Endpoint
from lorestone.lore.chapters import by_setting
from lorestone.runtime import Runtime
from lorestone.tools import registry
from lorestone.tools.definition import Tool, ToolContext
from lorestone.tools.entry_text import seen

_CALLER = "scribe"


def answer(
    asker: Asker, prompt: Prompt, earlier: Sequence[Remark], context: ToolContext, tools: Sequence[Tool]
) -> Remark:
    """A failure is raised, unless a tool has changed something by then: that must be told."""
    if not prompt.question.strip():
        raise InvalidError("The message is empty. Say what you want.")
    text = problem = ""
    try:
        text = _converse(asker, prompt, earlier, context, tools)
    except UnavailableError as error:
        writing = {tool.name for tool in tools if not tool.read_only}
        if not any(use.tool in writing and not use.failed for use in context.uses):
            raise
        problem = str(error)
    written = [each for use in context.uses for each in use.written]
    made = {each.entry_id for each in written if each.version == 1}
    read = [entry for entry in seen(context) if entry.id in context.shown and entry.id not in made]
    return Remark(
        role="assistant",
        content=text,
        tools=context.uses,
        used=[Cited(entry_id=entry.id, title=entry.label) for entry in read],
        written=written,
        problem=problem,
    )


def _converse(
    asker: Asker, prompt: Prompt, earlier: Sequence[Remark], context: ToolContext, tools: Sequence[Tool]
) -> str:
    from lorestone.llm.agent import Offer, converse

    def result(tool: Tool, arguments: object) -> str:
        return tool.call(context, arguments).result

    settings = context.settings.librarian
    offers = [Offer(tool.name, tool.description, tool.parameters, partial(result, tool)) for tool in tools]
    past = _remembered(earlier, min(settings.history_tokens, asker.room() // 4))
    reply = converse(lambda talk: asker.ask(prompt, talk=talk), prompt, past, offers, settings.rounds)
    if reply.text.strip():
        return reply.text.strip()
    cure = "Raise librarian.max_tokens" if reply.cut_off else "Ask again, or raise librarian.rounds"
    raise UnavailableError(f"The model gave no answer. {cure}.")


def _remembered(earlier: Sequence[Remark], tokens: int) -> list[tuple[str, str]]:
    """The latest whole exchanges that fit. Providers want turns to alternate, starting with the user's."""
    spoken = groupby((each for each in earlier if each.content.strip()), key=lambda each: each.role)
    turns = [(role, "\n\n".join(each.content for each in run)) for role, run in spoken]
    kept = [(question, said) for (role, question), (_, said) in pairwise(turns) if role == "user"]
    spent = accumulate(sum(map(estimate_tokens, each)) for each in reversed(kept))
    return kept[len(kept) - sum(total <= tokens for total in spent) :]


def endpoint_at(url: str, model: str, key: str) -> Endpoint:
    """An OpenAI-compatible one, for a single request."""
    checked = saved.with_address("of the panel", "openai", url.strip(), model.strip())
    headers = APIS["openai"].headers(asking.checked_key(checked.name, key))
    return Endpoint("openai", checked.url, checked.model, headers)


def answer_in_panel(
    runtime: Runtime,
    campaign_id: str,
    messages: Sequence[Remark],
    connection: str | None = None,
    endpoint: Endpoint | None = None,
    as_of: str = "",
) -> Remark:
    """It has the tools that any outside agent gets, and nothing of the talk is kept.

    With no connection or endpoint, it asks the librarian's model.
    """
    if not messages or messages[-1].role != "user":
        raise InvalidError("The last message must be the user's.")
    asker = replace(asking.asker_for(runtime, "librarian", campaign_id), passing=endpoint)
    if connection:
        named = {"librarian.connection": connection, "librarian.model": ""}
        asker = replace(asker, settings=asker.settings.overlaid(named))
    context = registry.outside_context(runtime, campaign_id, _CALLER, as_of=as_of)
    context.view = replace(context.view, as_of=context.view.as_of or by_setting(runtime, campaign_id))
    prompt = Prompt(instructions=prompts.instructions("scribe_panel", "", {}), question=messages[-1].content)
    context.passage = prompt.question
    return answer(asker, prompt, messages[:-1], context, registry.offered(context))
