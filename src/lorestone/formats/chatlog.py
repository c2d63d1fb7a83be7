"""Chat logs: SillyTavern's JSON lines, and lists of role and content messages."""

import os
from itertools import islice
from typing import Any

from lorestone.core.chat import Message, narrated, without_thoughts
from lorestone.core.entry import Role
from lorestone.core.errors import FormatError
from lorestone.formats import limits
from lorestone.formats.decoding import NotJsonError, parse_json
from lorestone.formats.document import ChatLog, Document, LoggedTurn
from lorestone.formats.source import Source, as_object
from lorestone.formats.values import flag, number, text, text_or_blank

_ROLES: dict[str, Role] = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "model": "assistant",
    "system": "system",
    "developer": "system",
}
_HEADER = {"chat_metadata", "user_name", "character_name"}


def read_messages(path: str | os.PathLike[str]) -> list[Message]:
    """A log's story along its chosen swipes, oldest first. Lines hidden from the model are left out."""
    source = Source.open(path)
    if not detect(source) and source.json != []:
        raise FormatError(
            f"{source.name} is not a chat. Give a SillyTavern log (.jsonl), or a JSON list of messages "
            "that each have a role and content."
        )
    turns, damaged = _turns(source)
    if damaged:
        raise FormatError(f"{source.name}: {damaged[0]}. Correct or remove that line.")
    return [turn.message for turn in turns]


def detect(source: Source) -> bool:
    first = [as_object(record) for _, record in _records(source, most=3)]
    return any(_is_message(record) or len(_HEADER & set(record)) > 1 for record in first)


def read(source: Source) -> Document:
    turns, damaged = _turns(source)
    native = any("role" not in as_object(record) for _, record in _records(source, most=1))
    warnings = [f"{problem}, and was skipped." for problem in damaged]
    return Document(
        "sillytavern-chat" if native else "chat", chat=ChatLog(source.stem, turns), warnings=warnings
    )


def _is_message(record: dict[str, Any]) -> bool:
    # An entry of a lorebook can have a role and content too.
    return "mes" in record or ("role" in record and "content" in record and not {"key", "keys"} & set(record))


def _records(source: Source, most: int | None = None) -> list[tuple[str, Any]]:
    """Each with where it is. A line that isn't JSON is `None`."""
    whole = source.fields.get("messages", source.json)
    if whole is not None:
        listed = whole if isinstance(whole, list) else [whole]
        limits.check_count(source.name, len(listed), "entries or messages")
        return [(f"message {place}", record) for place, record in enumerate(listed[:most], 1)]
    # Not `splitlines`: JSON leaves U+2028 unescaped in a string.
    lines = source.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    every = ((place, line) for place, line in enumerate(lines, 1) if _is_filled(line))
    filled = list(islice(every, most or limits.MAX_ENTRIES + 1))
    if not filled or not filled[0][1].lstrip().startswith("{"):
        return []
    limits.check_count(source.name, len(filled), "messages")
    limits.check_separators(source.name, source.text, ",[{")
    return [(f"line {place}", _parsed(source.name, line)) for place, line in filled]


def _is_filled(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(("#", "//"))


def _parsed(name: str, line: str) -> Any:
    try:
        return parse_json(name, line.rstrip().removesuffix(","))
    except NotJsonError:
        return None


def _turns(source: Source) -> tuple[list[LoggedTurn], list[str]]:
    turns, damaged, is_native = [], [], False
    for where, record in _records(source):
        try:
            if not isinstance(record, dict):
                raise ValueError("a JSON object")
            is_native = "mes" in record
            if turn := _logged(record) if is_native else _relayed(record):
                role, content, name = turn.message
                swipes = [words for swipe in turn[1] if (words := without_thoughts(swipe, role))]
                turns.append(LoggedTurn(Message(role, without_thoughts(content, role), name), swipes))
        except ValueError as error:
            damaged.append(f"{where} is damaged (expected {error})")
    # SillyTavern's logs say which lines are a narrator's, and hold no prompt.
    return turns if is_native else [turns[n] for n in narrated([turn.message for turn in turns])], damaged


def _logged(record: dict[str, Any]) -> LoggedTurn | None:
    extra = as_object(record.get("extra"))
    if flag(record.get("is_system") or False) or extra.get("tool_invocations") or extra.get("isSmallSys"):
        return None
    role: Role = "user" if flag(record.get("is_user") or False) else "assistant"
    swipes = [_text_of(swipe) for swipe in record["swipes"]] if isinstance(record.get("swipes"), list) else []
    chosen = int(number(record.get("swipe_id") or 0))
    # An edit changes `mes` first, so it is the truer of the two.
    content = _text_of(record["mes"]) or (swipes[chosen] if 0 <= chosen < len(swipes) else "")
    others = [swipe for place, swipe in enumerate(swipes) if place != chosen and swipe]
    name = text_or_blank(record.get("name"))
    return LoggedTurn(Message("system" if extra.get("type") == "narrator" else role, content, name), others)


def _relayed(record: dict[str, Any]) -> LoggedTurn | None:
    role = _ROLES.get(text_or_blank(record.get("role")).lower())
    content = _text_of(record.get("content")) if role else ""
    return (
        LoggedTurn(Message(role, content, text_or_blank(record.get("name"))), [])
        if role and content
        else None
    )


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text_of, content)))
    if isinstance(content, dict):
        # Chub's logs, and the parts of a request's message.
        return _text_of(content.get("message", content.get("text")))
    return "" if content is None else text(content)
