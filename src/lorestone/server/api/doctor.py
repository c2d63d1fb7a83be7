"""The doctor. Its checks call the codex's models and vaults, so none is a GET."""

from fastapi import APIRouter
from pydantic import Field

from lorestone.core.doctor import Checkup, Undone
from lorestone.core.entry import Frozen
from lorestone.facade.codex import Codex
from lorestone.server.dependencies import TheRuntime

router = APIRouter(prefix="/doctor", tags=["doctor"])


class CheckupOrder(Frozen):
    campaign: str | None = Field(None, description="Only this campaign. Default: all.")
    fix: bool = Field(False, description="Mend what can be mended.")
    offline: bool = Field(False, description="Call no model, embedder or vault.")
    only: list[str] = Field(default_factory=list, description="Names of checks. Default: all.")
    as_of: str = Field("", description="A chapter of that campaign. No finding tells of a later one.")


@router.post("")
def run_doctor(runtime: TheRuntime, order: CheckupOrder | None = None) -> Checkup:
    """Each symptom has a cause and a cure."""
    return Codex(runtime).doctor(**(order or CheckupOrder()).model_dump())


@router.post("/undo")
def undo_fixes(runtime: TheRuntime, campaign: str | None = None) -> Undone:
    """Takes back the latest run of fixes: of all, or of those in one campaign."""
    return Codex(runtime).undo_fixes(campaign)
