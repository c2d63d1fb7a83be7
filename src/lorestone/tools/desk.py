"""Where a model sits while it calls tools."""

from collections import Counter
from dataclasses import dataclass, field

from lorestone.codex.runtime import Runtime
from lorestone.model.settings import Settings
from lorestone.model.trace import ToolUse
from lorestone.model.view import View
from lorestone.store.entries import Origin


@dataclass(slots=True)
class Desk:
    """One reply's, one keeper's pass's, or one MCP call's."""

    runtime: Runtime
    view: View
    settings: Settings
    # Who is calling, as an entry's history and the inbox will name it: `writer`, `keeper`, `mcp`.
    caller: str
    # The turn that its writes belong to. With none they stand on every path.
    turn_id: str | None = None
    # The story's latest words, for the inbox to show.
    passage: str = ""
    # If it may not write, why.
    no_writing: str = ""
    # The version of each entry that the model has been shown whole, by id.
    shown: dict[str, int] = field(default_factory=dict)
    # How much of each cap is used. None where there is no reply to bound.
    spent: Counter[str] | None = None
    uses: list[ToolUse] = field(default_factory=list)

    def spend(self, cap: str, wanted: int, most: int) -> int:
        """How many of those wanted the cap still allows."""
        if self.spent is None:
            return wanted
        allowed = max(min(wanted, most - self.spent[cap]), 0)
        self.spent[cap] += allowed
        return allowed

    def origin(self, tool: str) -> Origin:
        reply = View(self.view.campaign_id, self.turn_id) if self.turn_id else None
        return Origin("model", f"{self.caller}: {tool}", reply)
