"""A scripted provider that also takes memory's notes. It proves the plumbing, and nothing of any model."""

import json
from collections import deque
from itertools import product

from tests.support.provider import Provider, Raw, as_json

_PLACES = ["mill", "quarry", "abbey", "harbour", "orchard", "foundry", "marsh", "tower", "cellar", "bridge"]
_THINGS = ["lantern", "saddle", "ledger", "goblet", "anchor", "banner", "kettle", "chisel", "mirror", "harp"]


def is_memorys(request):
    return request.path.endswith("completions") and "You keep the record of a long story" in request.text


def notes(recap, *facts, **more):
    """Each fact is a subject, a wording, a quote, and perhaps the number of the one that it replaces."""
    listed = [dict(zip(("name", "fact", "quote", "replaces"), each, strict=False)) for each in facts]
    return json.dumps({"recap": recap, "facts": listed} | more)


def long_tale(length):
    """Messages that alternate, the character's first. No two are alike."""
    scenes = list(product(_PLACES, _THINGS))
    return [
        "On day {}, we search the {} for the {}.".format(number, *scenes[number // 10 % len(scenes)])
        for number in range(length)
    ]


def chat_log(texts, character="Odile"):
    turns = (
        {"name": (character, "Ren")[n % 2], "is_user": bool(n % 2), "mes": text}
        for n, text in enumerate(texts)
    )
    head = {"user_name": "Ren", "character_name": character, "chat_metadata": {}}
    return "\n".join(map(json.dumps, (head, *turns)))


class NotingProvider(Provider):
    """Memory is answered from `notes`, and then with the first sentence of each fifth of what it is given."""

    def __init__(self):
        super().__init__()
        self.notes, self.asked = deque(), []

    def answer(self, request):
        if not is_memorys(request):
            return super().answer(request)
        self.asked.append(request)
        given = request.body["messages"][-1]["content"].rpartition("The story:\n")[2]
        given = given.partition("\n\nYour task:")[0].split("\n\n")
        openings = (
            each.rpartition(": ")[2].removeprefix("We searched. ").partition(". ")[0].rstrip(".")
            for each in given[:: len(given) // 5 + 1]
        )
        text = self.notes.popleft() if self.notes else notes("We searched. " + ". ".join(openings) + ".")
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        return text if isinstance(text, Raw) else as_json({"choices": [choice]})
