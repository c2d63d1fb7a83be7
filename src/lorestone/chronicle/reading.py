"""The one question about a stretch, and the model's answer as it gave it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lorestone.authoring import story_lines
from lorestone.authoring.passes import line_in, names_in, objects_in, text_in
from lorestone.authoring.story_lines import StoryLine
from lorestone.core.connection import Prompt
from lorestone.core.entry import Entry
from lorestone.core.tokens import estimate_tokens
from lorestone.core.tracker import full_text
from lorestone.llm import prompts
from lorestone.llm.answers import read_json

# Of another story. A weak model would hand back blanks or placeholders as they are.
_QUOTE = "By the fire, Mara swears to repay Tobin."
_RECAP = "Mara lost her mule in the pass. Tobin lent her ten coins, and she swore to repay him."
_FACT: dict[str, object] = {"quote": _QUOTE, "name": "Mara", "fact": "Mara swore to repay Tobin."}
_SCENE = {"place": "a hut in the pass", "time": "night", "present": ["Mara", "Tobin"]}
_FIELD = {"quote": _QUOTE, "tracker": "Debts", "field": "owed to", "action": "add", "value": "Tobin"}
# In characters.
LONGEST_FACT = 200
_LENGTHS = {"quote": (12, 240), "fact": (12, LONGEST_FACT), "name": (2, 40)}
_OF_KNOWN_FACTS = " If it makes a known fact untrue, give that one's number as `replaces`, else 0."
_OF_TRACKERS = (
    "\nFor each field of a tracker that this part changes, give a `quote` and the new `value`. "
    "For a list, give one item, and the `action` add or remove."
)


class Claim(NamedTuple):
    """A fact as a model gave it."""

    about: str
    text: str
    quote: str
    # The number of a known fact, from 1.
    replaces: int = 0


class FieldClaim(NamedTuple):
    tracker: str
    field: str
    action: str
    value: str
    quote: str


class Reading(NamedTuple):
    recap: str
    title: str = ""
    facts: Sequence[Claim] = ()
    scene: Mapping[str, list[str]] = {}
    fields: Sequence[FieldClaim] = ()


def question(
    run: Sequence[StoryLine], known: Sequence[str], trackers: Sequence[Entry], guidance: str
) -> Prompt:
    """It holds the story and memory's own notes, and no lore, so there is no secret to let out."""
    story = story_lines.transcript(run)
    tokens = estimate_tokens(story)
    words, most = min(50 + tokens // 60, 130), min(3 + tokens // 1000, 8)
    fact = _FACT | ({"replaces": 0} if known else {})
    shape = {"recap": _RECAP, "title": "A loan", "facts": [fact], "scene": _SCENE}
    shape |= {"trackers": [_FIELD]} if trackers else {}
    parts = {
        "Known facts": "\n".join(f"{number}. {each}" for number, each in enumerate(known, 1)),
        "Trackers": "\n\n".join(f"{each.label}\n{full_text(each)}" for each in trackers),
        "The story": story,
        # Last, or a small model has forgotten it by the end of the story.
        "Your task": "Give the JSON for this story: its recap from start to end, its facts and its scene.",
    }
    notes = _OF_KNOWN_FACTS * bool(known) + _OF_TRACKERS * bool(trackers)
    fields = {"words": words, "most": most, "notes": notes, "form": json.dumps(shape)}
    return Prompt(
        instructions=prompts.instructions("memory", guidance, fields),
        question="\n\n".join(f"{heading}:\n{text}" for heading, text in parts.items() if text),
        form=form_of(shape, most, words),
    )


def form_of(shape: object, most: int, words: int, name: str = "") -> dict[str, Any]:
    """The schema of such an example. Its bounds stop a small model that would go round in circles."""
    if isinstance(shape, dict):
        properties = {name: form_of(each, most, words, name) for name, each in shape.items()}
        return {
            "type": "object",
            "properties": properties,
            "required": list(shape),
            "additionalProperties": False,
        }
    if isinstance(shape, list):
        return {"type": "array", "items": form_of(shape[0], most, words, name), "maxItems": most}
    if isinstance(shape, int):
        return {"type": "integer"}
    least, longest = (_LENGTHS | {"recap": (20, 8 * words)}).get(name, (0, 60))
    return {"type": "string", "minLength": least, "maxLength": longest}


def read(text: str) -> Reading | None:
    # Small models give a recap bare.
    answer = read_json(text, ["recap"]) if "{" in text else {"recap": text}
    if not isinstance(answer, dict):
        return None
    scene = next(iter(objects_in(answer.get("scene")) or ()), {})
    where = {name: [line_in(scene.get(name), 60)] for name in ("place", "time")}
    return Reading(
        text_in(answer.get("recap")),
        line_in(answer.get("title"), 80),
        list(map(_claim, objects_in(answer.get("facts")) or ())),
        where | {"present": names_in(scene.get("present"))},
        list(map(_field_claim, objects_in(answer.get("trackers")) or ())),
    )


def _claim(given: Mapping[str, Any]) -> Claim:
    fact, quote = (line_in(given.get(name), 400) for name in ("fact", "quote"))
    number = str(given.get("replaces"))
    return Claim(
        line_in(given.get("name"), 60),
        fact,
        quote,
        int(number) if number.isdecimal() and len(number) < 4 else 0,
    )


def _field_claim(given: Mapping[str, Any]) -> FieldClaim:
    value = given.get("value")
    given = {**given, "value": str(value) if isinstance(value, int | float) else ", ".join(names_in(value))}
    return FieldClaim(*(line_in(given.get(name), 400) for name in FieldClaim._fields))
