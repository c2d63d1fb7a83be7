"""Opening a codex with every room that follows its writes, and replacing one that is open."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lorestone import backups
from lorestone.core.change import FeedEvent
from lorestone.core.errors import InvalidError, LorestoneError, StorageError
from lorestone.facade import Later
from lorestone.runtime import Feed, Runtime
from lorestone.store import copying, vaults
from lorestone.store.locations import Location

if TYPE_CHECKING:
    from lorestone.index import embedding
    from lorestone.lore import writes
    from lorestone.memory import recaps
    from lorestone.tree import jobs as tree_jobs
    from lorestone.tree import upkeep
    from lorestone.vault import linked, upgrade
else:
    embedding, recaps, upkeep = Later("index.embedding"), Later("memory.recaps"), Later("tree.upkeep")
    tree_jobs, linked, upgrade = Later("tree.jobs"), Later("vault.linked"), Later("vault.upgrade")
    writes = Later("lore.writes")

# Each room is imported at the first write that it hears of, so a program that only reads starts without it.
_FEED = Feed(
    checks=[lambda *write: linked.check_written(*write)],
    followers=[
        ({"edit"}, lambda *written: embedding.follow(*written)),
        ({"import", "sync", "attach"}, lambda *written: embedding.follow_books(*written)),
        ({"edit"}, lambda *written: upkeep.follow(*written)),
        ({"import"}, lambda *written: tree_jobs.follow_import(*written)),
        # Not a sync, or a vault would be sent what came from it.
        ({"edit"}, lambda *written: linked.follow(*written)),
        ({"edit"}, lambda *written: recaps.follow(*written)),
    ],
)


def open_runtime(location: Location | None = None) -> Runtime:
    _finish_upgrade(runtime := Runtime(location, _FEED))
    return runtime


def go_back_to(runtime: Runtime, name: str) -> Path:
    """`restore`, from one of the copies that are kept. That copy stays."""
    with backups.scratch_folder(runtime.database) as folder:
        copy = shutil.copy(backups.kept_file(runtime.database, name), folder)
        return restore(runtime, Path(copy), name)


def restore(runtime: Runtime, backup: Path, called: str = "The upload") -> Path:
    """Replace an open codex with a backup, which is used up. Gives where the replaced one is kept."""
    try:
        backups.check(backup)
    except StorageError as error:
        raise InvalidError(str(error).replace(str(backup), called)) from None
    kept = backups.keep_a_copy(runtime.database, "replaced")
    copying.replace_contents(runtime.database, backup)
    runtime.forget_derived()
    _finish_upgrade(runtime)
    # A backup holds the notes as they were then. A vault that is away says so in its status.
    for book_id in runtime.cached("vaults", vaults.every):
        with suppress(LorestoneError):
            linked.sync(runtime, book_id)
    for campaign in runtime.campaigns():
        attached = [book.id for book in runtime.books(campaign.id)]
        writes.publish(runtime, FeedEvent("attach", campaign.id, book_ids=attached))
    return kept


def _finish_upgrade(runtime: Runtime) -> None:
    """It needs the file formats, which a migration can't reach."""
    if vaults.is_reread_due(runtime.database):
        upgrade.catch_up(runtime.database)
