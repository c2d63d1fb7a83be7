"""Making, renaming and deleting a campaign. What goes is kept in a file."""

from pathlib import Path

from sqlalchemy import Connection

from lorestone import backups
from lorestone.core.book import CampaignRecord
from lorestone.core.errors import InvalidError
from lorestone.lore import sample
from lorestone.runtime import Runtime, checked_name
from lorestone.store import books, campaigns, vaults


def create(runtime: Runtime, name: str) -> CampaignRecord:
    runtime.read(_check_free, checked_name(name))
    return runtime.campaign(name, create=True)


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
    runtime.forget_derived()
    return kept


def _check_free(connection: Connection, name: str, own_id: str = "") -> None:
    if (other := campaigns.find(connection, name)) and other.id != own_id:
        raise InvalidError(f"There is a campaign named {other.name} already. Choose another name.")


def _rename(connection: Connection, campaign: CampaignRecord, name: str) -> None:
    _check_free(connection, name := checked_name(name), campaign.id)
    campaigns.rename(connection, campaign.id, name)
    own = books.get(connection, campaign.own_book_id)
    if own.name == f"{campaign.name} memories":
        others = [book for book in books.every(connection) if book.id != own.id]
        books.save(connection, own.model_copy(update={"name": books.free_name(f"{name} memories", others)}))
