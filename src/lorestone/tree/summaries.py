"""Summaries written again, from the entries' own words or by a model."""

import re
from collections.abc import Sequence
from dataclasses import replace

from lorestone.core.book import TreeReport
from lorestone.core.errors import ConflictError, InvalidError, UnavailableError
from lorestone.core.text import counted, split_decorators
from lorestone.core.view import View, check_open_to_models
from lorestone.runtime import Runtime
from lorestone.store import entries
from lorestone.tree import journal, labels, loader, questions, stale_labels
from lorestone.tree.model_calls import TreeModel
from lorestone.tree.plan import leaf_of

_OPENING = re.compile(r".{20,240}(?:[.!?](?=\s|$)|[。！？])|.{1,240}$|.{1,240}(?=\s)|.{1,240}")


def of_nodes(
    runtime: Runtime, campaign_id: str, book_id: str, node_ids: Sequence[str], model: TreeModel | None
) -> TreeReport:
    shape = runtime.read(loader.shape_of, campaign_id, book_id)
    root, branches = shape.as_plan()
    chosen = {key: branches[key] for key in node_ids if key in branches}
    for branch in chosen.values():
        branch.summary = ""
    warnings = model.summarise(list(chosen.values())) if model else []
    labels.describe(root)
    with journal.editing(runtime, campaign_id, book_id) as edit:
        now = edit.nodes
        # One that someone has described meanwhile keeps their words.
        kept = [key for key in chosen if key in now and now[key].summary == shape.nodes[key].summary]
        edit.save(*(stale_labels.summarised(now[key], chosen[key]) for key in kept))
        report = edit.finish(f"Summarised {counted(len(kept), 'node')}.", warnings=warnings)
    if model:
        model.forget()
    return report


def of_entry(
    runtime: Runtime, campaign_id: str, book_id: str, entry_id: str, model: TreeModel | None
) -> TreeReport:
    """With no model, its opening sentences."""
    entry = runtime.read(entries.get, View(campaign_id), entry_id)
    text = " ".join(split_decorators(entry.content)[1].split())
    if not (opening := _OPENING.match(text)):
        raise InvalidError(f"{entry.label} has no content to summarise. Write some first.")
    summary = opening[0]
    if model:
        check_open_to_models(entry)
        prompt = questions.entry_summary(replace(leaf_of(entry), text=text), model.settings)
        [answer] = model.ask("Summarising the entry", [prompt], lambda _, said: questions.read_summary(said))
        model.forget()
        if not (summary := questions.read_summary(answer)):
            raise UnavailableError(f"The model gave no summary of {entry.label}. Try a stronger model.")
    with journal.editing(runtime, campaign_id, book_id) as edit:
        if (now := edit.entry(entry_id)).summary != entry.summary:
            raise ConflictError(f"{entry.label} was given a summary meanwhile. Ask again to replace that.")
        edit.revise(now, {"summary": summary}, "model" if model else "person")
        return edit.finish(f"Summarised {entry.label}.")
