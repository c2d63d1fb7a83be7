"""The sample campaign, so that a new codex has something to recall."""

import tomllib
from importlib.resources import files

from lorestone.codex.runtime import Runtime
from lorestone.model.entry import Lore
from lorestone.store import books, campaigns, entries, nodes
from lorestone.store.entries import Origin


def ensure_sample(runtime: Runtime) -> None:
    """Add the sample if the codex has no campaign. Its vectors are left to whoever needs them."""
    if runtime.campaigns():
        return
    world = tomllib.loads(files("lorestone.codex").joinpath("sample.toml").read_text(encoding="utf-8"))
    with runtime.database.write() as connection:
        if campaigns.every(connection):
            return
        campaign = campaigns.create(connection, world["campaign"], sample=True)
        book = books.create(connection, world["book"], description=world["description"])
        books.attach(connection, campaign.id, book.id)
        made = nodes.ensure_paths(connection, book.id, [(label,) for label in world["folders"]])
        for (label,), node in made.items():
            nodes.save(connection, node.model_copy(update={"summary": world["folders"][label]}))
        lores = []
        for fields in world["entry"]:
            node_id = made[fields.pop("folder"),].id
            lores.append(
                Lore(**fields | {"content": " ".join(fields["content"].split()), "node_id": node_id})
            )
        entries.add(connection, book.id, lores, Origin("import", "the sample"))
