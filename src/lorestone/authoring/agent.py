"""A model that calls tools until it has an answer."""

import re
from collections.abc import Sequence
from itertools import groupby

from lorestone.connections.asking import Asker
from lorestone.core.authoring import Cited, Remark
from lorestone.core.connection import Prompt
from lorestone.core.errors import InvalidError, UnavailableError
from lorestone.core.tokens import estimate_tokens
from lorestone.llm import dialects
from lorestone.llm.dialects import Call, Round, Said, Talk
from lorestone.tools.definition import Tool, ToolContext
from lorestone.tools.entry_text import seen

_MOST_CALLS_A_ROUND = 24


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
    settings, rounds = context.settings.librarian, list[Round]()
    declared = [dialects.Tool(tool.name, tool.description, tool.parameters) for tool in tools]
    past = _remembered(earlier, settings.history_tokens)
    while True:
        last = len(rounds) >= settings.rounds
        reply = asker.ask(prompt, talk=Talk(declared, past, rounds, must_answer=last))
        if last or not reply.calls:
            break
        results = [(call, _result(context, tools, call, place)) for place, call in enumerate(reply.calls)]
        rounds.append(Round(reply.message, results))
    if reply.text.strip():
        return reply.text.strip()
    cure = "Raise librarian.max_tokens" if reply.cut_off else "Ask again, or raise librarian.rounds"
    raise UnavailableError(f"The model gave no answer. {cure}.")


def _result(context: ToolContext, tools: Sequence[Tool], call: Call, place: int) -> str:
    if place >= _MOST_CALLS_A_ROUND:
        return f"Error: only {_MOST_CALLS_A_ROUND} calls are made at once. Make this one again."
    # Some servers leave their own namespace on the name.
    name = re.sub(r"^\w+[.:]", "", call.name)
    if tool := next((each for each in tools if each.name == name), None):
        return tool.call(context, call.arguments).result
    return f"Error: there is no tool {name}. There are: {', '.join(each.name for each in tools)}."


def _remembered(earlier: Sequence[Remark], tokens: int) -> list[Said]:
    """The latest whole exchanges that fit. Providers want turns to alternate, starting with the user's."""
    spoken = [each for each in earlier if each.content.strip()]
    turns = [
        Said(role, "\n\n".join(each.content for each in run))
        for role, run in groupby(spoken, key=lambda each: each.role)
    ]
    if turns and turns[-1].role == "user":
        turns.pop()
    kept: list[Said] = []
    while (
        len(turns) >= 2 and (tokens := tokens - sum(estimate_tokens(each.text) for each in turns[-2:])) >= 0
    ):
        kept[:0], turns = turns[-2:], turns[:-2]
    return kept
