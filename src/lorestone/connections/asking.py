"""How a feature asks its model.

    asker = asking.asker_for(runtime, "tree", campaign_id)
    prompt = asker.prompt("tree_filing", question, reference=outline, fields={"most": 12})
    answer = read_json(asker.ask(prompt).text, keys=["categories"])

A prompt is plain data, so to preview one is to build it and not ask. Hold no transaction and no index
across `ask`, which any thread may call, one with a running event loop too.
"""

import hashlib
import logging
import math
import os
import re
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from sqlalchemy import Connection as Transaction
from sqlalchemy.exc import IntegrityError

from lorestone import keyfile
from lorestone.core.connection import Connection, Feature, Prompt, Usage
from lorestone.core.errors import InvalidError, NotFoundError, StorageError, UnavailableError
from lorestone.core.settings import Settings
from lorestone.core.settings.models import FeatureSettings
from lorestone.llm import fitting, prompts
from lorestone.llm.answers import without_thinking
from lorestone.llm.endpoint import APIS, Endpoint, Reply, Request, Talk
from lorestone.llm.limits import Limits, ModelLimits
from lorestone.llm.overflow import TooLongError
from lorestone.llm.pacing import NotCalledError, Pacer
from lorestone.runtime import Runtime
from lorestone.store import connections, papers
from lorestone.store.settings import CODEX

# A codex that another program has locked must not keep an answer waiting.
_STORING_SECONDS = 0.2
_KEPT_SECONDS = 30 * 24 * 3600
# The longest built-in guidance, with a few headings.
_GUIDANCE_TOKENS = 350

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Session:
    """What is known of models for as long as a codex is open, and is never stored."""

    pacers: dict[Connection, Pacer] = field(default_factory=dict)
    # The latest chat's, by campaign, and under `CODEX` that of any campaign.
    lent: dict[str, Endpoint] = field(default_factory=dict)
    storer: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1, "lorestone-usage"))


@dataclass(frozen=True, slots=True)
class Asker:
    """One feature's way to its model."""

    runtime: Runtime
    feature: Feature
    settings: Settings
    campaign_id: str = CODEX
    # The chat's own, where the question is asked for one request.
    lent: Endpoint | None = None
    # Given for one request in place of any connection, and never kept.
    passing: Endpoint | None = None

    @property
    def own(self) -> FeatureSettings:
        own: FeatureSettings = getattr(self.settings, self.feature)
        return own

    def prompt(
        self, name: str, question: str, *, reference: str = "", fields: Mapping[str, object] | None = None
    ) -> Prompt:
        """With the instructions of `llm/prompts/NAME.txt`, and the user's override. Needs no connection."""
        instructions = prompts.instructions(name, self.own.prompt, fields or {})
        return Prompt(instructions=instructions, reference=reference, question=question)

    def connection(self) -> Connection:
        """Raises `NotFoundError` if there is none: ask first, to refuse a job before it starts."""
        name = self.own.connection or self.settings.models.connection or None
        if self.feature == "memory" and not (name or every(self.runtime)):
            return Connection(name="chat", borrow=True)
        return find(self.runtime, name)

    @property
    def awaits_a_chat(self) -> bool:
        """It borrows, and no chat has lent this process its model."""
        is_lent = self.passing or self.lent or self.campaign_id in self.runtime.state(_Session).lent
        return not is_lent and self.connection().borrow

    def check(self) -> bool:
        """Raises if a job could reach no model. Gives whether only a running server could."""
        if self.awaits_a_chat and not self.runtime.jobs.running:
            return True
        self.endpoint()
        return False

    def endpoint(self) -> Endpoint:
        if self.passing:
            return self.passing
        endpoint = endpoint_of(self.runtime, self.connection(), self.campaign_id, self.lent)
        return replace(endpoint, model=self.own.model or endpoint.model)

    def ask(
        self,
        prompt: Prompt,
        *,
        deadline: float = math.inf,
        counted: Callable[[Usage], None] | None = None,
        talk: Talk | None = None,
    ) -> Reply:
        """The answer without its thinking, or an `UnavailableError`.

        `deadline` is by `time.monotonic`. `counted` is told what the call took, one that failed too.
        """
        own, shared, endpoint = self.own, self.settings.models, self.endpoint()
        temperature = shared.temperature if own.temperature is None else own.temperature
        request = Request(prompt, temperature, own.max_tokens or shared.max_tokens, talk or Talk())
        limits = self._limits(endpoint, deadline)
        # The first try may show what the context is.
        for is_last in (False, True):
            context, sent = self._context(endpoint, limits), request
            if context:
                sent = fitting.fitted(request, context, limits.scale(fitting.sample_of(request)))
            sample = fitting.sample_of(sent)
            try:
                reply = self._call(endpoint, sent, deadline, counted)
            except TooLongError as error:
                limits.refused(sample, error.overflow)
                if is_last:
                    raise
                if not error.overflow.context:
                    request = replace(request, max_tokens=max(sent.max_tokens // 4, 1))
                continue
            if not limits.counted(sample, reply.response.usage.input_tokens, sent.max_tokens):
                break
        return replace(reply, text=without_thinking(reply.text))

    def room(self) -> int:
        """The estimated tokens that a whole prompt may take. It may ask the model's server, and wait."""
        endpoint = self.endpoint()
        limits = self._limits(endpoint, math.inf)
        context = self._context(endpoint, limits)
        cap = self.own.max_tokens or self.settings.models.max_tokens
        return fitting.room_in(context, cap, limits.highest_scale) if context else sys.maxsize

    def at_most(self, tokens: int, beside: int = 0) -> int:
        """That many, or the fewer that the model has room for `beside` others and the guidance."""
        room = self.room()
        return min(tokens, max(room - beside - _GUIDANCE_TOKENS, room // 4, 1))

    def _limits(self, endpoint: Endpoint, deadline: float) -> ModelLimits:
        limits = self.runtime.state(Limits).of(endpoint)
        patience = min(self.own.timeout or self.settings.models.timeout, deadline - time.monotonic())
        limits.ask_server(endpoint, max(patience, 0.1))
        return limits

    def _context(self, endpoint: Endpoint, limits: ModelLimits) -> int:
        lent = self.lent or self.runtime.state(_Session).lent.get(self.campaign_id)
        is_the_chats = lent is not None and (lent.url, lent.model) == (endpoint.url, endpoint.model)
        return self.settings.proxy.context * is_the_chats or limits.context.tokens

    def _call(
        self, endpoint: Endpoint, request: Request, deadline: float, counted: Callable[[Usage], None] | None
    ) -> Reply:
        shared, pacers = self.settings.models, self.runtime.state(_Session).pacers
        pacer = Pacer() if self.passing else pacers.setdefault(self.connection(), Pacer())
        try:
            reply = pacer.call(
                self.feature, endpoint, request, shared.gap, self.own.timeout or shared.timeout, deadline
            )
        except NotCalledError:
            raise
        except UnavailableError:
            self.count(Usage(calls=1, failures=1), counted)
            raise
        self.count(reply.usage, counted)
        return reply

    def key_of(self, prompt: Prompt, scope: str = "") -> str:
        """What its answer is remembered by. The answers of one `scope` can be forgotten together."""
        endpoint = self.endpoint()
        asked = ascii((endpoint.url, endpoint.model, prompt.text))
        return scope + hashlib.blake2b(asked.encode(), digest_size=16).hexdigest()

    def remember(self, answers: Mapping[str, str]) -> None:
        """Keep good answers in the codex, for a swipe, or for stopped work to go on from."""

        def keep(connection: Transaction) -> None:
            papers.expire(connection, self.campaign_id, "answer", _KEPT_SECONDS)
            for key, text in answers.items():
                papers.save(connection, self.campaign_id, "answer", key, text)

        self._store(keep)

    def remembered(self, key: str) -> str | None:
        """One that is found is counted as a cache hit."""
        answer: str | None = self.runtime.read(papers.get, self.campaign_id, "answer", key)
        if answer is not None:
            self.count(Usage(cache_hits=1))
        return answer

    def forget(self, scope: str) -> None:
        self._store(lambda connection: papers.remove_all(connection, self.campaign_id, "answer", scope), None)

    def count(self, used: Usage, counted: Callable[[Usage], None] | None = None) -> None:
        if counted:
            counted(used)
        self._store(lambda connection: connections.add_usage(connection, self.feature, used))

    def _store(self, write: Callable[[Transaction], None], wait: float | None = _STORING_SECONDS) -> None:
        def store() -> None:
            try:
                with self.runtime.database.write() as connection:
                    write(connection)
            # Its campaign may have been deleted while the call was out.
            except (StorageError, IntegrityError) as error:
                _log.warning("A model call was not recorded: %s", getattr(error, "orig", error))

        with suppress(TimeoutError):
            self.runtime.state(_Session).storer.submit(store).result(wait)


def asker_for(runtime: Runtime, feature: Feature, campaign_id: str = CODEX) -> Asker:
    return Asker(runtime, feature, runtime.settings(campaign_id), campaign_id)


def every(runtime: Runtime) -> list[Connection]:
    return runtime.cached("connections", connections.every)


def find(runtime: Runtime, name: str | None) -> Connection:
    """By name in any case. With no name, the first."""
    there = every(runtime)
    if not there:
        raise NotFoundError("No model is connected. `lorestone connection add` connects one.")
    for connection in there:
        if name is None or connection.name.casefold() == name.casefold():
            return connection
    names = ", ".join(connection.name for connection in there)
    raise NotFoundError(f"There is no connection named {name}. This codex has: {names}.")


def lend(runtime: Runtime, campaign_id: str, endpoint: Endpoint) -> None:
    """Let connections that borrow use a chat's provider, model and key, for as long as this process runs."""
    runtime.state(_Session).lent.update({campaign_id: endpoint, CODEX: endpoint})


def endpoint_of(
    runtime: Runtime, connection: Connection, campaign_id: str = CODEX, lent: Endpoint | None = None
) -> Endpoint:
    lent = lent or runtime.state(_Session).lent.get(campaign_id)
    if not connection.borrow:
        headers = APIS[connection.provider].headers(key_of(connection))
        # Its key may be left in the chat client, which sends it to this very address.
        if not headers and lent and (lent.provider, lent.url) == (connection.provider, connection.url):
            headers = dict(lent.headers)
        return Endpoint(connection.provider, connection.url, connection.model, headers)
    if lent:
        return replace(lent, model=connection.model or lent.model)
    raise UnavailableError(
        f"The connection {connection.name} borrows the chat's model, which only a running Lorestone has, "
        "once a message has come through it. Send one, or add a connection with its own address."
    )


def key_name(connection: Connection) -> str:
    """Codices share the key file, so a key is filed under the address that it was given for."""
    parts = urlsplit(connection.url)
    return f"connection {connection.name} at {parts.scheme}://{parts.netloc}"


def key_variable(name: str) -> str:
    return "LORESTONE_KEY_CONNECTION_" + re.sub(r"\W", "_", name).upper()


def checked_key(name: str, key: str) -> str:
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise InvalidError(f"The key of the connection {name} has characters that no key has. Copy it again.")
    return key


def key_of(connection: Connection) -> str:
    key = os.environ.get(key_variable(connection.name)) or keyfile.get_key(key_name(connection))
    return checked_key(connection.name, key or "")
