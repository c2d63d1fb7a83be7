"""What Lorestone adds never fails a request that would have worked: on a refusal, it adds less."""

import re
from collections.abc import Iterator
from dataclasses import replace

from cachetools import TTLCache

from lorestone.proxy.briefing import Briefing, Caution
from lorestone.proxy.replies import Answer, complaint_in, overflow_of

# Of the prompt that was refused, where the provider gives no size to go by.
_SHRINKING = (0.8, 0.65, 0.5)
# A chat template that raises does so as a fault of the server's.
_OF_THE_PROMPT = re.compile(r"template|jinja|\brole|system message|moderat|content.?(?:filter|polic)", re.I)
# One refusal may be of one entry, which the next scene won't call for.
_REFUSALS, _PAUSE_SECONDS = 2, 600


def next_tries(briefing: Briefing, answer: Answer) -> Iterator[tuple[Caution, str]]:
    """The ways to send it again, the least change first, each with what the user is told."""
    room, caution = briefing.room, briefing.caution
    if room is None:
        return
    if overflow := overflow_of(answer.status, answer.start):
        sample = room.sample(briefing.cut, briefing.lore_tokens)
        room.limits.refused(sample, overflow)
        caution, told = (
            replace(caution, cuts=True),
            "The prompt was too long for the model, so it was sent again",
        )
        if (overflow.context or overflow.prompt) and not (caution.refitted or caution.guess):
            yield replace(caution, refitted=True), f"{told} to fit."
        if caution.guesses < len(_SHRINKING):
            guess = max(int(sample.tokens * _SHRINKING[caution.guesses]), 1)
            yield replace(caution, guess=guess, guesses=caution.guesses + 1), f"{told}, shorter."
        yield replace(caution, lore=False), f"{told} without lore."
    elif _may_be_for_us(answer):
        told = "The provider refused the request, so it was sent again"
        yield replace(caution, joined=True), f"{told} with the lore inside the client's own messages."
        yield replace(caution, lore=False), f"{told} without lore."
        yield replace(caution, lore=False, cuts=False), f"{told} as the client made it."


def _may_be_for_us(answer: Answer) -> bool:
    if answer.status in (400, 413, 422, 451):
        return True
    complaint = complaint_in(answer.status, answer.start)
    return answer.status in (200, 403, 500) and _OF_THE_PROMPT.search(complaint) is not None


class Refusals:
    """How often in a row each campaign's model has taken a request only without its lore."""

    def __init__(self) -> None:
        self._counts: TTLCache[object, int] = TTLCache(256, _PAUSE_SECONDS)

    def pausing(self) -> frozenset[object]:
        return frozenset(key for key, count in self._counts.items() if count >= _REFUSALS)

    def note(self, first: Briefing, last: Briefing) -> None:
        """Remember what it took for the provider to answer."""
        if last.room is None or not first.caution.lore:
            return
        key, limits, caution = (last.campaign_id, last.room.limits), last.room.limits, last.caution
        if caution.guess:
            limits.learn_context(*last.room.in_effect)
        elif not (caution.lore or caution.refitted):
            self._counts[key] = self._counts.get(key, 0) + 1
        else:
            self._counts.pop(key, None)
        if caution.lore and caution.joined and not first.caution.joined:
            limits.learn(wants_lore_joined=True)
