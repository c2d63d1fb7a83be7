"""Many streamed chats at once, in several campaigns, with swipes and with a writer that writes memories.

python -m benchmarks.reliability.load [--chats 100] [--seconds 300] [--database sqlite]

The writer is scripted, so this proves the server and says nothing of any model.
"""

import argparse
import asyncio
import json
import random
import re
import sys
import time
from collections import Counter
from statistics import median

import httpx

import lorestone
from benchmarks.markdown import machine, print_header, print_row
from benchmarks.reliability.places import add_database_option, places
from benchmarks.reliability.serving import served
from benchmarks.speed import world
from tests.support.playing import call, calling, results_in, tools_in
from tests.support.provider import Provider, Raw

_CAMPAIGNS, _ENTRIES, _WINDOW, _TRACES = 5, 100, 40, 100
_WRITING, _SWIPING = 0.05, 0.1
# Memory is flat if the last two fifths of the run add less than this.
_MOST_GROWTH = 1.1
_MARK = re.compile(r"\b(lore|chat)-of-(\d+)")


class Writer(Provider):
    """Takes a second or two over each reply, and checks whose lore it was sent."""

    def __init__(self, pace):
        super().__init__()
        self._server.socket.listen(1024)
        self.counts, self._pace, self._dice = Counter(), pace, random.Random(0)

    def answer(self, request):
        marks = set(_MARK.findall(request.text))
        [own] = (number for kind, number in marks if kind == "chat")
        self.counts["prompts with another campaign's lore"] += any(number != own for _, number in marks)
        self.counts["prompts with no lore"] += ("lore", own) not in marks
        results = results_in(request.body)
        for failure in (each for each in results if each.startswith("Error")):
            _count_error(self.counts, f"A tool answered: {failure}")
        if tools_in(request.body) and not results and self._dice.random() < _WRITING:
            self.counts["memories written"] += 1
            fact = f"{world.prose(self._dice, 30, ['Ren'])} lore-of-{own}"
            script = calling(call("record_lore", title=fact[:30], content=fact))
        else:
            script = calling(text=world.prose(self._dice, 60, ["Ren"]))
        return Raw(self._paced(script(request.body, False).chunks))

    def _paced(self, chunks):
        for chunk in chunks:
            time.sleep(self._pace / 25)
            yield chunk


def _count_error(counts, cause):
    counts["errors"] += 1
    print(cause, file=sys.stderr)


def build(location, embedder):
    dice = random.Random(0)
    with lorestone.open(location) as codex:
        codex.configure({"embedder.model": embedder, "tools.enabled": True, "proxy.traces": _TRACES})
        for number in range(_CAMPAIGNS):
            campaign = codex.campaign(f"world-{number}", create=True)
            for name in (world.names_of(each)[0] for each in range(_ENTRIES)):
                campaign.record(name, f"{world.prose(dice, 60, [name])} lore-of-{number}", keys=[name])


async def play(client, number, until, pace, counts, waits):
    dice, campaign, history = random.Random(number), number % _CAMPAIGNS, []
    while True:
        await asyncio.sleep(dice.uniform(0, 2 * pace))
        if time.monotonic() > until:
            return
        if history and dice.random() < _SWIPING:
            history.pop()
        else:
            name = world.names_of(dice.randrange(_ENTRIES))[0]
            history.append({"role": "user", "content": f"{world.prose(dice, 25, [name])} {name}!"})
        system = {"role": "system", "content": f"Narrate chat-of-{campaign}."}
        body = {"stream": True, "messages": [system, *history[1 - _WINDOW :]], "lorestone": {"chat": number}}
        text, ended, started = "", False, time.monotonic()
        try:
            async with client.stream("POST", f"/c/world-{campaign}/v1/chat/completions", json=body) as answer:
                waits.append(time.monotonic() - started)
                async for line in answer.aiter_lines():
                    ended |= line == "data: [DONE]"
                    for choice in json.loads(line[5:]).get("choices", ()) if line[:7] == "data: {" else ():
                        text += choice["delta"].get("content") or ""
            outcome = f"status {answer.status_code}, {len(text)} characters, {'an' if ended else 'no'} end"
        except httpx.HTTPError as error:
            ended, outcome = False, repr(error)
        if ended and text:
            counts["replies"] += 1
        else:
            _count_error(counts, f"A reply failed after {time.monotonic() - started:.1f} s: {outcome}")
        history.append({"role": "assistant", "content": text or "…"})


async def drive(server, chats, seconds, pace, counts):
    waits, sizes, until = [], [], time.monotonic() + seconds
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    async with httpx.AsyncClient(
        base_url=server.address, timeout=120, limits=limits, trust_env=False
    ) as client:
        playing = asyncio.gather(*(play(client, each, until, pace, counts, waits) for each in range(chats)))
        for _ in range(5):
            await asyncio.sleep(seconds / 5)
            sizes.append(server.megabytes())
        await playing
        kept = [
            await client.get(f"/api/campaigns/world-{each}/traces?limit=1000") for each in range(_CAMPAIGNS)
        ]
    return waits, sizes, max(len(each.json()) for each in kept)


def run(location, chats, seconds, *, pace=5.0, embedder=None):
    """`pace` is the seconds that a player takes over a message, on average."""
    build(location, embedder)
    counts = Counter()
    with Writer(pace) as writer, served(location, writer.url) as server:
        waits, sizes, traces = asyncio.run(drive(server, chats, seconds, pace, counts))
        counts.update(writer.counts)
        for traceback in re.findall(r"^Traceback.*\n(?: .*\n)*.*", server.log(), re.MULTILINE):
            _count_error(counts, traceback)
    faults = ("errors", "prompts with another campaign's lore", "prompts with no lore")
    figures = {name: counts[name] for name in ("replies", "memories written", *faults)}
    figures["to the first byte: median, slowest"] = f"{median(waits):.2f} s, {max(waits):.1f} s"
    figures |= {"MB after each fifth": ", ".join(map(str, sizes)), "most traces kept": traces}
    sound = counts["replies"] and not any(counts[each] for each in faults) and traces <= _TRACES
    return figures, bool(sound), sizes[-1] <= sizes[2] * _MOST_GROWTH


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--chats", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=300)
    add_database_option(parser)
    arguments = parser.parse_args()
    print(f"{machine()}\n")
    held = []
    for database in arguments.database:
        with places(database) as new_location:
            figures, sound, flat = run(new_location(), arguments.chats, arguments.seconds)
        if not held:
            print_header("database", *figures)
        print_row(database, *figures.values())
        held.append(sound and flat)
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
