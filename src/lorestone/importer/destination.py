"""Which campaign a file goes to when none is named."""

from sqlalchemy import Connection

from lorestone.core.errors import InvalidError
from lorestone.formats.document import Document
from lorestone.formats.source import Source
from lorestone.importer import baseline
from lorestone.store import books, campaigns

_NAME_LENGTH = 80


class WhichCampaignError(InvalidError):
    """Nothing says where the file belongs, and there is someone to ask."""

    def __init__(self, source: Source, among: list[str], suggested: str) -> None:
        super().__init__(
            f"Which campaign is {source.name} for? There are: {', '.join(among)}. A new name makes one."
        )
        self.suggested = suggested


def of_its_own(connection: Connection, source: Source, document: Document) -> str | None:
    """A campaign's file names one, a card has its character's, and another file goes where it went before."""
    every = campaigns.every(connection)
    if document.campaign:
        return as_name(document.campaign.manifest.campaign)
    if document.character:
        bound = campaigns.answering_for(connection).get(document.character.name.casefold())
        return next((each.name for each in every if each.id == bound), None) or as_name(
            document.character.name
        )
    file = baseline.file_key(source.path or source.name)
    holding = (
        each.name
        for each in every
        if any(file in book.source.get("files", ()) for book in books.of_campaign(connection, each.id))
    )
    return next(holding, None)


def as_name(words: str) -> str:
    name = "".join(letter for letter in words.replace("/", "-") if letter.isprintable())[:_NAME_LENGTH]
    return name if name.strip(". ") else "character"
