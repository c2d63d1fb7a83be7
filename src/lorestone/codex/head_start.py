"""Storing what a large campaign's index would otherwise work out each time that the codex is opened."""

from contextlib import suppress

from lorestone.codex.runtime import Runtime
from lorestone.index.lexicon import FEWEST_STORED, MAKER, lexicon_of
from lorestone.model.errors import StorageError
from lorestone.model.view import View
from lorestone.store import lexicons

# Reading this share of the entries afresh costs about as much as loading the rest.
_MOST_BEHIND = 0.1


def keep_lexicon(runtime: Runtime, campaign_id: str, size: int) -> None:
    """For a campaign of `size` entries, if the stored one has fallen behind."""
    if size < FEWEST_STORED:
        return
    with runtime.database.read() as connection:
        if lexicons.behind_by(connection, campaign_id, MAKER, size) <= size * _MOST_BEHIND:
            return
    with runtime.index(campaign_id).showing(View(campaign_id, None, "writer")) as index:
        data, change = lexicon_of(index).as_bytes(), index.change
    # A codex that can't be written only opens more slowly.
    with suppress(StorageError), runtime.database.write() as connection:
        lexicons.save(connection, campaign_id, MAKER, size, change, data)
