from datetime import UTC, datetime

import pytest

from lorestone import Entry, Rules
from lorestone.index.traits import Traits

STAMPS = {"id": "e", "book_id": "b", "version": 1} | dict.fromkeys(
    ("created_at", "updated_at"), datetime.now(UTC)
)
SET = {"logic": "not_any", "also_scan": ["description"], "secondary_keys": ["[weather:rain]"], "gates": {}}
CHANGES = [
    {"title": "[Tracker] Ren"},
    {"keys": ["Ren", " <INFJ>"]},
    {"keys": ["{x}"]},
    {"keys": ["[mood:grim]"]},
    {"content": "@@activate\nText."},
    {"tracked": True},
    {"revealed_by": ["Ren"]},
]
for name, default in Rules():
    other = not default if default is None or type(default) is bool else ["x"] if default == [] else 2
    CHANGES.append({"rules": {name: 2 if name == "scan_depth" else SET.get(name, other)}})


@pytest.mark.parametrize("change", CHANGES, ids=str)
def test_the_quick_look_misses_no_trait(change):
    entry, traits = Entry.model_validate(STAMPS | change), Traits()
    traits.update({0: entry})
    assert [bool(members) for members, _ in traits._tests] == [bool(test(entry)) for _, test in traits._tests]
