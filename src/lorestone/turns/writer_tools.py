"""The writer's use of the tools during one reply, and the user's orders to use one."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from lorestone.chats.asides import DELETING, ORDERS, Command, is_out_of_character
from lorestone.connections import asking
from lorestone.core.errors import UnavailableError
from lorestone.core.tokens import estimate_tokens
from lorestone.core.trace import ToolUse
from lorestone.memory import chat_state
from lorestone.runtime import Runtime
from lorestone.tools import registry
from lorestone.tools.definition import Tool, ToolContext
from lorestone.turns.exchange import Exchange, survived

_WORDINGS = {
    "search": "Look this up with recall_lore: {}",
    "remember": "Save this with record_lore, or with track_lore if it asks for a tracker: {}",
    "summarize": "Save a recap of the scene so far with summarize_scene. Its title, if one is given: {}",
    "forget": "Put this entry in the bin with forget_lore: {}",
    "merge": "Merge these entries with merge_lore: {}",
    "split": "Split this entry with split_lore: {}",
}
_OUT_OF_CHARACTER = "The user is speaking out of character, so nothing is written. Just answer them."
_ASKS_FOR_A_TRACKER = re.compile(r"\btracker\b", re.IGNORECASE)
_TITLE_WORDS, _PASSAGE = 6, 600


def wording(order: Command) -> str:
    return _WORDINGS[order.name].format(order.argument or "(none)")


class WriterTools:
    """Make it once the lore is recalled, so that it knows what the writer has been shown."""

    def __init__(self, runtime: Runtime, exchange: Exchange) -> None:
        self._exchange = exchange
        recall, asked, messages = exchange.recall, exchange.asked, exchange.scene.messages
        revealed = frozenset(recall.timers.revealed) if recall else exchange.view.revealed
        self._context = ToolContext(
            runtime,
            replace(exchange.view, revealed=revealed),
            exchange.settings,
            "writer",
            exchange.reply_id,
            passage=messages[-1].content[:_PASSAGE] if messages else "",
            no_writing=_OUT_OF_CHARACTER if asked and is_out_of_character(asked.content) else "",
            # To rewrite an entry that it has seen in part would lose the rest.
            shown={hit.entry.id: hit.entry.version for hit in exchange.lore.hits if not hit.in_part},
            spent=Counter(),
            uses=exchange.uses,
        )
        ordered = {"recall_lore", *(name for order in exchange.orders for name in _tools_for(order))}
        every = exchange.settings.tools.enabled
        offered = registry.offered(self._context) if WriterTools.wanted(exchange) else []
        self.tools: list[Tool] = [each for each in offered if every or each.name in ordered]

    @staticmethod
    def wanted(exchange: Exchange) -> bool:
        """A request whose answer is no turn gets no tools: nothing could belong to it."""
        in_chat = exchange.place.makes_a_turn and bool(exchange.path)
        return in_chat and (exchange.settings.tools.enabled or bool(exchange.orders))

    @staticmethod
    def tokens(runtime: Runtime, exchange: Exchange) -> int:
        """What the tools' definitions will take of the model's context."""
        tools = WriterTools(runtime, exchange).tools
        return sum(estimate_tokens(f"{each.name} {each.description} {each.parameters}") for each in tools)

    @property
    def demanded(self) -> str | None:
        """The tool that the next order needs."""
        names = [each.name for each in self.tools]
        wanted = (name for order in self._exchange.orders for name in _tools_for(order))
        return next((name for name in wanted if name in names), None)

    @property
    def instruction(self) -> str:
        """For the prompt, where the tools are."""
        if not self._exchange.orders:
            return ""
        orders = "\n".join(map(wording, self._exchange.orders))
        return f"[The user's order, outside the story.\n{orders}\nThen write on, and don't mention it.]"

    def call(self, name: str, arguments: object) -> ToolUse:
        """It never raises. What an order writes belongs to the user's message, and so outlasts a swipe."""
        exchange, context = self._exchange, self._context
        tool = next((each for each in self.tools if each.name == name), None)
        if tool is None:
            there = ", ".join(each.name for each in self.tools)
            use = ToolUse(tool=name, caller="writer", failed=True)
            use.result = f"Error: There is no tool {name}. There are: {there}."
            exchange.uses.append(use)
            return use
        order = next((each for each in exchange.orders if _serves(name, each)), None)
        if order and exchange.asked:
            context = replace(context, turn_id=exchange.asked.id, no_writing="")
        use = ToolUse(tool=name, caller="writer", failed=True, result="Error: That failed. Go on without it.")
        with survived(exchange.warnings, f"The tool {name} failed"):
            use = tool.call(context, arguments)
            if order and not use.failed:
                exchange.orders.remove(order)
                exchange.notices += _binned(order, use)
                chat_state.mark(context.runtime, context.view, "done", {order.line: True}, context.turn_id)
        return use

    def settle_orders(self, *, writer_may: bool = False) -> None:
        """Carry out what the writer hasn't. What takes a model, or fails without, is left to one."""
        exchange = self._exchange
        for order in list(exchange.orders):
            if (arguments := _plain_arguments(order)) is None:
                with survived(exchange.warnings, f"The writer didn't carry out {order.line}"):
                    if not (writer_may or asking.every(self._context.runtime)):
                        raise UnavailableError("Use a model that calls tools, or connect one for the keeper.")
            elif (use := self.call(ORDERS[order.name], arguments)).failed and not writer_may:
                exchange.orders.remove(order)
                exchange.warnings.append(f"{order.line} was not carried out. {use.result}")
                exchange.notices += exchange.warnings[-1:] * (order.name in DELETING)


def _binned(order: Command, use: ToolUse) -> list[str]:
    """A merge keeps its first entry."""
    gone = {"forget": use.written, "merge": use.written[1:]}.get(order.name, [])
    if not gone:
        return []
    return [f"Put in the bin, from which you can restore it: {', '.join(each.title for each in gone)}."]


def _tools_for(order: Command) -> tuple[str, ...]:
    designs = order.name == "remember" and _ASKS_FOR_A_TRACKER.search(order.argument)
    return ("track_lore", "record_lore") if designs else (ORDERS[order.name],)


def _serves(tool: str, order: Command) -> bool:
    """To remember something of a known subject is to revise it."""
    return tool in _tools_for(order) or (order.name, tool) == ("remember", "revise_lore")


def _plain_arguments(order: Command) -> dict[str, Any] | None:
    match order.name:
        case "search":
            return {"queries": [order.argument]}
        case "remember":
            return {"title": " ".join(order.argument.split()[:_TITLE_WORDS]), "content": order.argument}
        case "forget":
            return {"entry": order.argument}
        case "merge":
            names = re.split(r"[,;+]" if re.search(r"[,;+]", order.argument) else " and ", order.argument)
            return {"entries": [name.strip() for name in names if name.strip()]}
    return None
