"""Carrying an edit of a text over to another version of that text."""

from difflib import SequenceMatcher


def rebased(base: str, edited: str, current: str) -> str:
    """`current`, with the lines that `edited` changed in `base`. In doubt, `edited` stands."""
    if current == base:
        return edited
    old, new, lines = base.splitlines(), edited.splitlines(), current.splitlines()
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind == "equal":
            continue
        removed = old[start:end]
        if not all(line in lines for line in removed):
            return edited
        following = old[end] if end < len(old) else None
        anchor = removed[0] if removed else following
        place = lines.index(anchor) if anchor in lines else len(lines)
        for line in removed:
            lines.remove(line)
        lines[place:place] = [line for line in new[new_start:new_end] if not line or line not in lines]
    return "\n".join(lines)
