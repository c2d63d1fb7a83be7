"""What all groups of settings share. A setting's help is the string under its field."""

import ast
import inspect
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ConfigDict

# Marks a setting that the whole codex has one value of: `Field(..., json_schema_extra=CODEX_ONLY)`.
CODEX_ONLY: dict[str, Any] = {"codex_only": True}


class Group(BaseModel):
    """A setting is one field, with its default, its range and, as its docstring, its help."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


@cache
def helps_of(group: type) -> dict[str, str]:
    """By field, with those that it inherits."""
    helps: dict[str, str] = {}
    for each in reversed(group.__mro__):
        if each.__module__.startswith(__package__):
            [source] = ast.parse(inspect.getsource(each)).body
            for field, after in pairwise(getattr(source, "body", [])):
                match field, after:
                    case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(
                        value=ast.Constant(value=str(text))
                    ):
                        helps[name] = " ".join(text.split())
    return helps
