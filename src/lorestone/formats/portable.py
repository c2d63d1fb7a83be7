"""Lorestone's own campaign JSON. `core.portable` is its shape."""

from pydantic import ValidationError

from lorestone.core.errors import FormatError, describe_invalid
from lorestone.core.portable import FORMAT, VERSION, PortableCampaign
from lorestone.formats import limits
from lorestone.formats.document import Document
from lorestone.formats.source import Source, as_object, members


def detect(source: Source) -> bool:
    return as_object(source.fields.get("manifest")).get("format") == FORMAT


def read(source: Source) -> Document:
    version = source.fields["manifest"].get("version")
    if isinstance(version, int) and version > VERSION:
        raise FormatError(
            f"{source.name} was written by a newer Lorestone (format {version}; this one knows {VERSION}). "
            "Upgrade Lorestone to import it."
        )
    listed = members(source.fields.get("books"))
    limits.check_count(source.name, sum(len(members(as_object(book).get("entries"))) for book in listed))
    try:
        return Document("campaign", campaign=PortableCampaign.model_validate(source.fields))
    except ValidationError as error:
        raise FormatError(
            f"{source.name} is a damaged campaign file ({describe_invalid(error)}). Export it again."
        ) from None


def write(campaign: PortableCampaign) -> bytes:
    return (campaign.model_dump_json(indent=1, exclude_defaults=True) + "\n").encode()
