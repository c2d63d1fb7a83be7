"""Entries, their history and the bin."""

from typing import Annotated

from fastapi import APIRouter, Depends

from lorestone.browse.catalogue import EntryFilter
from lorestone.core.entry import Entry, Frozen, Lore, Revision
from lorestone.core.errors import ConflictError
from lorestone.server.dependencies import Limit, Offset, ThePlaythrough

router = APIRouter(prefix="/campaigns/{campaign}/entries", tags=["entries"])


class Page(Frozen):
    entries: list[Entry]
    total: int


class NewEntry(Lore):
    # Its id or name. Default: the campaign's own.
    book: str | None = None


class Edit(Lore):
    """Only the fields that are given change."""

    version: int


class Restoration(Frozen):
    to_version: int | None = None
    # The version that was read. Answers 409 if the entry is no longer at it.
    version: int | None = None


@router.get("")
def list_entries(
    campaign: ThePlaythrough,
    narrowing: Annotated[EntryFilter, Depends()],
    deleted: bool = False,
    offset: Offset = 0,
    limit: Limit = 100,
) -> Page:
    """Disabled ones too; or, with `deleted`, those in the bin."""
    every = list(filter(narrowing.admits, campaign.entries(deleted=deleted)))
    return Page(entries=every[offset : offset + limit], total=len(every))


@router.post("", status_code=201)
def record_entry(campaign: ThePlaythrough, new: NewEntry) -> Entry:
    return campaign.record(**new.model_dump())


@router.get("/{entry_id}")
def get_entry(campaign: ThePlaythrough, entry_id: str) -> Entry:
    return campaign.entry(entry_id)


@router.patch("/{entry_id}")
def revise_entry(campaign: ThePlaythrough, entry_id: str, edit: Edit) -> Entry:
    """Answers 409 if the entry is no longer at `version`."""
    return campaign.revise(entry_id, **edit.model_dump(exclude_unset=True))


@router.delete("/{entry_id}")
def delete_entry(campaign: ThePlaythrough, entry_id: str, version: int | None = None) -> Entry:
    """Puts it in the bin."""
    return campaign.delete(entry_id, version=version)


@router.post("/{entry_id}/restore")
def restore_entry(campaign: ThePlaythrough, entry_id: str, restoration: Restoration | None = None) -> Entry:
    """Takes it out of the bin, or brings back one of its versions as a new revision."""
    asked, entry = restoration or Restoration(), campaign.entry(entry_id)
    if asked.version not in (None, entry.version):
        raise ConflictError(
            f"{entry.label} has changed since you read it. Look at it, then restore it again."
        )
    return campaign.restore(entry_id, to_version=asked.to_version)


@router.get("/{entry_id}/history")
def entry_history(campaign: ThePlaythrough, entry_id: str) -> list[Revision]:
    """Oldest first."""
    return campaign.history(entry_id)
