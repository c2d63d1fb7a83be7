"""The names that a `FieldMap` gives to a file's fields.

They are the flat fields of `Lore`, but for a few that files cut up differently:

- `order` is the place in the prompt, and `rank` the claim on the budget where it differs from that;
- `scan.persona` and the like are the members of `rules.also_scan`;
- `values` holds all of a tracker's values;
- `folder` is the path of labels down to the entry's node;
- a name that starts with `~` is of no use to Lorestone, but has a spelling in several formats.
"""

from functools import cache
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, TypeAdapter

from lorestone.core.entry import CardText, Lore, Placement, Rules, fields_of, nest
from lorestone.formats.values import FLAG, NUMBER, WORDS, Codec, tidy_number

Values = dict[str, Any]

_SCANS = {f"scan.{text}": text for text in get_args(CardText)}
_LORE_DEFAULTS: Values = fields_of(Lore()) | {"values": {}}


def values_of(lore: Lore, folder: tuple[str, ...] = ()) -> Values:
    values = {name: value for name, value in fields_of(lore).items() if not name.startswith("values.")}
    values["values"] = dict(lore.values)
    priority, order = values.pop("rules.priority"), values.pop("placement.order")
    scanned = values.pop("rules.also_scan")
    del values["extras"], values["node_id"]
    values["order"] = priority if order is None else order
    values["rank"] = None if values["order"] == priority else priority
    return values | {name: text in scanned for name, text in _SCANS.items()} | {"folder": list(folder)}


DEFAULTS = values_of(Lore())


def settle(values: Values) -> None:
    """Drop what has no effect, so that two spellings of one meaning compare equal."""
    if values.get("~use_probability") is False:
        values.pop("rules.probability", None)
    if values.get("rank") == values.get("order", DEFAULTS["order"]):
        del values["rank"]
    if values.get("placement.position") != "at_depth":
        # Editors fill these in everywhere. Taken as the author's wish, they would override the settings.
        for name, filler in (("placement.depth", 4), ("placement.role", "system")):
            if values.get(name) == filler:
                del values[name]


def lore_of(values: Values, extras: dict[str, Any]) -> Lore:
    flat = {name: value for name, value in values.items() if _LORE_DEFAULTS.get(name, value) != value}
    order, rank = values.get("order", DEFAULTS["order"]), values.get("rank")
    if rank is not None:
        flat |= {"rules.priority": rank, "placement.order": order}
    elif order != DEFAULTS["order"]:
        flat["rules.priority"] = order
    if scanned := [text for name, text in _SCANS.items() if values.get(name)]:
        flat["rules.also_scan"] = scanned
    return Lore.model_validate(nest(flat) | {"extras": extras})


def own_codec(name: str) -> Codec:
    """For a value that is written just as Lorestone holds it."""
    if name in ("order", "rank"):
        return NUMBER
    if isinstance(DEFAULTS[name], list) and name != "fields":
        return WORDS

    def read(value: Any) -> Any:
        try:
            return _adapter(name).dump_python(_adapter(name).validate_python(value))
        except ValueError:
            raise ValueError("a value that Lorestone knows") from None

    return FLAG if isinstance(DEFAULTS[name], bool) else Codec(read, tidy_number)


@cache
def _adapter(name: str) -> TypeAdapter[Any]:
    outer, _, inner = name.rpartition(".")
    models: dict[str, type[BaseModel]] = {"rules": Rules, "placement": Placement, "": Lore}
    kind = models[outer].model_fields[inner].rebuild_annotation()
    return TypeAdapter(kind, config=ConfigDict(allow_inf_nan=False))
