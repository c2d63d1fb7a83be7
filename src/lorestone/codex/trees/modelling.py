"""A tree that a model builds. The old one stands until the last answer is in."""

from collections.abc import Sequence

from lorestone.codex.runtime import Runtime
from lorestone.codex.trees import building, journal, reading, upkeep
from lorestone.codex.trees.consulting import Consultation
from lorestone.model.book import TreeReport
from lorestone.model.connection import Prompt
from lorestone.model.errors import InvalidError, UnavailableError
from lorestone.tree import naming, questions, sorting
from lorestone.tree.plan import Leaf
from lorestone.tree.questions import Path
from lorestone.tree.shape import Shape


def material(runtime: Runtime, campaign_id: str, book_id: str) -> tuple[Shape, list[Leaf]]:
    """The tree as it is, and the entries that a model may read."""
    characters = max(1000, questions.characters_read(runtime.settings(campaign_id).tree))
    with runtime.database.read() as connection:
        shape = reading.shape_of(connection, campaign_id, book_id, characters=characters)
    reading.check_buildable(shape)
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


def build(model: Consultation) -> TreeReport:
    runtime, campaign_id, book_id = model.runtime, model.campaign_id, model.book_id
    shape, shown = material(runtime, campaign_id, book_id)
    first, *rest = questions.chunks(shown, model.settings)
    places = _file(model, "Choosing categories", [first], [], len(shown))
    if places:
        places |= _file(model, "Sorting entries", rest, sorting.categories(places), len(shown))
    places, warnings = _without_duplicates(model, places)
    root = sorting.plan(shown, places)
    if poor := sorting.why_poor(root):
        model.forget()
        raise UnavailableError(
            f"The model built a poor tree for {shape.book.name}: {poor}. The old tree stays. "
            "Try a stronger model or a smaller tree.chunk_size, or build from meaning."
        )
    if root.leaves:
        warnings.append(f"The model gave no place to {len(root.leaves)} of the entries. They are unassigned.")
    warnings += model.summarise(list(root.descendants()))
    naming.describe(root)
    model.progress("Replacing the tree", 0, 1)
    with journal.editing(runtime, campaign_id, book_id) as edit:
        building.replace(edit, root, "model")
        report = edit.finish(building.built(shape.book.name, "with a model", root), warnings=warnings)
    model.forget()
    # This files the entries that the model wasn't shown, and those that came meanwhile.
    upkeep.refile(runtime, campaign_id, book_id)
    return report


def _file(
    model: Consultation, task: str, chunks: Sequence[Sequence[Leaf]], known: Sequence[Path], total: int
) -> dict[str, Path]:
    prompts = [questions.filing(chunk, known, total, model.settings) for chunk in chunks]
    answers = model.ask(task, prompts, lambda number, text: questions.read_filing(text, chunks[number]))
    return {
        entry_id: path
        for chunk, answer in zip(chunks, answers, strict=True)
        for entry_id, path in questions.read_filing(answer, chunk).items()
    }


def _without_duplicates(model: Consultation, places: dict[str, Path]) -> tuple[dict[str, Path], list[str]]:
    if model.settings.duplicates != "none":
        places = sorting.merged_by_words(places)
    paths = sorting.categories(places)
    if model.settings.duplicates != "model" or len(paths) < 2:
        return places, []
    [answer] = model.ask(
        "Merging categories",
        [questions.merging(paths)],
        lambda _, text: questions.read_merging(text, paths) is not None,
    )
    if (joins := questions.read_merging(answer, paths)) is None:
        return places, ["The model didn't say which categories are duplicates. They were merged by words."]
    return sorting.joined(places, joins), []
