"""The facade of a codex."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from lorestone.codex import configuring
from lorestone.codex.campaign import Campaign
from lorestone.codex.runtime import Runtime


class Codex:
    """Everything one person stores. Safe to share between threads."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Codex {self.path}>"

    @property
    def path(self) -> Path:
        return self._runtime.database.path

    def close(self) -> None:
        self._runtime.close()

    def campaign(self, name: str | None = None, *, create: bool = False) -> Campaign:
        """The campaign of that name, or with no name the default one."""
        return Campaign(self._runtime, self._runtime.campaign(name, create=create))

    def campaigns(self) -> list[Campaign]:
        """Oldest first."""
        return [Campaign(self._runtime, record) for record in self._runtime.campaigns()]

    def settings(self) -> dict[str, Any]:
        """Every setting, as campaigns inherit it."""
        return self._runtime.settings().flat()

    def configure(self, values: Mapping[str, Any]) -> None:
        """Change settings for every campaign that doesn't set its own. `None` goes back to the default."""
        configuring.configure(self._runtime, values)


def open(location: str | os.PathLike[str] | None = None) -> Codex:
    """Open a codex, making it if it is missing. Default: `LORESTONE_CODEX`, else the user's data folder."""
    return Codex(Runtime(location))
