"""A setting's help is the string under its field. Reading the source is slow, so it waits until asked."""

import ast
import inspect
from functools import cache
from itertools import pairwise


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
