"""What all groups of settings share."""

from typing import Any

from pydantic import BaseModel, ConfigDict

# Marks a setting that the whole codex has one value of: `Field(..., json_schema_extra=CODEX_ONLY)`.
CODEX_ONLY: dict[str, Any] = {"codex_only": True}


class Group(BaseModel):
    """A setting is one field, with its default, its range and, as its docstring, its help."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
