"""Labels and summaries with no model, from what a category's entries share and its neighbours' don't."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from lorestone.tree.metadata import prefix_of, without_prefix
from lorestone.tree.plan import Branch, Leaf, capitalised
from lorestone.tree.topics import Topics
from lorestone.tree.visibility import NAMELESS

_LABEL_LENGTH = 42
_TITLE_LENGTH = 40
_TITLES = 4
_MENTIONS = 4
_MOST_READ = 8000
# A topic that scores less says too little of a category to be in its label.
_TELLING = 0.3


@dataclass(frozen=True, slots=True)
class _Context:
    """What a branch is told apart from."""

    topics: Topics
    # In how many of the parent's entries each topic is, and how many entries those are.
    counts: Counter[str]
    size: int
    # The labels above it, folded, and their topics.
    said: frozenset[str]


def describe(root: Branch) -> None:
    """Give each branch the label and the summary that it lacks."""
    if any(not (branch.label and branch.summary) for branch in root.descendants()):
        topics = Topics(_read(root))
        _describe_children(root, _Context(topics, topics.in_book, len(topics), frozenset()))


def _read(root: Branch) -> list[Leaf]:
    """The entries that words are taken from: in a very large book, the first few of each category."""
    held = [[leaf for leaf in branch.leaves if leaf.quotable] for branch in (root, *root.descendants())]
    share = min(1, _MOST_READ / max(1, sum(map(len, held))))
    return [leaf for leaves in held for leaf in leaves[: max(_TITLES + 1, math.ceil(len(leaves) * share))]]


def _describe_children(parent: Branch, around: _Context) -> None:
    topics = around.topics
    taken = {child.label for child in parent.children}
    used: set[str] = set()
    for child in parent.children:
        leaves = _typical_first(child, topics)
        counts = Counter(chain.from_iterable(map(topics.of, leaves)))
        best = _distinctive(leaves, counts, around)
        named: list[str] = []
        if not child.label:
            named = _label(
                child, leaves, [each for each in best if best[each] >= _TELLING and each not in used], around
            )
            used.update(named)
            child.label = _unlike(child.label, taken)
            taken.add(child.label)
        within = _Context(topics, counts, len(leaves), around.said.union(named, [child.label.casefold()]))
        if not child.summary and leaves:
            _summarise(child, leaves, [topic for topic in best if topic not in named], within)
        _describe_children(child, within)


def _label(branch: Branch, leaves: Sequence[Leaf], best: Sequence[str], around: _Context) -> list[str]:
    """Gives the topics that it used."""
    words = {around.topics.spelling(topic): _source(topic, leaves, around.topics) for topic in best[:3]}
    # Entries that share little are best told by example.
    for title, leaf in _examples(leaves[:20], around):
        repeats = any(
            word.casefold() in title.casefold() or title.casefold() in word.casefold() for word in words
        )
        if len(words) < 2 and not repeats:
            words[title] = leaf.id
    while len(words) > 2 and len(", ".join(words)) > _LABEL_LENGTH:
        words.popitem()
    branch.label = (_joined(list(words)) if around.topics.english else ", ".join(words)) or NAMELESS
    branch.label_sources = list(dict.fromkeys(words.values()))
    return list(best[: len(words)])


def _examples(leaves: Sequence[Leaf], around: _Context) -> list[tuple[str, Leaf]]:
    """Titles without a prefix that others share, and those that fit whole first."""
    prefixes = Counter(map(prefix_of, leaves))
    shared = replace(around, said=around.said.union(each for each in prefixes if prefixes[each] > 1))
    titles = [(_short(leaf, shared, _LABEL_LENGTH * 2 // 3).partition(" (")[0], leaf) for leaf in leaves]
    return sorted(titles, key=lambda each: each[0].endswith("…"))


def _summarise(branch: Branch, leaves: Sequence[Leaf], best: Sequence[str], within: _Context) -> None:
    topics = within.topics
    shown = {_short(leaf, within, _TITLE_LENGTH): leaf.id for leaf in leaves[:_TITLES]}
    titles = "; ".join(shown) + ("; and others." if len(leaves) > _TITLES else ".")
    said = f"{branch.label} {titles}".casefold()
    mentions = [topic for topic in best if topics.spelling(topic).casefold() not in said][:_MENTIONS]
    about = f" Mentions {_joined([topics.spelling(topic) for topic in mentions])}." if mentions else ""
    branch.summary = titles + about
    sources = [*shown.values(), *(_source(topic, leaves, topics) for topic in mentions)]
    branch.summary_sources = list(dict.fromkeys(sources))


def _distinctive(leaves: Sequence[Leaf], counts: Counter[str], around: _Context) -> dict[str, float]:
    """Topics with their scores: best first, and no two with a word in common."""
    topics, size = around.topics, len(leaves)
    subjects = set().union(*map(topics.subjects, leaves[:200]))

    def score(topic: str) -> float:
        inside = counts[topic] / size
        outside = (around.counts[topic] - counts[topic] + 0.5) / (around.size - size + 1)
        # A reader looks under a label for the entry of that name, and for most that speak of it.
        home = 1.6 if topic in subjects else 0.7 if topics.is_name(topic) else 0.45
        # Two entries of a few share a word by chance.
        home *= 0.6 if counts[topic] == 2 and topic not in subjects else 1
        share = math.pow(counts[topic] / topics.in_book[topic], 0.3)
        return (
            inside
            * math.log((inside + 0.05) / (outside + 0.05))
            * home
            * share
            * (1.2 if " " in topic else 1)
        )

    scores = {
        topic: score(topic) for topic, count in counts.items() if count > 1 and topic not in around.said
    }
    best: dict[str, float] = {}
    words: set[str] = set()
    for topic in sorted(scores, key=lambda topic: (-scores[topic], topic)):
        if scores[topic] < _TELLING / 2 or len(best) == 3 + _MENTIONS:
            break
        if words.isdisjoint(topic.split()):
            best[topic] = scores[topic]
            words.update(topic.split())
    return best


def _typical_first(branch: Branch, topics: Topics) -> list[Leaf]:
    """Its entries that were read, taking from each of its parts in turn."""
    parts = [[leaf for leaf in branch.leaves if leaf in topics]]
    parts += [_typical_first(child, topics) for child in branch.children]
    ranked = [(rank, leaf) for part in parts for rank, leaf in enumerate(part)]
    return [leaf for _, leaf in sorted(ranked, key=lambda each: each[0])]


def _source(topic: str, leaves: Sequence[Leaf], topics: Topics) -> str:
    return next(leaf.id for leaf in leaves if topic in topics.of(leaf))


def _short(leaf: Leaf, around: _Context, length: int) -> str:
    title = capitalised(without_prefix(leaf.title, around.said))
    if len(title) > length:
        title = title.partition(" (")[0]
    return title if len(title) <= length else title[:length].rsplit(" ", 1)[0].rstrip(",;:-—– ") + "…"


def _unlike(label: str, taken: set[str]) -> str:
    numbered = (f"{label} {number}" for number in range(2, len(taken) + 3))
    return next(each for each in chain([label], numbered) if each not in taken)


def _joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
