"""The proxy, as `lorestone serve` in its own process, before a scripted provider that answers at once."""

import http.client
import json
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from rapidfuzz.distance import Prefix

import lorestone
from benchmarks.speed import world
from benchmarks.speed.codices import default_embedder
from benchmarks.speed.figure import Figure, checked, milliseconds
from benchmarks.speed.line_chart import line_chart
from benchmarks.speed.recalling import HISTORY
from lorestone.core.tokens import estimate_tokens
from tests.support.provider import Provider, Raw, openai_chunk

_SIZE = 1_000
_REPLAYED = 100
_WARM_UP = 3
_WINDOW, _LENGTHS = 40, (1_000, 10_000)
# The last reply is saved meanwhile, as it is while a person types. Every side starts after the same pause.
_PAUSE_SECONDS = 0.15
_HEAD = [
    {"role": "system", "content": "Write Odile's next reply in a fictional chat between Odile and Ren."},
    {"role": "system", "content": world.chat(1, 1, "card")[0]["content"]},
    {"role": "system", "content": "[Start a new Chat]"},
]
_TAIL = [{"role": "system", "content": "Keep your replies short, and stay in character."}]


def proxy(run):
    messages = world.chat(_SIZE, HISTORY + 4 * (run.rounds + _WARM_UP), "proxy")
    rounds = []
    with (
        run.codices.copy(_SIZE) as served,
        run.codices.copy(_SIZE) as own,
        lorestone.open(own) as codex,
        Provider() as provider,
        _serving(served, provider) as through,
        _connection(provider.url) as straight,
    ):
        campaign = codex.campaign()
        for length in range(HISTORY, len(messages), 2):
            chat, reply = messages[length - HISTORY : length], messages[length]["content"]
            time.sleep(_PAUSE_SECONDS)
            proxied = _first_token(through, provider, chat, reply)
            time.sleep(_PAUSE_SECONDS)
            direct = _first_token(straight, provider, chat, reply)
            time.sleep(_PAUSE_SECONDS)
            rounds.append((proxied, direct, milliseconds(campaign.recall, chat)))
            if len(rounds) % 2 == 0:
                default_embedder().message(reply)
        checked(campaign.recall(chat))
    # The proxy embeds a reply once it has passed. On every other turn, recall alone gets that start too.
    for what, some in (
        ("time that the proxy adds before the first token", rounds[2 * _WARM_UP + 1 :: 2]),
        ("the same, where recall alone has the reply embedded ahead too", rounds[2 * _WARM_UP :: 2]),
    ):
        medians = map(median, zip(*some, strict=True))
        detail = "{:.1f} ms, less {:.1f} ms straight, less {:.1f} ms of recall".format(*medians)
        yield Figure(
            what, _SIZE, detail, median(via - direct - alone for via, direct, alone in some), " ms", 5
        )


def long_chat(run):
    """Two imported chats take turns on one server, so that both meet the same machine."""
    turns = run.rounds + _WARM_UP
    stories = {length: world.chat(_SIZE, length + 2 * turns + 1, f"long {length}") for length in _LENGTHS}
    spent = {length: [] for length in _LENGTHS}
    with Provider() as provider, TemporaryDirectory() as folder:
        path = shutil.copy(_with_chats(run, stories, provider, Path(folder)), Path(folder, "timed.codex"))
        with _serving(path, provider) as through:
            for number in range(1, turns):
                for length, story in stories.items():
                    time.sleep(2 * _PAUSE_SECONDS)
                    spent[length].append(_turn(through, provider, story, length + 2 * number))
        if _count(path, "chats") != len(stories):
            raise SystemExit("The requests did not find the imported chats.")
    short, long = (median(spent[length][_WARM_UP:]) for length in _LENGTHS)
    what = f"a turn of a 10,000-message chat against one of 1,000, the client sending {_WINDOW}"
    yield Figure(what, _SIZE, f"{long:.1f} ms against {short:.1f} ms", long / short, "×", 1.3)


def _with_chats(run, stories, provider, folder):
    """A codex whose chats the server has embedded. That takes minutes, so it is kept."""
    built = run.codices.built(_SIZE)
    if not (kept := built.with_name("chats.codex")).exists():
        print("Embedding 11,000 messages, once…", file=sys.stderr)
        path = shutil.copy(built, folder)
        with lorestone.open(path) as codex:
            for length, story in stories.items():
                (log := folder / f"{length}.json").write_text(json.dumps(story[:length]), "utf-8")
                codex.campaign().import_file(log)
        with _serving(path, provider) as through:
            for length, story in stories.items():
                _turn(through, provider, story, length)
            stored = None
            while stored != (stored := _count(path, "vectors")):
                time.sleep(10)
        with closing(sqlite3.connect(path)) as codex:
            codex.execute("VACUUM INTO ?", [str(kept)])
    return kept


def _turn(through, provider, story, length):
    return _first_token(through, provider, story[length - _WINDOW : length], story[length]["content"])


def _count(path, table):
    with closing(sqlite3.connect(path)) as codex:
        return codex.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def cache(run):
    reused = {}
    for name, authors in (("default placement", False), ("the author's positions", True)):
        prompts = _replay(run, {"placement.authors_positions": authors})
        texts = [_as_text(prompt) for prompt in prompts]
        reused[name] = [
            0,
            *(estimate_tokens(new[: Prefix.similarity(old, new)]) for old, new in pairwise(texts)),
        ]
        kept = sum(_keeps_prefix(before, after) for before, after in pairwise(prompts))
        share = sum(reused[name]) / sum(map(estimate_tokens, texts))
        detail = f"{kept} of {len(prompts) - 1} turns; {share:.0%} of all tokens reused"
        what = f"prompts unchanged up to the previous user message, {name}"
        yield Figure(
            what, _SIZE, detail, 100 * kept / (len(prompts) - 1), "%", at_least=None if authors else 100
        )
    if run.charts:
        chart = line_chart("Prompt tokens that a provider's cache can reuse", "turn", reused)
        (run.charts / "prompt-cache.svg").write_text(chart, "utf-8")


def _replay(run, settings):
    """The messages that the provider got on each turn."""
    messages = world.chat(_SIZE, 2 * _REPLAYED + 1, "cache")
    with run.codices.copy(_SIZE) as path, Provider() as provider:
        with lorestone.open(path) as codex:
            codex.configure(settings)
        with _serving(path, provider) as through:
            for length in range(2, len(messages), 2):
                _first_token(through, provider, messages[:length], messages[length]["content"])
        return [request.body["messages"] for request in provider.received[-_REPLAYED:]]


def _keeps_prefix(before, after):
    previous = max(number for number, message in enumerate(before) if message["role"] == "user")
    return before[:previous] == after[:previous]


def _as_text(prompt):
    return "".join(f"{message['role']}\n{message['content']}\n" for message in prompt)


def _first_token(connection, provider, chat, reply):
    """Milliseconds to the first chunk of the answer."""
    proxied = connection.port != urlsplit(provider.url).port
    body = json.dumps({"model": "writer", "stream": True, "messages": [*_HEAD, *chat, *_TAIL]}).encode()
    provider.script.append(Raw([openai_chunk({"content": reply}), b"data: [DONE]\n\n"]))
    started = time.perf_counter()
    connection.request("POST", "/v1/chat/completions", body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    response.read1()
    spent = (time.perf_counter() - started) * 1000
    response.read()
    if response.status != 200 or (proxied and provider.last.body == json.loads(body)):
        raise SystemExit(f"The request got no lore, or failed: status {response.status}.")
    return spent


@contextmanager
def _serving(path, provider):
    command = [sys.executable, "-m", "lorestone", "serve", "--port", "0", "--upstream", provider.url]
    with subprocess.Popen([*command, "--codex", path], stdout=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stdout if (found := re.search(r"http://\S+", line)))
            with _connection(address) as connection:
                _wait_for_embedder(connection)
                yield connection
        finally:
            process.terminate()


def _wait_for_embedder(connection):
    """Until it has loaded, the server recalls by words and warns of it."""
    body = json.dumps({"messages": [{"role": "user", "content": "Hello."}], "lorestone": {"type": "quiet"}})
    for _ in range(120):
        connection.request("POST", "/v1/chat/completions", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        response.read()
        if not (warning := response.getheader("X-Lorestone-Warning")):
            return
        time.sleep(0.5)
    raise SystemExit(f"The server is not ready: {warning}")


def _connection(address):
    return closing(http.client.HTTPConnection(urlsplit(address).netloc))
