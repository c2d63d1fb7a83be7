"""Books, and the campaigns that they serve. A book is named by its id or its name."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from lorestone.core.book import Book, Permission
from lorestone.core.entry import Frozen
from lorestone.lore import books
from lorestone.server.dependencies import TheCampaign, TheRuntime

router = APIRouter(tags=["books"])

_ONE: dict[str, Any] = {"response_model_exclude": {"source"}}
_MANY: dict[str, Any] = {"response_model_exclude": {"__all__": {"source"}}}


class BookChange(Frozen):
    """Only the fields that are given change."""

    name: str | None = None
    description: str | None = None
    enabled: bool | None = None
    permission: Permission | None = None
    only_when_named: bool | None = None
    base: dict[str, Any] = Field(
        {}, description="Fields as they were read. What has changed is merged, or a 409."
    )


@router.get("/books", **_MANY)
def list_all_books(runtime: TheRuntime, deleted: bool = False) -> list[Book]:
    """Those that serve no campaign too; or, with `deleted`, those in the bin."""
    return books.every(runtime, binned=deleted)


@router.delete("/books/{book}", **_ONE)
def delete_book(runtime: TheRuntime, book: str) -> Book:
    """It goes to the bin with its entries, and leaves every campaign."""
    return books.delete(runtime, book)


@router.post("/books/{book}/restore", **_ONE)
def restore_book(runtime: TheRuntime, book: str) -> Book:
    """From the bin, to the campaigns that it served."""
    return books.restore(runtime, book)


@router.patch("/books/{book}", **_ONE)
def change_book(runtime: TheRuntime, book: str, change: BookChange) -> Book:
    return books.change(runtime, book, change.model_dump(exclude={"base"}), change.base)


@router.put("/books/{book}/campaigns", **_ONE)
def attach_book_everywhere(runtime: TheRuntime, book: str) -> Book:
    """To every campaign, those made later too."""
    return books.attach(runtime, book, None)


@router.delete("/books/{book}/campaigns", **_ONE)
def detach_book_everywhere(runtime: TheRuntime, book: str) -> Book:
    return books.detach(runtime, book, None)


@router.get("/campaigns/{campaign}/books", **_MANY)
def list_books(campaign: TheCampaign) -> list[Book]:
    return campaign.books()


@router.get("/campaigns/{campaign}/suggested-books", **_MANY)
def list_suggested_books(campaign: TheCampaign) -> list[Book]:
    """Those that it lacks and whose names fit the setting `books.suggest`."""
    return campaign.suggested_books()


@router.put("/campaigns/{campaign}/books/{book}", **_ONE)
def attach_book(campaign: TheCampaign, book: str) -> Book:
    return campaign.attach(book)


@router.delete("/campaigns/{campaign}/books/{book}", **_ONE)
def detach_book(campaign: TheCampaign, book: str) -> Book:
    """The book stays in the codex."""
    return campaign.detach(book)
