"""What each model has been found to take: the size of its context, and how its tokens compare with ours.

What it took a failed request to find out is kept in a file, since it holds for every codex on the machine.
"""

import hashlib
import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from cachetools import LRUCache
from pydantic import BaseModel, TypeAdapter, ValidationError

from lorestone.core.errors import StorageError
from lorestone.core.tokens import estimate_tokens
from lorestone.disk import data_folder, replacing_file
from lorestone.llm.endpoint import Endpoint
from lorestone.llm.overflow import Overflow

# A local server may be started again with another context, and under the same name.
_ASK_LOCAL_AFTER, _ASK_SLOW_AFTER, _ASK_AFTER = 60, 600, 24 * 3600
# Nothing tells of a limit that has been raised, so it is put to the test again.
_KEPT_SECONDS = 7 * 24 * 3600
# Of a shorter prompt, too much is the chat template's.
_SHORTEST_SAMPLE = 256
# No server cuts a prompt to less.
_FEWEST_LEFT = 512
# The next prompt's words are not quite those that were counted.
_MARGIN = 1.04
# Where a count may be of a prompt that was cut, the next is made so much shorter that it will be whole.
_NEARLY_FULL, _LEAP = 0.9, 1.5
_LEAST_SCALE, _MOST_SCALE = 0.3, 3.0
# Estimated tokens for each character, above which text is mostly not in the Latin script.
_DENSE = 0.5
_MOST_MODELS = 256
_BY_ITS_COUNT = "the tokens that the provider reported"

_log = logging.getLogger(__name__)


class Context(NamedTuple):
    """In the model's own tokens. 0 where it isn't known."""

    tokens: int = 0
    # It completes "according to".
    source: str = ""


class Sample(NamedTuple):
    """A prompt as it was sent."""

    text: str
    # By our estimate, with all that goes beside the text.
    tokens: int

    @property
    def is_dense(self) -> bool:
        return estimate_tokens(self.text[-2000:]) > _DENSE * len(self.text[-2000:])

    @property
    def fewest(self) -> int:
        """No tokenizer joins words."""
        return self.text.count(" ") - self.text.count("  ") * 2


class Lessons(BaseModel):
    moment: float = 0
    context: Context = Context()
    # What the server said at that time. If it now says otherwise, it has been changed.
    told: int = 0
    # It refuses a message of Lorestone's own among the client's.
    wants_lore_joined: bool = False
    # Its count of a prompt's tokens leaves some out, and so shows nothing.
    counts_in_part: bool = False


_FILE = TypeAdapter(dict[str, Lessons])


class ModelLimits:
    def __init__(self, lessons: Lessons, save: Callable[[Lessons], None]) -> None:
        self._lessons, self._save = lessons, save
        self._asking = threading.Lock()
        self._told, self._program, self._due = 0, "", -math.inf
        # The model's tokens for each of ours, by whether the text is dense.
        self._scales: dict[bool, float] = {}
        self._measured: set[bool] = set()

    @property
    def lessons(self) -> Lessons:
        return self._lessons if time.time() - self._lessons.moment < _KEPT_SECONDS else Lessons()

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    @property
    def program(self) -> str:
        return self._program

    @property
    def context(self) -> Context:
        if (lessons := self.lessons).context.tokens and self._told in (0, lessons.told):
            return lessons.context
        return Context(self._told, self._program or "the provider's list of models")

    @property
    def highest_scale(self) -> float:
        return max([1.0, *self._scales.values()])

    def scale(self, sample: Sample) -> float:
        return self._scales.get(sample.is_dense, 1)

    def ask_server(self, endpoint: Endpoint, patience: float | None) -> None:
        """If that is due. It never fails: the request that follows will say what is wrong."""
        import httpx

        from lorestone.llm.servers import Server

        with self._asking, suppress(httpx.HTTPError, httpx.InvalidURL):
            if not self.is_due:
                return
            try:
                self._told, self._program = Server(endpoint, patience).context(self._program)
                # A model that isn't loaded yet will be by the next request.
                wait = _ASK_LOCAL_AFTER * bool(self._told) if self._program else _ASK_AFTER
            except httpx.TimeoutException:
                wait = _ASK_LOCAL_AFTER if self._program else _ASK_SLOW_AFTER
            self._due = time.monotonic() + wait

    def learn(self, **found: object) -> None:
        self._lessons = self.lessons.model_copy(update={"moment": time.time(), **found})
        self._save(self._lessons)

    def learn_context(self, tokens: int, source: str) -> None:
        self.learn(context=Context(tokens, source), told=self._told)

    def refused(self, sample: Sample, overflow: Overflow) -> None:
        """The prompt was too long."""
        if overflow.prompt:
            self._set_scale(sample, overflow.prompt)
            self._measured.add(sample.is_dense)
        if overflow.context and self._program:
            self._told = overflow.context
        elif overflow.context and overflow.context != self.context.tokens:
            self.learn_context(overflow.context, "the provider's error")

    def counted(self, sample: Sample, reported: int, reply_cap: int) -> bool:
        """Take note of the tokens that the provider says it read. True if they fall short of those sent."""
        if sample.tokens < _SHORTEST_SAMPLE or not reported or (lessons := self.lessons).counts_in_part:
            return False
        if reported >= max(sample.fewest, _SHORTEST_SAMPLE / 2):
            if 0 < lessons.context.tokens < reported:
                self.learn(context=Context())
            self._take_count(sample, reported, reply_cap)
            return False
        if lessons.context.source == _BY_ITS_COUNT and sample.tokens <= lessons.context.tokens:
            # This prompt wasn't cut, so neither was the one that taught us. Some count only the uncached.
            self.learn(context=Context(), counts_in_part=True)
            return False
        size = reported >= _FEWEST_LEFT and (_round_size(reported) or _round_size(reported + reply_cap))
        if self._program and size:
            self._due = -math.inf
            self._scales, self._measured = {}, set()
        elif size and not self._told:
            self.learn_context(size, _BY_ITS_COUNT)
        else:
            return False
        return True

    def _take_count(self, sample: Sample, reported: int, reply_cap: int) -> None:
        """A local server that has cut a prompt counts what was left, so a full context shows only a floor."""
        is_full = reported + min(reply_cap, self._told // 2) > _NEARLY_FULL * self._told
        if self._program and self._told and is_full and sample.is_dense not in self._measured:
            self._set_scale(sample, reported * _LEAP)
        else:
            self._set_scale(sample, reported)
            self._measured.add(sample.is_dense)

    def _set_scale(self, sample: Sample, counted: float) -> None:
        scale = _MARGIN * counted / max(sample.tokens, 1)
        self._scales[sample.is_dense] = min(max(scale, _LEAST_SCALE), _MOST_SCALE)


def _round_size(tokens: int) -> int:
    """A prompt that was cut comes to just under a power of two, with or without the reply."""
    size = 1 << (tokens - 1).bit_length()
    return size if size >= 1024 and tokens >= 0.85 * size else 0


class Limits:
    """Of every model that this process has met."""

    def __init__(self) -> None:
        self._file = data_folder() / "models.json"
        self._lock = threading.Lock()
        self._models: LRUCache[tuple[str, str], ModelLimits] = LRUCache(_MOST_MODELS)

    def of(self, endpoint: Endpoint) -> ModelLimits:
        with self._lock:
            if (limits := self._models.get((endpoint.url, endpoint.model))) is None:
                # Even its path may hold a key.
                path = hashlib.blake2b(ascii(urlsplit(endpoint.url).path).encode(), digest_size=4).hexdigest()
                name = f"{endpoint.model[:200]!a} at {endpoint.host} {path}"
                limits = ModelLimits(self._read().get(name, Lessons()), lambda new: self._write(name, new))
                self._models[endpoint.url, endpoint.model] = limits
            return limits

    def _read(self) -> dict[str, Lessons]:
        with suppress(OSError, ValidationError):
            return _FILE.validate_json(self._file.read_bytes())
        return {}

    def _write(self, name: str, lessons: Lessons) -> None:
        kept = {key: each for key, each in self._read().items() if time.time() - each.moment < _KEPT_SECONDS}
        try:
            with replacing_file(self._file) as draft:
                draft.write_bytes(_FILE.dump_json(kept | {name: lessons}, indent=1))
        except StorageError as error:
            _log.warning("What was learnt of a model will be forgotten. %s", error)
