"""One open codex: its database, its job runner, and the caches that follow its change counter."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from sqlalchemy import Connection

from lorestone.core.book import Book, CampaignRecord, Node
from lorestone.core.errors import InvalidError, NotFoundError
from lorestone.core.settings import Settings, definition, definitions
from lorestone.index.cache import Indexes
from lorestone.jobs.runner import JobRunner
from lorestone.store import books, campaigns, nodes, settings, vaults
from lorestone.store.database import era
from lorestone.store.locations import Location, default_location, open_database
from lorestone.store.settings import CODEX

if TYPE_CHECKING:
    from lorestone.index.index import Index

_T = TypeVar("_T")
_LONGEST_NAME = 100


class Runtime:
    def __init__(self, location: Location | None = None) -> None:
        self.database = open_database(location or default_location())
        self.jobs = JobRunner(self.database)
        self._cache: tuple[int, dict[object, Any]] = (0, {})
        self._indexes = Indexes(self.database, self._index_cap)
        self.reread()

    def reread(self) -> None:
        """Finish the upgrade of an older codex. It needs the file formats, which a migration can't reach."""
        if vaults.is_reread_due(self.database):
            from lorestone.vault import upgrade

            upgrade.catch_up(self.database)

    def close(self) -> None:
        self.jobs.close()
        self.database.close()
        self._indexes.forget()

    def cached(self, key: object, load: Callable[[Connection], _T]) -> _T:
        """What `load` reads, kept until any process next changes the codex."""
        change = self.database.last_change()
        if self._cache[0] != change:
            if era(self._cache[0]) != era(change):
                self.forget_indexes()
            self._cache = (change, {})
        values = self._cache[1]
        if key not in values:
            with self.database.read() as connection:
                values[key] = load(connection)
        value: _T = values[key]
        return value

    def index(self, campaign_id: str) -> "Index":
        return self._indexes.of(campaign_id)

    def has_index(self, campaign_id: str) -> bool:
        return campaign_id in self._indexes

    def forget_indexes(self) -> None:
        """For a change that the counter can't describe: a campaign deleted, or the codex replaced."""
        self._indexes.forget()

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

    def _index_cap(self) -> int:
        return self.settings().cache.megabytes * 2**20


def checked_name(name: str) -> str:
    """A campaign's name is part of its address."""
    name = name.strip()
    if not name.strip(".") or "/" in name or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise InvalidError(
            f"{name!r} can't be a campaign's name. Use up to {_LONGEST_NAME} characters, and no slash."
        )
    return name
