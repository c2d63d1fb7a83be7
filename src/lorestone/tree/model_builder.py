"""A tree that a model builds. The old one stands until the last answer, and if the new is no good."""

from collections.abc import Mapping, Sequence

from lorestone.core.book import TreeReport
from lorestone.core.connection import Prompt
from lorestone.core.errors import InvalidError, UnavailableError
from lorestone.index.words import Analyser
from lorestone.runtime import Runtime
from lorestone.tree import builders, journal, labels, loader, questions, upkeep
from lorestone.tree.model_calls import TreeModel
from lorestone.tree.plan import Branch, Leaf
from lorestone.tree.questions import LabelPath
from lorestone.tree.shape import Shape

# A smaller book may well belong in one category.
_FEWEST_TO_SPREAD = 12


def merged_by_words(places: Mapping[str, LabelPath]) -> dict[str, LabelPath]:
    """`People & Places` joins `Places and people`, and `Inn` joins `Inns`. The first spelling stays."""
    analyser = Analyser("english")
    first: dict[tuple[LabelPath, object], str] = {}

    def merged(path: LabelPath) -> LabelPath:
        above: LabelPath = ()
        for label in path:
            above += (first.setdefault((above, frozenset(analyser.terms(label)) or label), label),)
        return above

    return {entry_id: merged(path) for entry_id, path in places.items()}


def joined(places: Mapping[str, LabelPath], joins: Mapping[LabelPath, LabelPath]) -> dict[str, LabelPath]:
    def moved(path: LabelPath) -> LabelPath:
        for depth in range(len(path), 0, -1):
            if joins.get(path[:depth], path[:depth]) != path[:depth]:
                return joins[path[:depth]] + path[depth:]
        return path

    return {entry_id: moved(path) for entry_id, path in places.items()}


def categories(places: Mapping[str, LabelPath]) -> list[LabelPath]:
    return sorted({path[:depth] for path in places.values() for depth in range(1, len(path) + 1)})


def plan(leaves: Sequence[Leaf], places: Mapping[str, LabelPath]) -> Branch:
    root = Branch()
    for leaf in leaves:
        branch = root
        for label in places.get(leaf.id, ()):
            branch = branch.child(label)
            branch.label_sources.append(leaf.id)
        branch.leaves.append(leaf)
    return root


def why_poor(root: Branch) -> str | None:
    total = len(root.all_leaves())
    if len(root.leaves) > total / 2:
        return f"it left {len(root.leaves)} of {total} entries unassigned"
    sizes = [len(branch.leaves) for branch in root.descendants() if branch.leaves]
    if total >= _FEWEST_TO_SPREAD and max(sizes) > 0.8 * sum(sizes):
        return f"it put {max(sizes)} of {total} entries in one category"
    if total >= _FEWEST_TO_SPREAD and len(sizes) > 0.8 * sum(sizes):
        return f"it made {len(sizes)} categories for {sum(sizes)} entries"
    return None


def material(runtime: Runtime, campaign_id: str, book_id: str) -> tuple[Shape, list[Leaf]]:
    """The tree as it is, and the entries that a model may read."""
    characters = max(1000, questions.characters_read(runtime.settings(campaign_id).tree))
    shape = runtime.read(loader.shape_of, campaign_id, book_id, characters=characters)
    loader.check_buildable(shape)
    if not (shown := [leaf for leaf in shape.leaves if leaf.quotable]):
        raise InvalidError(
            f"The book {shape.book.name} has no entry that is public and enabled, and a model reads no "
            "others. Build its tree from meaning."
        )
    return shape, shown


def first_prompt(runtime: Runtime, campaign_id: str, book_id: str) -> Prompt:
    _, shown = material(runtime, campaign_id, book_id)
    settings = runtime.settings(campaign_id).tree
    return questions.filing(questions.chunks(shown, settings)[0], [], len(shown), settings)


def build(model: TreeModel) -> TreeReport:
    runtime, campaign_id, book_id = model.runtime, model.campaign_id, model.book_id
    shape, shown = material(runtime, campaign_id, book_id)
    first, *rest = questions.chunks(shown, model.settings)
    places = _file(model, "Choosing categories", [first], [], len(shown))
    if places:
        places |= _file(model, "Sorting entries", rest, categories(places), len(shown))
    places, warnings = _without_duplicates(model, places)
    root = plan(shown, places)
    if poor := why_poor(root):
        model.forget()
        raise UnavailableError(
            f"The model built a poor tree for {shape.book.name}: {poor}. The old tree stays. "
            "Try a stronger model or a smaller tree.chunk_size, or build from meaning."
        )
    if root.leaves:
        warnings.append(f"The model gave no place to {len(root.leaves)} of the entries. They are unassigned.")
    warnings += model.summarise(list(root.descendants()))
    labels.describe(root)
    model.progress("Replacing the tree", 0, 1)
    with journal.editing(runtime, campaign_id, book_id) as edit:
        builders.replace(edit, root, "model")
        report = edit.finish(builders.built(shape.book.name, "with a model", root), warnings=warnings)
    model.forget()
    # This files the entries that the model wasn't shown, and those that came meanwhile.
    upkeep.refile(runtime, campaign_id, book_id)
    return report


def _file(
    model: TreeModel, task: str, chunks: Sequence[Sequence[Leaf]], known: Sequence[LabelPath], total: int
) -> dict[str, LabelPath]:
    prompts = [questions.filing(chunk, known, total, model.settings) for chunk in chunks]
    answers = model.ask(task, prompts, lambda number, text: questions.read_filing(text, chunks[number]))
    return {
        entry_id: path
        for chunk, answer in zip(chunks, answers, strict=True)
        for entry_id, path in questions.read_filing(answer, chunk).items()
    }


def _without_duplicates(
    model: TreeModel, places: dict[str, LabelPath]
) -> tuple[dict[str, LabelPath], list[str]]:
    if model.settings.duplicates != "none":
        places = merged_by_words(places)
    paths = categories(places)
    if model.settings.duplicates != "model" or len(paths) < 2:
        return places, []
    [answer] = model.ask(
        "Merging categories",
        [questions.merging(paths)],
        lambda _, text: questions.read_merging(text, paths) is not None,
    )
    if (joins := questions.read_merging(answer, paths)) is None:
        return places, ["The model didn't say which categories are duplicates. They were merged by words."]
    return joined(places, joins), []
