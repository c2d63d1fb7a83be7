"""One open codex: its database, its job runner, and all that is held in memory for it."""

from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from sqlalchemy import Connection

from lorestone.core.book import Book, CampaignRecord, Node
from lorestone.core.change import FeedEvent, WriteKind
from lorestone.core.entry import Entry
from lorestone.core.errors import InvalidError, NotFoundError
from lorestone.core.settings import Settings, definition, definitions
from lorestone.jobs import JobRunner
from lorestone.store import books, campaigns, nodes, settings
from lorestone.store.database import era
from lorestone.store.locations import Location, default_location, open_database
from lorestone.store.settings import CODEX

_P = ParamSpec("_P")
_T = TypeVar("_T")
_LONGEST_NAME = 100


class Feed(NamedTuple):
    """Who hears of each write of entries or books."""

    # Within the write, of a revision that belongs to no reply. Each may refuse it.
    checks: Sequence[Callable[[Connection, Entry], None]]
    # Once it is stored, in this order. Each hears of the kinds that stand beside it.
    followers: Sequence[tuple[Container[WriteKind], Callable[["Runtime", FeedEvent], None]]]


class Runtime:
    """Get one from `facade.opening.open_runtime`, which knows every room that follows the feed."""

    def __init__(self, location: Location | None, feed: Feed) -> None:
        self.database = open_database(location or default_location())
        self.jobs = JobRunner(self.database)
        self.feed = feed
        self._cache: tuple[int, dict[object, Any]] = (0, {})
        self._state: dict[object, Any] = {}
        self._derived: dict[object, Any] = {}

    def close(self) -> None:
        self.jobs.close()
        self.database.close()
        self.forget_derived()

    def state(self, kind: Callable[[], _T]) -> _T:
        """The one object of this kind for as long as the codex is open, made on first use."""
        return _one(self._state, kind)

    def derived(self, kind: Callable[[], _T]) -> _T:
        """As `state`, for what is worked out from the codex and catches up with its changes."""
        return _one(self._derived, kind)

    def forget_derived(self) -> None:
        """For a change that the counter can't describe: a campaign deleted, or the codex replaced."""
        self._derived = {}

    def read(
        self, query: Callable[Concatenate[Connection, _P], _T], /, *args: _P.args, **kwargs: _P.kwargs
    ) -> _T:
        """One query of the store. Several that must agree share a `database.read()`."""
        with self.database.read() as connection:
            return query(connection, *args, **kwargs)

    def cached(self, key: object, load: Callable[[Connection], _T]) -> _T:
        """What `load` reads, kept until any process next changes the codex."""
        change = self.database.last_change()
        if self._cache[0] != change:
            if era(self._cache[0]) != era(change):
                self.forget_derived()
            self._cache = (change, {})
        values = self._cache[1]
        if key not in values:
            with self.database.read() as connection:
                values[key] = load(connection)
        value: _T = values[key]
        return value

    def books(self, campaign_id: str) -> list[Book]:
        return self.cached(("books", campaign_id), lambda reading: books.of_campaign(reading, campaign_id))

    def nodes(self, book_id: str) -> list[Node]:
        return self.cached(("nodes", book_id), lambda reading: nodes.of_book(reading, book_id))

    def campaigns(self) -> list[CampaignRecord]:
        return self.cached("campaigns", campaigns.every)

    def campaign(self, name: str | None = None, *, create: bool = False) -> CampaignRecord:
        """By name in any case. With no name, the default: the oldest, and the sample only if it is alone."""
        every = self.campaigns()
        if name is None:
            own = [campaign for campaign in every if not campaign.sample]
            if own or (every and not create):
                return (own or every)[0]
            if not create:
                raise NotFoundError("This codex has no campaign yet. `lorestone import FILE` makes one.")
            name = "default"
        for campaign in every:
            if campaign.name.casefold() == name.strip().casefold():
                return campaign
        if not create:
            there = ", ".join(campaign.name for campaign in every) or "none yet"
            raise NotFoundError(f"There is no campaign named {name}. This codex has: {there}.")
        with self.database.write() as connection:
            return campaigns.find(connection, name) or campaigns.create(connection, checked_name(name))

    def campaign_of(self, character: str) -> CampaignRecord:
        """The campaign that answers for a character, else the default one."""
        campaign_id = self.cached("characters", campaigns.answering_for).get(character.casefold())
        return next((each for each in self.campaigns() if each.id == campaign_id), None) or self.campaign()

    def settings(self, campaign_id: str = CODEX) -> Settings:
        """Defaults, then the codex's, then the campaign's."""

        def load(connection: Connection) -> Settings:
            stored = settings.layer(connection, CODEX) | settings.layer(connection, campaign_id)
            # A later release may have stored settings that this one doesn't know.
            return Settings().overlaid({key: value for key, value in stored.items() if key in definitions()})

        return self.cached(("settings", campaign_id), load)

    def configure(self, values: Mapping[str, Any], campaign_id: str = CODEX) -> None:
        """Change all of these settings or none. `None` goes back to the inherited value."""
        checked = (
            Settings().overlaid({key: value for key, value in values.items() if value is not None}).flat()
        )
        with self.database.write() as connection:
            for key, value in values.items():
                scope = CODEX if definition(key).codex_only else campaign_id
                settings.change(connection, scope, {key: None if value is None else checked[key]})


def _one(held: dict[object, Any], kind: Callable[[], _T]) -> _T:
    made: _T = held[kind] if kind in held else held.setdefault(kind, kind())
    return made


def checked_name(name: str) -> str:
    """A campaign's name is part of its address."""
    name = name.strip()
    if not name.strip(".") or "/" in name or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise InvalidError(
            f"{name!r} can't be a campaign's name. Use up to {_LONGEST_NAME} characters, and no slash."
        )
    return name
