"""A file on its way in."""

import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, Self

from propcache.api import cached_property

from lorestone.core.errors import FormatError, NotFoundError
from lorestone.core.text import as_path, well_formed
from lorestone.formats import limits
from lorestone.formats.decoding import NotJsonError, decode_text, parse_json

# Prose may open with a bracket too: `[Setting: a port]`, `{{char}} is`.
# A `Path` makes one slash of its two. It may hold a key, so no error repeats it.
_ADDRESS = re.compile(r"[A-Za-z]{2,}:/")
_OPENS_AS_JSON = re.compile(r'(?:\s|//[^\n]*+|/\*.*?\*/)*+(?:\{\s*["}/]|\[\s*[\]{"])', re.DOTALL)
# A whole file copied from a model's answer.
_FENCED = re.compile(r"\s*+```\w*+[ \t\r]*+\n(.*)\n```\s*+", re.DOTALL)


@dataclass(frozen=True)
class Source:
    """A file's bytes, and each reading of them, made once."""

    name: str
    data: bytes
    # Where it lies. An upload lies nowhere.
    path: str = ""
    # A folder has no bytes. Its format reads the files at `path`.
    is_folder: bool = False

    @classmethod
    def open(cls, location: str | os.PathLike[str]) -> Self:
        if _ADDRESS.match(os.fspath(location)):
            raise NotFoundError("Lorestone reads files, not addresses. Download the file, and give its path.")
        path = as_path(location)
        try:
            if path.is_dir():
                return cls(_printable(path.resolve().name), b"", str(path.resolve()), is_folder=True)
            limits.check_size(_printable(path.name), path.stat().st_size)
            with path.open("rb") as file:
                # A pipe has no size to look at first.
                data = file.read() if path.is_file() else file.read(limits.MAX_BYTES + 1)
        except FileNotFoundError:
            raise NotFoundError(f"There is no file {_printable(path)}. Check the path.") from None
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise FormatError(f"{_printable(path)} can't be read: {cause}.") from None
        return cls(_printable(path.name), data, _printable(path.resolve()))

    def __post_init__(self) -> None:
        limits.check_size(self.name, len(self.data))

    @property
    def stem(self) -> str:
        return self.name if self.is_folder else PurePath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def text(self) -> str:
        """Empty if the file is not text."""
        return self._decoded[0]

    @property
    def doubt(self) -> str | None:
        """What may be wrong with `text`."""
        return self._decoded[1]

    @property
    def json(self) -> Any:
        """`None` if the file is not JSON."""
        return self._parsed[0]

    @property
    def json_error(self) -> str | None:
        """Why a file that opens as JSON is not."""
        return self._parsed[1]

    @property
    def fields(self) -> dict[str, Any]:
        """The top level, if the file is a JSON object."""
        return as_object(self.json)

    @cached_property
    def _decoded(self) -> tuple[str, str | None]:
        if len(self.data) > limits.MAX_TEXT and decode_text(self.data[:1024]):
            limits.check_text(self.name, len(self.data))
        text, doubt = decode_text(self.data) or ("", None)
        limits.check_separators(self.name, text, "\n" if "\n" in text else "\r")
        fenced = _FENCED.fullmatch(text)
        return (fenced[1] if fenced and "\n```" not in fenced[1] else text), doubt

    @cached_property
    def _parsed(self) -> tuple[Any, str | None]:
        if not _OPENS_AS_JSON.match(self.text) and not (self.suffix == ".json" and self.text.strip()):
            return None, None
        try:
            return parse_json(self.name, self.text), None
        except NotJsonError as error:
            return None, str(error)


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def members(value: Any) -> list[Any]:
    """The items of a list, or of a map that stands for one."""
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []


def field_names(entries: Any) -> set[str]:
    """What the first of some entries have, to tell formats apart by."""
    return {name for entry in members(entries)[:50] for name in as_object(entry)}


def _printable(path: str | Path) -> str:
    return well_formed(str(path))
