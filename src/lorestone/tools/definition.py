"""A tool is one typed function of a `ToolContext`. Every surface takes its name and schema from that."""

import inspect
import json
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from lorestone.core.errors import ForbiddenError, InvalidError, LorestoneError, describe_invalid
from lorestone.core.settings import Settings
from lorestone.core.text import well_formed
from lorestone.core.trace import ToolUse
from lorestone.core.view import View
from lorestone.runtime import Runtime
from lorestone.store.entries import Origin

_LONGEST_KEPT = 4000


@dataclass(slots=True)
class ToolContext:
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


@dataclass(frozen=True)
class Tool:
    # Takes a `ToolContext`, then the model's arguments. Its docstring tells the model when to use it.
    function: Callable[..., str]
    read_only: bool = False
    destructive: bool = False
    # What one context adds to the description.
    note: str = ""

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join(f"{self.function.__doc__} {self.note}".split())

    @property
    def parameters(self) -> dict[str, Any]:
        """A JSON schema of the plainest kind, which every provider takes."""
        return _schema_of(self.function)

    def call(self, context: ToolContext, arguments: object) -> ToolUse:
        """`arguments` are an object or its JSON. An expected failure is a result that says how to mend it."""
        use, started = ToolUse(tool=self.name, caller=context.caller), time.perf_counter()
        context.uses.append(use)
        try:
            use.arguments = _as_object(arguments)
            if context.no_writing and not self.read_only:
                raise ForbiddenError(context.no_writing)
            use.result = self.function(context, **vars(self._checked(use.arguments)))
        except LorestoneError as error:
            use.result, use.failed = f"Error: {error}", True
        use.milliseconds = round((time.perf_counter() - started) * 1000, 1)
        context.uses[-1] = use.model_copy(update={"result": use.result[:_LONGEST_KEPT]})
        return use

    def _checked(self, arguments: Mapping[str, Any]) -> BaseModel:
        kinds = {name: each.get("type") for name, each in self.parameters["properties"].items()}
        # Models send null for what they leave out, and a bare value or a string of JSON for a list.
        given = {
            name: _as_list(value) if kinds.get(name) == "array" else value
            for name, value in arguments.items()
            if value is not None
        }
        try:
            return _arguments_of(self.function).model_validate(given)
        except ValidationError as error:
            raise InvalidError(
                f"{describe_invalid(error)}. Call {self.name} again; it takes {', '.join(kinds)}."
            ) from None


def tool(*, read_only: bool = False, destructive: bool = False) -> Callable[[Callable[..., str]], Tool]:
    return lambda function: Tool(function, read_only, destructive)


@cache
def _arguments_of(function: Callable[..., str]) -> type[BaseModel]:
    hints = get_type_hints(function, include_extras=True)
    _context, *given = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {
        each.name: (hints[each.name], ... if each.default is each.empty else each.default) for each in given
    }
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
    return create_model(function.__name__, __config__=config, **fields)


@cache
def _schema_of(function: Callable[..., str]) -> dict[str, Any]:
    schema = _arguments_of(function).model_json_schema()
    return _plain(schema, schema.get("$defs", {}))


def _as_object(arguments: object) -> dict[str, Any]:
    try:
        if isinstance(arguments, str):
            arguments = json.loads(arguments.strip() or "{}")
        found = json.loads(well_formed(json.dumps(arguments or {}, ensure_ascii=False)))
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise InvalidError("The arguments must be one complete JSON object. Call the tool again.")
    return found


def _as_list(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return [value]
    return value if isinstance(value, list) else [value]


def _plain(schema: dict[str, Any], definitions: Mapping[str, Any]) -> dict[str, Any]:
    """With no references, titles, defaults or nulls: Gemini and local servers' grammars refuse some."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]] | schema
    if "anyOf" in schema:
        schema = (
            _plain(next(each for each in schema["anyOf"] if each.get("type") != "null"), definitions) | schema
        )
    plain: dict[str, Any] = {
        name: schema[name] for name in ("type", "description", "enum", "required") if name in schema
    }
    if "items" in schema:
        plain["items"] = _plain(schema["items"], definitions)
    if "properties" in schema:
        plain["properties"] = {name: _plain(each, definitions) for name, each in schema["properties"].items()}
    return plain
