"""`lorestone copy`"""

from typing import Annotated

import typer

from lorestone.cli.options import JsonOption


def register(app: typer.Typer) -> None:
    app.command()(copy)


def copy(
    source: Annotated[str, typer.Argument(help="A .codex file, or a postgresql:// URL.")],
    target: Annotated[str, typer.Argument(help="A new file or database.")],
    as_json: JsonOption = False,
) -> None:
    """Copy a whole codex between a file and PostgreSQL, either way, and check every row."""
    import lorestone
    from lorestone.cli.output import print_json, say
    from lorestone.store.locations import shown

    rows = lorestone.copy(source, target)
    if as_json:
        print_json({"source": shown(source), "target": shown(target), "rows": rows})
        return
    held = ", ".join(f"{table} {rows[table]:,}" for table in ("campaigns", "entries", "revisions", "chats"))
    say(f"Copied {shown(source)} to {shown(target)}: {held}.")
    say(f"All {sum(rows.values()):,} rows were read back, and match.")
