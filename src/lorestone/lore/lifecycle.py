"""Renaming and deleting a campaign, and replacing a whole codex. What goes is kept in a file."""

import shutil
from pathlib import Path

from sqlalchemy import Connection

from lorestone.core.book import CampaignRecord
from lorestone.core.errors import InvalidError, StorageError
from lorestone.index import embedding
from lorestone.lore import sample
from lorestone.runtime import Runtime, checked_name
from lorestone.store import backups, books, campaigns, replacing, vaults
from lorestone.vault.linked import after_restore


def rename(runtime: Runtime, campaign: CampaignRecord, name: str) -> CampaignRecord:
    with runtime.database.write() as connection:
        _rename(connection, campaign, name)
    return runtime.campaign(name)


def clear_sample(runtime: Runtime, campaign: CampaignRecord, name: str) -> CampaignRecord:
    """The sample's entries go. All that the user added or changed stays, in a campaign of this name."""
    if not campaign.sample:
        raise InvalidError(f"{campaign.name} is not the sample, so there is nothing to clear.")
    with runtime.database.write() as connection:
        _rename(connection, campaign, name)
        sample.take_out(connection, campaign)
    return runtime.campaign(name)


def delete(runtime: Runtime, campaign: CampaignRecord) -> Path | None:
    """With the books that only it uses, but no vault. Gives the backup; an untouched sample needs none."""
    kept = (
        None
        if sample.is_untouched(runtime, campaign)
        else backups.keep_a_copy(runtime.database, "before-deleting")
    )
    with runtime.database.write() as connection:
        followed = vaults.every(connection)
        others_own = {each.own_book_id for each in campaigns.every(connection) if each.id != campaign.id}
        unshared = [
            book.id
            for book in books.of_campaign(connection, campaign.id)
            if not (book.everywhere or book.id in followed or book.id in others_own)
            and books.campaign_ids(connection, book.id) == [campaign.id]
        ]
        campaigns.remove(connection, campaign.id, unshared)
    runtime.forget_indexes()
    return kept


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
    replacing.replace_contents(runtime.database, backup)
    runtime.forget_indexes()
    after_restore(runtime)
    for campaign in runtime.campaigns():
        embedding.request_vectors(runtime, campaign.id)
    return kept


def _rename(connection: Connection, campaign: CampaignRecord, name: str) -> None:
    name = checked_name(name)
    if (other := campaigns.find(connection, name)) and other.id != campaign.id:
        raise InvalidError(f"There is a campaign named {other.name} already. Choose another name.")
    campaigns.rename(connection, campaign.id, name)
    own = books.get(connection, campaign.own_book_id)
    if own.name == f"{campaign.name} memories":
        others = [book for book in books.every(connection) if book.id != own.id]
        books.save(connection, own.model_copy(update={"name": books.free_name(f"{name} memories", others)}))
