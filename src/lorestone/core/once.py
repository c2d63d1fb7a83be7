"""`functools.cached_property`, less the lock that all instances share before Python 3.12.

With that lock, one campaign that is building its index would hold up the recalls of every other.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

__all__ = ["cached_property"]

if TYPE_CHECKING:
    from functools import cached_property  # noqa: TID251
else:

    class cached_property:  # noqa: N801
        def __init__(self, work_out: Callable[[Any], Any]) -> None:
            self._work_out, self.__doc__ = work_out, work_out.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            value = instance.__dict__[self._work_out.__name__] = self._work_out(instance)
            return value
