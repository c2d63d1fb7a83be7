"""The lore and memory engine for long stories. `__init__.pyi` lists the public names; start with `open`."""

from typing import Any

import lazy_loader

from lorestone.core.bulk import in_bulk

# Nothing is imported until it is asked for, so that `lorestone --help` stays quick.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    with in_bulk():
        return globals().setdefault(name, _load(name))
