"""A client's cache marks. One that lies behind this turn's lore could never be hit again."""

from typing import Any

from lorestone.proxy.dialects import Body, blocks_of

_MARK = "cache_control"
_UNMARKABLE = ("thinking", "redacted_thinking")


def move_marks_ahead(body: Body, lore: int) -> None:
    """Turn the marks from message `lore` on into one just ahead of it, so there are never more than before.

    The body and its list of messages must be the caller's own copies. No message is changed in place.
    """
    messages = body["messages"]
    target = next((number for number in reversed(range(lore)) if _last_markable(messages[number]) >= 0), None)
    if target is None:
        return
    marks = []
    for number in range(lore, len(messages)):
        content = messages[number].get("content")
        if isinstance(content, list) and (found := [block[_MARK] for block in content if _is_marked(block)]):
            marks += found
            messages[number] = messages[number] | {"content": [_unmarked(block) for block in content]}
    # A mark on the request itself stands for one on its last block.
    if body.get(_MARK):
        marks.append(body.pop(_MARK))
    if marks:
        blocks, place = blocks_of(messages[target]), _last_markable(messages[target])
        # The first has the longest life, since providers demand that order.
        blocks[place] = blocks[place] | {_MARK: blocks[place].get(_MARK) or marks[0]}
        messages[target] = messages[target] | {"content": blocks}


def _is_marked(block: object) -> bool:
    return isinstance(block, dict) and bool(block.get(_MARK))


def _unmarked(block: Any) -> Any:
    return {name: value for name, value in block.items() if name != _MARK} if _is_marked(block) else block


def _last_markable(message: Body) -> int:
    """-1 if there is none. A system message among the story is a note, which will have moved by next turn."""
    blocks = blocks_of(message) if message.get("role") in ("user", "assistant") else []
    markable = (
        place
        for place, block in enumerate(blocks)
        if block.get("type") not in _UNMARKABLE and block.get("text") != ""
    )
    return max(markable, default=-1)
