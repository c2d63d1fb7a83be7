"""Instructions, as the text files of this folder.

Above a line of `---` is the guidance, which a feature's `prompt` setting replaces. Below it is the form of
the answer, which the code that reads the answer depends on. Both may use fields, as `{{name}}`.
"""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

_FIELD = re.compile(r"\{\{(\w+)\}\}")


def instructions(name: str, override: str, fields: Mapping[str, object]) -> str:
    """A field that isn't given stays as written, and a field's value is never read for more fields."""
    guidance, _, form = _read(name).partition("\n---\n")
    text = f"{override.strip() or guidance.strip()}\n\n{form}".strip()
    return _FIELD.sub(lambda match: str(fields.get(match[1], match[0])), text)


@cache
def _read(name: str) -> str:
    return files(__name__).joinpath(f"{name}.txt").read_text("utf-8")
