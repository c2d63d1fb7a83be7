"""The sample campaign, so that a new codex has something to recall."""

import tomllib
from datetime import timedelta
from importlib.resources import files
from typing import Any

from sqlalchemy import Connection

from lorestone.codex import embedding
from lorestone.codex.runtime import Runtime
from lorestone.model.book import CampaignRecord
from lorestone.model.entry import Lore
from lorestone.model.view import View
from lorestone.store import books, campaigns, chats, entries, nodes, transplants
from lorestone.store.entries import Origin

# As if a table had been playing it for this long.
_PLAYED_FOR = timedelta(weeks=5)


def ensure_sample(runtime: Runtime) -> None:
    """Add the sample if the codex has no campaign. Its vectors are left to whoever needs them."""
    if runtime.campaigns():
        return
    with runtime.database.write() as connection:
        if not campaigns.every(connection):
            _add(connection)


def bring_back(runtime: Runtime) -> CampaignRecord:
    """The sample, added beside the other campaigns if it is gone."""
    with runtime.database.write() as connection:
        campaign = next((each for each in campaigns.every(connection) if each.sample), None) or _add(
            connection
        )
    embedding.request_vectors(runtime, campaign.id)
    return campaign


def is_untouched(runtime: Runtime, campaign: CampaignRecord) -> bool:
    if not campaign.sample:
        return False
    with runtime.database.read() as connection:
        versions = [entry.version for entry in entries.visible(connection, View(campaign.id))]
        return versions == [1] * len(_world()["entry"]) and not chats.of_campaign(connection, campaign.id)


def _world() -> dict[str, Any]:
    return tomllib.loads(files("lorestone.codex").joinpath("sample.toml").read_text(encoding="utf-8"))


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
    added = entries.add(connection, book.id, lores, Origin("import", "the sample"))
    # The file goes folder by folder. Striding through it mixes people, places and things in each week.
    ages = [_PLAYED_FOR * ((place * 0.618) % 1) + timedelta(hours=2) for place in range(len(added))]
    moments = [entry.created_at - age for entry, age in zip(added, ages, strict=True)]
    transplants.date_new(connection, list(zip(added, moments, moments, strict=True)), "")
    return campaign
