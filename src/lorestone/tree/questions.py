"""What a model is asked about a tree, and how its answers are read."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lorestone.core.connection import Prompt
from lorestone.core.settings.books import TreeSettings
from lorestone.llm import prompts
from lorestone.llm.answers import Roster, read_json
from lorestone.tree.plan import Branch, Leaf, category_size

LabelPath = tuple[str, ...]

_LITE = 240
_DEEPEST = 3
_LONGEST_LABEL = 60
_LONGEST_SUMMARY = 500
# An answer lists every entry of its chunk, and must fit the model's token cap.
_MOST_IN_CHUNK = 150
_NO_CATEGORY = {"", "root", "unassigned", "uncategorized", "uncategorised", "none", "category", "subcategory"}


def characters_read(settings: TreeSettings) -> int:
    return {"names": 0, "lite": _LITE, "full": settings.chunk_size}[settings.detail]


def chunks(leaves: Sequence[Leaf], settings: TreeSettings) -> list[list[Leaf]]:
    """The first is drawn from the whole book, since the others are shown its categories."""
    sizes = {leaf.id: len(_line(leaf, settings)) + 8 for leaf in leaves}
    step = max(1, math.ceil(sum(sizes.values()) / settings.chunk_size), len(leaves) // _MOST_IN_CHUNK)
    made: list[list[Leaf]] = []
    room = 0
    for leaf in (leaf for start in range(step) for leaf in leaves[start::step]):
        if sizes[leaf.id] > room or len(made[-1]) == _MOST_IN_CHUNK:
            made.append([])
            room = settings.chunk_size
        made[-1].append(leaf)
        room -= sizes[leaf.id]
    return made


def filing(chunk: Sequence[Leaf], known: Sequence[LabelPath], total: int, settings: TreeSettings) -> Prompt:
    wanted = max(2, round(total / category_size(settings.granularity, total)))
    levels = "with no subcategories" if wanted <= 9 else "as subcategories of up to 9 categories"
    reference = f"The whole book has {total} entries, and needs about {wanted} groups, {levels}."
    if known:
        reference += "\n\nCategories so far:\n" + "\n".join(" > ".join(path) for path in known)
    lines = (f"e{number}: {_line(leaf, settings)}" for number, leaf in enumerate(chunk, 1))
    return _prompt("filing", "Entries:\n" + "\n".join(lines), reference, settings.prompt)


def read_filing(text: str, chunk: Sequence[Leaf]) -> dict[str, LabelPath]:
    """By entry id. An entry that is listed twice stays where it came first."""
    numbered = {f"e{number}": leaf for number, leaf in enumerate(chunk, 1)}
    roster = Roster({number: leaf.title for number, leaf in numbered.items()})
    answer = read_json(text, keys=["categories"])
    places: dict[str, LabelPath] = {}
    for path, reference in _filed(
        answer.get("categories", answer) if isinstance(answer, dict) else answer, ()
    ):
        if path and (number := roster.find(reference)):
            places.setdefault(numbered[number].id, path[:_DEEPEST])
    return places


def merging(paths: Sequence[LabelPath]) -> Prompt:
    lines = (f"c{number}: {' > '.join(path)}" for number, path in enumerate(paths, 1))
    return _prompt("merging", "Categories:\n" + "\n".join(lines))


def read_merging(text: str, paths: Sequence[LabelPath]) -> dict[LabelPath, LabelPath] | None:
    """Each duplicate, with the category that it joins."""
    answer = read_json(text, keys=["duplicates"])
    groups = answer.get("duplicates") if isinstance(answer, dict) else answer
    if not isinstance(groups, list):
        return None
    roster = Roster({f"c{number}": " > ".join(path) for number, path in enumerate(paths, 1)})
    joins: dict[LabelPath, LabelPath] = {}
    for group in (each for each in groups if isinstance(each, list)):
        same = [paths[int(found[1:]) - 1] for found in map(roster.find, group) if found]
        joins |= {path: joins.get(same[0], same[0]) for path in same if path not in joins}
    return joins


def node_summary(branch: Branch, settings: TreeSettings) -> tuple[Prompt, list[str]]:
    """With the ids of the entries that it shows."""
    shown = chunks([leaf for leaf in branch.all_leaves() if leaf.quotable], settings)[0]
    lines = "\n".join(f"- {_line(leaf, settings)}" for leaf in shown)
    return _prompt("summary", f"Category: {branch.label}\n{lines}"), [leaf.id for leaf in shown]


def entry_summary(leaf: Leaf, settings: TreeSettings) -> Prompt:
    return _prompt("summary", f"Entry: {leaf.title}\n{leaf.text[: settings.chunk_size]}")


def read_summary(text: str) -> str:
    answer = read_json(text, keys=["summary"])
    summary = answer.get("summary") if isinstance(answer, dict) else "" if "{" in text else text
    usable = isinstance(summary, str) and any(map(str.isalpha, summary))
    return " ".join(str(summary).split())[:_LONGEST_SUMMARY] if usable else ""


def _filed(value: Any, above: LabelPath) -> Iterator[tuple[LabelPath, Any]]:
    """Models also nest their categories, or key them by label."""
    if isinstance(value, list):
        for item in value:
            yield from _filed(item, above)
    elif not isinstance(value, Mapping) or ("id" in value and "entries" not in value):
        yield above, value
    elif name := next((key for key in ("path", "label", "name", "category") if key in value), None):
        for key in ("entries", "children", "subcategories"):
            yield from _filed(value.get(key, []), above + _path(value[name]))
    else:
        for label, inner in value.items():
            yield from _filed(inner, above if label == "entries" else above + _path(label))


def _path(given: Any) -> LabelPath:
    steps = given if isinstance(given, list) else [given]
    parts = ">".join(step for step in steps if isinstance(step, str)).split(">")
    labels = (" ".join(part.split())[:_LONGEST_LABEL] for part in parts)
    return tuple(dict.fromkeys(label for label in labels if label.casefold() not in _NO_CATEGORY))


def _line(leaf: Leaf, settings: TreeSettings) -> str:
    names = ", ".join(key for key in (leaf.kind, *leaf.keys[:5]) if key and key != leaf.title)
    text = leaf.text[: characters_read(settings)]
    line = leaf.title + (f" ({names})" if names else "") + (f" | {text}" if text else "")
    return " ".join(line.split())[: settings.chunk_size - 8]


def _prompt(name: str, question: str, reference: str = "", override: str = "") -> Prompt:
    told = prompts.instructions(f"tree_{name}", override, {})
    return Prompt(instructions=told, reference=reference, question=question)
