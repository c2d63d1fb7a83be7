"""Bounds far above any real book, so that a wrong file is refused before it fills the memory."""

from lorestone.model.errors import FormatError

MAX_BYTES = 512 * 2**20
MAX_ENTRIES = 500_000
MAX_NESTING = 100


def check_size(name: str, size: int, *, unpacked: bool = False) -> None:
    if size > MAX_BYTES:
        verb = "unpacks to" if unpacked else "is"
        raise FormatError(
            f"{name} {verb} over {MAX_BYTES // 2**20} MB, the most that can be imported. "
            "If it is lore, split it into smaller files."
        )


def check_count(name: str, count: int) -> None:
    if count > MAX_ENTRIES:
        raise FormatError(
            f"{name} has over {MAX_ENTRIES:,} entries, the most that can be imported at once. "
            "Split it into smaller files."
        )


def too_deep(name: str) -> FormatError:
    return FormatError(
        f"{name} is nested more than {MAX_NESTING} levels deep, which no lore file is. "
        "Export it again from the program that made it."
    )
