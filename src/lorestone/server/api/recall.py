"""Recall and search. Neither stores anything."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from lorestone.core.chat import Generation
from lorestone.core.entry import Frozen
from lorestone.core.results import Block, Hit
from lorestone.core.trace import Trace
from lorestone.server.dependencies import TheCampaign

router = APIRouter(prefix="/campaigns/{campaign}", tags=["recall"])


class Question(Frozen):
    # As in a chat request: each has a `role`, a `content` and perhaps a `name`.
    messages: list[dict[str, Any]]
    limit: int | None = None
    budget: int | None = None
    mode: str | None = None
    character: str | None = None
    user: str | None = None
    generation: Generation = "normal"


class Recalled(Frozen):
    hits: list[Hit]
    blocks: list[Block]
    text: str
    tokens: int
    trace: Trace


@router.post("/recall")
def recall(campaign: TheCampaign, question: Question) -> Recalled:
    """The lore for the reply to these messages."""
    return Recalled.model_validate(campaign.recall(**question.model_dump()), from_attributes=True)


@router.get("/search")
def search(campaign: TheCampaign, query: str, limit: Annotated[int, Query(ge=0)] = 10) -> list[Hit]:
    """The entries that answer a question, best first."""
    return campaign.search(query, limit)
