"""The sample campaign, so that a new codex has something to recall."""

import tomllib
from datetime import timedelta
from importlib.resources import files
from typing import Any

from sqlalchemy import Connection

from lorestone.core.book import CampaignRecord
from lorestone.core.entry import Lore
from lorestone.core.view import View
from lorestone.lore.writes import writing
from lorestone.runtime import Runtime
from lorestone.store import books, campaigns, chats, entries, nodes, settings
from lorestone.store.entries import Origin
from lorestone.store.tables import as_datetime, new_id, now

# As if a table had been playing it for this long.
_PLAYED_FOR = timedelta(weeks=5)
_NOTE = "the sample"


def ensure_sample(runtime: Runtime) -> None:
    """Add the sample if the codex has no campaign. Its vectors are left to whoever needs them."""
    if runtime.campaigns():
        return
    with runtime.database.write() as connection:
        if not campaigns.every(connection):
            _add(connection)


def bring_back(runtime: Runtime) -> CampaignRecord:
    """The sample, added beside the other campaigns if it is gone."""
    with writing(runtime) as write:
        there = (each for each in campaigns.every(write.connection) if each.sample)
        campaign = next(there, None) or _add(write.connection)
        write.announce_book(books.of_campaign(write.connection, campaign.id)[-1].id, "attach", campaign.id)
    return campaign


def is_untouched(runtime: Runtime, campaign: CampaignRecord) -> bool:
    """Whether it is the sample, and holds nothing that `bring_back` wouldn't."""
    if not campaign.sample:
        return False
    with runtime.database.read() as connection:
        theirs = [book.id for book in books.of_campaign(connection, campaign.id) if not book.everywhere]
        return not (
            entries.by_note(connection, theirs, _NOTE)[1]
            or chats.of_campaign(connection, campaign.id)
            or chats.of_campaign(connection, campaign.id, binned=True)
            or campaigns.cards(connection, campaign.id)
            or settings.layer(connection, campaign.id)
        )


def take_out(connection: Connection, campaign: CampaignRecord) -> None:
    """Its entries as they came, and the book and the categories that this leaves empty."""
    for book in books.of_campaign(connection, campaign.id):
        original, others = entries.by_note(connection, [book.id], _NOTE)
        if not original:
            continue
        if books.campaign_ids(connection, book.id) != [campaign.id]:
            books.detach(connection, campaign.id, book.id)
        elif not others:
            books.remove(connection, book.id)
        else:
            entries.remove(connection, original)
            used = {each.node_id for each in entries.visible(connection, View(campaign.id))}
            tree = nodes.of_book(connection, book.id)
            used |= {node.parent_id for node in tree}
            nodes.drop(connection, [node.id for node in tree if node.folder and node.id not in used])


def _world() -> dict[str, Any]:
    return tomllib.loads(files("lorestone.lore").joinpath("sample.toml").read_text(encoding="utf-8"))


def _add(connection: Connection) -> CampaignRecord:
    world = _world()
    name = world["campaign"]
    while campaigns.find(connection, name):
        name += "-sample"
    campaign = campaigns.create(connection, name, sample=True)
    title = books.free_name(world["book"], books.every(connection))
    book = books.create(connection, title, description=world["description"])
    books.attach(connection, campaign.id, book.id)
    made = nodes.ensure_paths(connection, book.id, [(label,) for label in world["folders"]])
    for (label,), node in made.items():
        nodes.save(connection, node.model_copy(update={"summary": world["folders"][label]}))
    lores = []
    for fields in world["entry"]:
        node_id = made[fields.pop("folder"),].id
        lores.append(Lore(**fields | {"content": " ".join(fields["content"].split()), "node_id": node_id}))
    # The file goes folder by folder. Striding through it mixes people, places and things in each week.
    latest = as_datetime(now()) - timedelta(hours=2)
    moments = (latest - _PLAYED_FOR * ((place * 0.618) % 1) for place in range(len(lores)))
    originals = [(new_id(), moment, moment) for moment in moments]
    entries.add(connection, book.id, lores, Origin("import", _NOTE), originals)
    return campaign
