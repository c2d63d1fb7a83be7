"""A text completion's prompt as messages, and back again. No I/O.

Each message keeps the markup that stood around it, so a prompt that nothing was done to closes to the very
same string. The prompt's end, which the model writes on from, is kept apart and never changes.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from lorestone.chats.story import BREAK, MAIN_PROMPT, START
from lorestone.core.chat import INSTRUCTION, Hints
from lorestone.core.entry import Role
from lorestone.core.text import well_formed
from lorestone.proxy.dialects import Body

# Of an opened body and of its messages. It is free, since the hints have been taken out.
OURS = "lorestone"

_NAME = r"[^\W\d_][\w.'’&-]{0,29}(?: [\w.'’&-]{1,20}){0,3}"
_LABEL = re.compile(rf"({_NAME}):(?: |\Z)")
_LINE_LABEL = re.compile(rf"^({_NAME}):(?: |$)", re.MULTILINE)
_CHAT_START = re.compile(rf"(?:\A|\n)(?:\*\*\*|<START>|{START.pattern})\Z")
# What SillyTavern puts between the card and the story where a template has no system role.
_FILLERS = ("Understood.", "Let's get started. Please respond based on the information")
# In characters: how much of an unknown layout's end is its scene, and the shortest reply that is known again.
_TAIL, _SHORTEST_REPLY = 400, 12
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "INST", "Instruction"), "user"),
    **dict.fromkeys(("assistant", "model", "Response"), "assistant"),
}


class Template(NamedTuple):
    # A mark that opens a turn has the group `role`. Any other closes one.
    marks: re.Pattern[str]
    # Whose words stand between a closing mark and the next mark.
    unmarked: Role = "system"


def _template(marks: str, unmarked: Role = "system") -> Template:
    return Template(re.compile(marks, re.MULTILINE), unmarked)


TEMPLATES = {
    "ChatML": _template(r"<\|im_start\|>(?P<role>system|user|assistant)\b|<\|im_end\|>"),
    "Llama 3": _template(
        r"<\|start_header_id\|>(?P<role>system|user|assistant)<\|end_header_id\|>|<\|(?:eot_id|begin_of_text)\|>"
    ),
    "Mistral": _template(r"\[(?P<role>INST|SYSTEM_PROMPT)\]|\[/(?:INST|SYSTEM_PROMPT)\]|</?s>", "assistant"),
    "Gemma": _template(r"<start_of_turn>(?P<role>system|user|model)\b|<(?:end_of_turn|bos)>"),
    "Alpaca": _template(r"^### (?P<role>Instruction|Input|Response)[^\n:]{0,80}:"),
}


@dataclass(frozen=True, slots=True)
class Markup:
    before: str = ""
    # As in `Ren: `.
    label: str = ""
    after: str = ""
    # Its words are in the prompt's end, and it is a message only to be read.
    is_ending: bool = False


@dataclass(frozen=True, slots=True)
class Layout:
    # Empty where it is unknown.
    name: str
    ending: str = ""
    # What the ending says of the request.
    hints: Hints = field(default_factory=Hints)
    # Where the layout is unknown: the lore that goes ahead of the tail.
    lore: str = ""


@dataclass(slots=True)
class _Turn:
    role: Role
    before: str
    text: str
    after: str = ""
    label: str = ""

    @property
    def whole(self) -> str:
        return self.before + self.label + self.text + self.after

    @property
    def name(self) -> str:
        return self.label.rstrip(": ")

    def take_label(self) -> None:
        if found := _LABEL.match(self.text):
            self.label, self.text = found[0], self.text[found.end() :]

    def message(self, *, is_ending: bool = False) -> Body:
        markup = Markup(self.before, self.label, self.after, is_ending)
        return {"role": self.role, "content": self.text, "name": self.name, OURS: markup}


def opened(body: Body, hints: Hints, replies: Callable[[], Iterable[str]]) -> Body:
    """A copy with `messages` for its `prompt`. An unknown layout is told apart by the latest `replies`."""
    prompt = body["prompt"]
    name, turns = _by_template(prompt) or _by_names(prompt, _stop_names(body), hints) or ("", [])
    if not turns:
        turns = _by_replies(prompt, replies())
        return body | {"messages": [each.message() for each in turns], OURS: Layout(name)}
    *turns, last = turns
    _mark_the_head(turns, replies)
    messages = [each.message() for each in turns]
    if last.role == "user":
        told = Hints(type="impersonate", user=last.name)
    else:
        told = Hints(character=last.name, user=next((t.name for t in turns[::-1] if t.role == "user"), ""))
        messages += [last.message(is_ending=True)] if last.text else []
    return body | {"messages": messages, OURS: Layout(name, last.whole, told)}


def closed(body: Body) -> Body:
    """As it is sent. A chat's body is that already."""
    if (layout := layout_of(body)) is None:
        return body
    prompt = "".join(map(_written, body["messages"])) + layout.ending
    if layout.lore:
        start = _tail_start(prompt)
        prompt = prompt[:start] + layout.lore + BREAK + prompt[start:]
    return {name: value for name, value in body.items() if name not in ("messages", OURS)} | {
        "prompt": prompt
    }


def layout_of(body: Body) -> Layout | None:
    layout = body.get(OURS)
    return layout if isinstance(layout, Layout) else None


def markup_of(message: Body) -> Markup | None:
    markup = message.get(OURS)
    return markup if isinstance(markup, Markup) else None


def ends_in_words(body: Body) -> bool:
    """Whether the model is to go on with a reply, and not to start one."""
    layout, last = body[OURS], body["messages"][-1] if body["messages"] else {}
    return bool(
        (markup_of(last) or Markup()).is_ending or (not layout.name and last.get("role") == "assistant")
    )


def defused(text: str, layout: Layout) -> str:
    """Lore stays text: a template's mark in it would start a turn."""
    template = TEMPLATES.get(layout.name)
    return template.marks.sub(lambda mark: f"{mark[0][0]} {mark[0][1:]}", text) if template else text


def ahead_of_label(message: Body, text: str) -> Body | None:
    """The message with a text that isn't its speaker's words. `None` if it has no label."""
    markup = markup_of(message)
    if not (markup and markup.label):
        return None
    return message | {OURS: replace(markup, before=markup.before + text + BREAK)}


def _written(message: Body) -> str:
    markup = markup_of(message) or Markup(after="\n")
    return "" if markup.is_ending else f"{markup.before}{markup.label}{message['content']}{markup.after}"


def _add(turns: list[_Turn], role: Role, before: str, text: str, after: str = "") -> None:
    words = text.strip()
    start = len(text) - len(text.lstrip())
    turns.append(_Turn(role, before + text[:start], words, text[start + len(words) :] + after))


def _by_template(prompt: str) -> tuple[str, list[_Turn]] | None:
    """The last turn is the prompt's end."""
    marks = {name: list(template.marks.finditer(prompt)) for name, template in TEMPLATES.items()}
    name = max(marks, key=lambda each: sum(bool(mark["role"]) for mark in marks[each]))
    if not any(mark["role"] for mark in marks[name]):
        return None
    turns: list[_Turn] = []
    role: Role = "system"
    before, position = "", 0
    for mark in marks[name]:
        text, closing = prompt[position : mark.start()], "" if mark["role"] else mark[0]
        if text.strip():
            _add(turns, role, before, text, closing)
            before = ""
        elif turns and not before:
            turns[-1].after += text + closing
        else:
            before += text + closing
        role = _ROLES.get(mark["role"], "system") if mark["role"] else TEMPLATES[name].unmarked
        before, position = before + mark[0] * (not closing), mark.end()
    if role == "system":
        return None
    _add(turns, role, before, prompt[position:])
    _take_labels(turns)
    return name, turns


def _take_labels(turns: Sequence[_Turn]) -> None:
    """A client that names its speakers names the next one too."""
    labels = [found and found[1] for found in (_LABEL.match(turn.text) for turn in turns)]
    if labels[-1] and (turns[-1].text == f"{labels[-1]}:" or labels[-1] in labels[:-1]):
        for turn in turns:
            if turn.role != "system":
                turn.take_label()


def _stop_names(body: Body) -> list[str]:
    """A client has the model stop before it speaks for anyone else. SillyTavern lists the user first."""
    options = body.get("options")
    stops = (options if isinstance(options, dict) else body).get("stop") or body.get("stop_sequence")
    found = (_LABEL.fullmatch(str(each).strip()) for each in (stops if isinstance(stops, list) else [stops]))
    return [each[1] for each in found if each]


def _by_names(prompt: str, stops: Sequence[str], hints: Hints) -> tuple[str, list[_Turn]] | None:
    """Lines that start `Name: `. A card has such lines too, so only the speakers' count."""
    labels = list(_LINE_LABEL.finditer(prompt))
    if not labels:
        return None
    names, main = [each[1] for each in labels], MAIN_PROMPT.search(prompt)
    known = [hints.user, main["user"] if main else "", *stops]
    if names[-1] in stops and not prompt[labels[-1].end() :].strip():
        known.insert(0, names[-1])
    user = next(filter(None, known), "") or next((each for each in names[::-1] if each != names[-1]), "")
    speakers = {user, hints.character, main["character"] if main else "", *stops}
    if not prompt[labels[-1].end() :].strip() or (names.count(names[-1]) > 1 and len(speakers) <= 2):
        speakers.add(names[-1])
    spoken = [each for each in labels if each[1] in speakers]
    if len({each[1] for each in spoken}) < 2 and not (spoken and prompt.rstrip().endswith(":")):
        return None
    turns: list[_Turn] = []
    _add(turns, "system", "", prompt[: spoken[0].start()])
    for label, stop in zip(spoken, [*(each.start() for each in spoken[1:]), len(prompt)], strict=True):
        _add_lines(turns, "user" if label[1] == user else "assistant", prompt[label.start() : stop])
    if turns[-1].role == "system":
        # A question about the story, which no speaker is to answer.
        turns.append(_Turn("assistant", "", "", turns[-1].after))
        turns[-2].after = ""
    elif turns[-1].role == "user" and turns[-1].text:
        turns.append(_Turn("assistant", "", ""))
    return "names", [each for each in turns[:-1] if each.whole] + turns[-1:]


def _add_lines(turns: list[_Turn], role: Role, text: str) -> None:
    """A note stands on a line of its own after a message, with no name."""
    said, _, note = text.rstrip().rpartition("\n")
    is_note = said and not said.endswith("\n") and (re.fullmatch(r"\[.*\]", note) or INSTRUCTION.search(note))
    end = len(said) + 1 if is_note else len(text)
    _add(turns, role, "", text[:end])
    turns[-1].take_label()
    if is_note:
        _add(turns, "system", "", text[end:])


def _mark_the_head(turns: list[_Turn], replies: Callable[[], Iterable[str]]) -> None:
    """The card and the examples may be set as turns of the story."""
    marked = [number for number, turn in enumerate(turns, 1) if _CHAT_START.search(turn.text[-200:])]
    # A reply may end in a break of scene that looks the same.
    written = {each.strip() for each in replies()} if marked and marked[-1] > 1 else set()
    end = max((number for number in marked if turns[number - 1].text not in written), default=0)
    # With no system role, the card is the first thing that the user says.
    if len(turns) > 1 and turns[0].role == "user" and not turns[0].label:
        end = max(end, 1)
    end = end or sum(turn.role == "system" for turn in turns[:1])
    while end and end < len(turns) and turns[end].text.startswith(_FILLERS) and len(turns[end].text) < 120:
        end += 1
    for turn in turns[:end]:
        turn.role, turn.text, turn.label = "system", turn.label + turn.text, ""
    # Constants follow the card, ahead of the line that starts the examples or the chat.
    if end and (line := _CHAT_START.search(turns[0].text)) and line.start():
        card = turns[0]
        turns[:1] = [
            _Turn("system", card.before, card.text[: line.start()], "\n"),
            _Turn("system", "", line[0][1:], card.after),
        ]


def _by_replies(prompt: str, replies: Iterable[str]) -> list[_Turn]:
    """What the model wrote is known, and what stands between its replies is taken for the user's."""
    spans = list(_spans(prompt, replies))
    start = _tail_start(prompt[: spans[0][0]] if spans else prompt)
    edges = [0, start, *(edge for span in spans for edge in span), len(prompt)]
    turns: list[_Turn] = []
    for number, (first, stop) in enumerate(pairwise(edges)):
        role: Role = "system" if not number else "user" if number % 2 else "assistant"
        text = prompt[first:stop]
        if turns and not text.strip():
            turns[-1].after += text
        elif turns and turns[-1].role == role:
            last = turns.pop()
            _add(turns, role, last.before, last.text + last.after + text)
        elif text:
            _add(turns, role, "", text)
    return turns


def _spans(prompt: str, replies: Iterable[str]) -> Iterator[tuple[int, int]]:
    """A client may have trimmed a reply's end."""
    found, plain = [], well_formed(prompt)
    for reply in {each.strip() for each in replies}:
        most_of_it = reply[: max(len(reply) * 3 // 5, _SHORTEST_REPLY)]
        start = plain.find(most_of_it) if len(reply) >= _SHORTEST_REPLY else -1
        while start >= 0:
            found.append((start, start + Prefix.similarity(reply, plain[start : start + len(reply)])))
            start = plain.find(most_of_it, found[-1][1])
    reached = 0
    for start, stop in sorted(found, key=lambda span: (span[0], -span[1])):
        if start >= reached:
            yield start, (reached := stop)


def _tail_start(prompt: str) -> int:
    """After the last paragraph break that leaves a scene behind it; in a short prompt, after the first."""
    text = prompt.rstrip()
    for gap in (BREAK, "\n"):
        before = text.rfind(gap, 0, max(len(text) - _TAIL, 0))
        if (start := before if before >= 0 else text.find(gap)) >= 0:
            return start + len(gap)
    return 0
