"""Putting lore into a request, at the nearest place to each position, with cache marks kept."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from lorestone.chats import story
from lorestone.chats.story import BREAK, SYSTEM_FIELD, Piece, Spot, Story
from lorestone.core.chat import NOTE
from lorestone.core.entry import Role
from lorestone.core.results import Block
from lorestone.proxy import templates
from lorestone.proxy.dialects import Body, Dialect, blocks_of

_MARK = "cache_control"
_UNMARKABLE = ("thinking", "redacted_thinking")

# Where SillyTavern keeps the author's note unless told otherwise.
_NOTE_DEPTH = 4
_IN_ORDER = ("system", "before_card", "after_card", "before_examples", "after_examples", "before_note")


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


class _Site(NamedTuple):
    spot: Spot
    # Text joins what is there, ahead of it or behind it; a role makes a message of its own.
    how: Literal["ahead", "behind"] | Role


def place_lore(
    dialect: Dialect, body: Body, story: Story, blocks: Sequence[Block], card: str = "", joined: bool = False
) -> Body:
    """A copy of the body with the lore in it. `card` is the start of the character's card, if known.

    `joined` adds no message, whatever the positions ask for: every chat template takes that.
    """
    if layout := templates.layout_of(body):
        blocks = [replace(each, text=templates.defused(each.text, layout)) for each in blocks]
        if not layout.name:
            lore = "\n".join(each.text for each in blocks if each.text)
            return body | {templates.OURS: replace(layout, lore=lore)}
    finder = _Finder(dialect, body, story, card, joined or bool(layout))
    sites: dict[_Site, list[str]] = {}
    changing = []
    for block in sorted(blocks, key=lambda each: (*_IN_ORDER, each.position).index(each.position)):
        if block.text:
            site = finder.site_of(block)
            sites.setdefault(site, []).append(block.text)
            changing += [site.spot.message] if block.position != "system" else []
    placed = body | {"messages": list(body["messages"])}
    # From the end, so that each spot still means what it did.
    for site in sorted(sites, key=lambda each: (each.spot, each.how in ("ahead", "behind")), reverse=True):
        _insert(placed, site, "\n".join(sites[site]))
    # Lore in the system prompt spoils every mark, and there is nowhere ahead of it to move them to.
    if changing and min(changing) >= 0 and len(changing) == sum(b.position == "last_user" for b in blocks):
        move_marks_ahead(placed, min(changing))
    return placed


class _Finder:
    def __init__(self, dialect: Dialect, body: Body, story: Story, card: str, joined: bool) -> None:
        self._dialect = dialect
        self._messages: list[Body] = body["messages"]
        self._story = story
        self._card = card
        self._own_messages = not (joined or dialect.system_field or story.glued)

    def site_of(self, block: Block) -> _Site:
        match block.position:
            case "system":
                return self._system()
            case "before_card":
                return self._in_head(self._card) or self._system()
            case "after_card" | "before_examples":
                return self._in_head(story.EXAMPLES) or self._end_of_head()
            case "after_examples":
                return self._end_of_head()
            case "before_note" | "after_note":
                return self._by_note(block.position == "before_note")
            case "at_depth":
                return self._at_depth(block.depth, block.role)
        # A client fills its outlets before it sends, and leaves no sign of where they were.
        return self._last_user()

    def _system(self) -> _Site:
        head = self._story.head
        if self._dialect.system_field and not (head and head[0].spot.message == SYSTEM_FIELD):
            return _Site(Spot(SYSTEM_FIELD), "behind")
        if head and head[0].role != "assistant":
            return self._in_head(story.EXAMPLES, "[Start a new ", among=head[:1]) or _Site(
                head[0].end, "behind"
            )
        # Some templates know no system role, so a request that has none is given none.
        users = (n for n, message in enumerate(self._messages) if message.get("role") == "user")
        first = next(users, None)
        return _Site(Spot(0), "system") if first is None else _Site(Spot(first), "ahead")

    def _in_head(self, *wordings: str, among: Sequence[Piece] = ()) -> _Site | None:
        for wording in filter(None, wordings):
            for piece in among or self._story.head:
                if (offset := piece.text.find(wording)) >= 0:
                    return _Site(piece.spot_at(offset), "ahead")
        return None

    def _end_of_head(self) -> _Site:
        head = self._story.head
        return self._in_head("[Start a new ") or (_Site(head[-1].end, "behind") if head else self._system())

    def _by_note(self, ahead: bool) -> _Site:
        for piece in self._story.asides:
            if NOTE.match(piece.text):
                return _Site(piece.spot, "ahead") if ahead else _Site(piece.end, "behind")
        return self._at_depth(_NOTE_DEPTH, "system")

    def _at_depth(self, depth: int, role: Role) -> _Site:
        story = self._story
        if not story.sources:
            return self._last_user()
        following = max(len(story.sources) - depth, 0)
        if self._own_messages:
            number = (
                story.sources[following][0].spot.message if depth else story.sources[-1][-1].spot.message + 1
            )
            # A tool's result must follow its call.
            while number < len(self._messages) and self._messages[number].get("role") in ("tool", "function"):
                number += 1
            return _Site(Spot(number), role)
        if depth and story.messages[following].role == "user":
            return _Site(story.sources[following][0].spot, "ahead")
        earlier = (n for n in reversed(range(following)) if story.messages[n].role == "user")
        before = next(earlier, None)
        return self._end_of_head() if before is None else _Site(story.sources[before][-1].end, "behind")

    def _last_user(self) -> _Site:
        story = self._story
        for message, pieces in zip(reversed(story.messages), reversed(story.sources), strict=True):
            if message.role == "user":
                return _Site(pieces[0].spot, "ahead")
        closing = [piece for piece in story.asides if piece.role in ("user", "system")]
        return _Site(max(closing).spot, "ahead") if closing else self._end_of_head()


def _insert(body: Body, site: _Site, text: str) -> None:
    number = site.spot.message
    if site.how not in ("ahead", "behind"):
        body["messages"].insert(number, {"role": site.how, "content": text})
    elif number == SYSTEM_FIELD:
        body["system"] = _joined(body.get("system") or "", site, text)
    else:
        message = body["messages"][number]
        labelled = site == (Spot(number), "ahead") and templates.ahead_of_label(message, text)
        content = _joined(message.get("content") or "", site, text)
        body["messages"][number] = labelled or message | {"content": content}


def _joined(content: str | list[Any], site: _Site, text: str) -> str | list[Any]:
    _, place, offset = site.spot
    if isinstance(content, str):
        before, after = content[:offset], content[offset:]
        if site.how == "behind":
            return (before + BREAK if before else "") + text + after
        return before + text + (BREAK + after if after else "")
    blocks = list(content)
    if blocks[place].get("type") == "text" and (offset or site.how == "behind"):
        blocks[place] = blocks[place] | {"text": _joined(blocks[place]["text"], site, text)}
    else:
        # Servers that join blocks with nothing between would run the lore into the user's words.
        blocks.insert(place, {"type": "text", "text": text + BREAK})
    return blocks
