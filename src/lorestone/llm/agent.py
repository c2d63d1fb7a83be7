"""A model that calls tools until it has an answer."""

import re
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, NamedTuple

import pydantic_ai
from pydantic_ai import Agent, ModelMessage, ModelRequest, ModelResponse, TextPart, Tool, UsageLimits
from pydantic_ai.models.function import AgentInfo, FunctionModel

from lorestone.core.connection import Prompt
from lorestone.llm.calling import wait_for
from lorestone.llm.endpoint import Reply, Talk

_MOST_CALLS_A_ROUND = 24

# With its banner goes a daily check for updates, and Lorestone calls only the addresses that the user set.
pydantic_ai.BANNER_ENABLED = False


class Offer(NamedTuple):
    name: str
    description: str
    # A JSON schema.
    parameters: dict[str, Any]
    call: Callable[[dict[str, Any]], str]


def converse(
    ask: Callable[[Talk], Reply],
    prompt: Prompt,
    earlier: Sequence[tuple[str, str]],
    offers: Sequence[Offer],
    rounds: int,
) -> Reply:
    """Its last reply. `earlier` are questions with their answers. After `rounds` of calls it must answer."""
    replies: list[Reply] = []
    made = count()

    def respond(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
        nonlocal made
        last, made = len(replies) >= rounds, count()
        replies.append(reply := ask(Talk(info.function_tools, messages, must_answer=last)))
        if last or not reply.response.tool_calls:
            # The agent would ask again after an empty answer, which is for the caller to judge.
            return ModelResponse([TextPart("Finished.")])
        for call in reply.response.tool_calls:
            # Some servers leave their own namespace on the name.
            call.tool_name = re.sub(r"^\w+[.:]", "", call.tool_name)
        return reply.response

    def tool(offer: Offer) -> Tool:
        def run(**arguments: Any) -> str:
            if next(made) >= _MOST_CALLS_A_ROUND:
                return f"Error: only {_MOST_CALLS_A_ROUND} calls are made at once. Make this one again."
            return offer.call(arguments)

        return Tool.from_schema(run, offer.name, offer.description, offer.parameters, sequential=True)

    history: list[ModelMessage] = []
    for question, answer in earlier:
        history += [ModelRequest.user_text_prompt(question), ModelResponse([TextPart(answer)])]
    tools = [tool(offer) for offer in offers]
    agent = Agent(FunctionModel(respond), instructions=prompt.system, tools=tools, retries=rounds + 1)
    agent.instrument = False
    wait_for(
        agent.run(prompt.question, message_history=history, usage_limits=UsageLimits(request_limit=None))
    )
    return replies[-1]
