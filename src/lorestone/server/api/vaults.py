"""Obsidian vaults. A vault is named by its book's id or name; one that can't be reached is a 502."""

from typing import Annotated

from fastapi import APIRouter, Depends

from lorestone.core.entry import Frozen
from lorestone.core.vault import NoteConflict, Side, SyncReport, VaultStatus
from lorestone.facade.vault import Vault, every, find
from lorestone.server.dependencies import TheCampaign, TheCampaignAsOf, TheRuntime
from lorestone.vault import linked

router = APIRouter(tags=["vaults"])


def _vault(runtime: TheRuntime, vault: str) -> Vault:
    return find(runtime, vault)


TheVault = Annotated[Vault, Depends(_vault)]


class NewVault(Frozen):
    # A folder on the server's machine, or the address of the Local REST API plugin.
    location: str
    name: str | None = None
    key: str | None = None
    writable: bool = False
    # Default: whole if no note has the lorebook tag.
    whole: bool | None = None


class Reconnection(Frozen):
    location: str | None = None
    key: str | None = None


class Resolution(Frozen):
    keep: Side
    # The conflict's. If either side has changed since, the answer is 409.
    version: str | None = None


class Reached(Frozen):
    notes: int


class NoteWritten(Frozen):
    problem: str | None


class NoteLink(Frozen):
    link: str | None


@router.post("/campaigns/{campaign}/vaults", status_code=201)
def add_vault(runtime: TheRuntime, campaign: str, new: NewVault) -> SyncReport:
    """Makes the campaign if it is missing."""
    return linked.add(runtime, campaign, **new.model_dump())


@router.get("/campaigns/{campaign}/entries/{entry_id}/note-link")
def get_note_link(campaign: TheCampaignAsOf, entry_id: str) -> NoteLink:
    """The obsidian:// link of a vault's entry, and null for any other."""
    return NoteLink(link=campaign.note_link(entry_id))


@router.post("/campaigns/{campaign}/entries/{entry_id}/write-note")
def write_note(runtime: TheRuntime, campaign: TheCampaign, entry_id: str) -> NoteWritten:
    """Writes an edit to its vault now, as the background soon would, and says why if it can't."""
    return NoteWritten(problem=linked.why_unwritten(runtime, campaign.entry(entry_id)))


@router.get("/vaults")
def list_vaults(runtime: TheRuntime) -> list[VaultStatus]:
    return [vault.status() for vault in every(runtime)]


@router.delete("/vaults/{vault}", status_code=204)
def remove_vault(vault: TheVault) -> None:
    """Stops following it, and detaches its book. The notes are untouched."""
    vault.remove()


@router.post("/vaults/{vault}/sync")
def sync_vault(vault: TheVault) -> SyncReport:
    return vault.sync()


@router.post("/vaults/{vault}/test")
def test_vault(vault: TheVault) -> Reached:
    return Reached(notes=vault.test())


@router.post("/vaults/{vault}/reconnect")
def reconnect_vault(vault: TheVault, new: Reconnection, dry_run: bool = False) -> SyncReport:
    """Follows it to a new place, or takes its new key or certificate. A dry run lists the notes not there."""
    return vault.reconnect(new.location, key=new.key, dry_run=dry_run)


@router.get("/vaults/{vault}/conflicts")
def list_conflicts(vault: TheVault) -> list[NoteConflict]:
    return vault.conflicts()


@router.post("/vaults/{vault}/conflicts/{entry_id}")
def resolve_conflict(vault: TheVault, entry_id: str, resolution: Resolution) -> SyncReport:
    return vault.resolve(entry_id, keep=resolution.keep, version=resolution.version)
