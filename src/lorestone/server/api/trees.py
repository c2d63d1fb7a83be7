"""A book's tree. A node is named by its id, or by a label that no other has."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI
from pydantic import Field

from lorestone.core.book import BuildMethod, Outline, TreeReport
from lorestone.core.connection import Prompt
from lorestone.core.entry import Frozen
from lorestone.facade.trees import Tree
from lorestone.server.dependencies import TheCampaign, TheCampaignAsOf, TheRecord, TheRuntime
from lorestone.tree import edits, jobs, journal


@asynccontextmanager
async def _taking_jobs(app: FastAPI) -> AsyncIterator[None]:
    jobs.register(app.state.runtime)
    yield


def _tree(campaign: TheCampaignAsOf, book: str) -> Tree:
    return campaign.tree(book)


router = APIRouter(prefix="/campaigns/{campaign}/books/{book}/tree", tags=["trees"], lifespan=_taking_jobs)
TheTree = Annotated[Tree, Depends(_tree)]


class TreeBuild(Frozen):
    method: BuildMethod


class Summaries(Frozen):
    """Of an entry, of a node, or with neither of every node."""

    node: str | None = None
    entry: str | None = None
    stale: bool = False
    model: bool = False


class NewNode(Frozen):
    label: str
    parent: str | None = None
    summary: str = ""


class NodeChange(Frozen):
    """Only the fields that are given change."""

    label: str | None = None
    summary: str | None = None
    base: dict[str, str] | None = Field(None, description="The two as they were read, to merge against.")


class NodeMove(Frozen):
    # Null is the top.
    parent: str | None
    position: int | None = Field(None, ge=0, lt=2**31)


class EntryMove(Frozen):
    entries: list[str] = Field(min_length=1)
    # Null is Unassigned.
    node: str | None


class BranchFlags(Frozen):
    constant: bool | None = None
    enabled: bool | None = None
    selective: bool | None = None


class EntryDescription(Frozen):
    """Only the fields that are given change."""

    summary: str | None = None
    aliases: list[str] | None = None
    tags: list[str] | None = None


@router.get("")
def get_tree(campaign: TheCampaignAsOf, book: str) -> Outline:
    return campaign.tree(book).outline()


@router.post("/build")
def build_tree(tree: TheTree, build: TreeBuild) -> TreeReport:
    """A model's build answers at once, with a `job_id`. One that was stopped goes on from where it was."""
    return tree.build(build.method, wait=False)


@router.get("/prompt")
def preview_tree_prompt(tree: TheTree) -> Prompt:
    """The first prompt of a model's build. Nothing is sent."""
    return tree.preview()


@router.post("/summaries")
def summarise_tree(tree: TheTree, summaries: Summaries) -> TreeReport:
    """With `model` it answers at once, with a `job_id`."""
    return tree.summarise(**summaries.model_dump(), wait=False)


@router.get("/undo")
def get_last_tree_edit(tree: TheTree) -> str:
    """What an undo would take back. Empty if nothing."""
    return tree.last_change()


@router.post("/undo")
def undo_tree_edit(tree: TheTree, expected: str | None = None) -> TreeReport:
    """Answers 409 if the last change is not the one whose `done` is `expected`."""
    return tree.undo(expected)


@router.post("/nodes", status_code=201)
def create_node(tree: TheTree, new: NewNode) -> TreeReport:
    return tree.create(**new.model_dump())


@router.patch("/nodes/{node}")
def change_node(tree: TheTree, node: str, change: NodeChange) -> TreeReport:
    return tree.change(node, **change.model_dump())


@router.delete("/nodes/{node}")
def delete_node(tree: TheTree, node: str, into: str | None = None) -> TreeReport:
    """Its entries and nodes go `into` another, by default its parent."""
    return tree.delete(node, into=into)


@router.post("/nodes/{node}/move")
def move_node(tree: TheTree, node: str, move: NodeMove) -> TreeReport:
    return tree.move(node, **move.model_dump())


@router.post("/nodes/{node}/flags")
def flag_branch(tree: TheTree, node: str, flags: BranchFlags) -> TreeReport:
    return tree.flag(node, **flags.model_dump())


@router.post("/entries/move")
def file_entries(tree: TheTree, move: EntryMove) -> TreeReport:
    return tree.file(move.entries, move.node)


@router.patch("/entries/{entry}")
def describe_entry(tree: TheTree, entry: str, description: EntryDescription) -> TreeReport:
    """As an edit of the tree, which `undo` takes back."""
    return tree.describe(entry, **description.model_dump())


@router.delete("/entries/{entry_id}", dependencies=[Depends(_tree)])
def bin_entry(
    runtime: TheRuntime, record: TheRecord, campaign: TheCampaign, entry_id: str, version: int | None = None
) -> TreeReport:
    """Puts it in the bin, as an edit of its book's tree, which `undo` takes back."""
    entry = campaign.delete(entry_id, version=version)
    with journal.editing(runtime, record.id, entry.book_id) as edit:
        return edits.binned(edit, entry)
