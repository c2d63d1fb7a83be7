"""`lorestone jobs`."""

from typing import Annotated

import typer

from lorestone.cli.options import CodexOption, JsonOption


def register(app: typer.Typer) -> None:
    app.command()(jobs)


def jobs(
    cancel: Annotated[str | None, typer.Option(metavar="ID", help="Stop this job.")] = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """List background work with its progress, or cancel some."""
    import lorestone
    from lorestone.cli.output import print_json, print_table, say

    with lorestone.open(codex) as opened:
        found = [opened.cancel_job(cancel)] if cancel else opened.jobs()
    if as_json:
        print_json(found)
    elif not found:
        say("There are no jobs.")
    else:
        print_table(
            (
                job.id,
                job.kind,
                job.state,
                job.error
                or (job.result or {}).get("done")
                or (job.task and f"{job.task}: {job.done} of {job.total}"),
            )
            for job in found
        )
