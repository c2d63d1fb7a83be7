"""Writes the manual's generated pages from the code. Run it with the project's Python."""

import inspect
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import get_args

import lorestone
from lorestone.core.settings import Settings, definitions
from lorestone.doctor.checks import CHECKS

PROJECT = Path(__file__).parents[1]
NOTE = "<!-- Written by scripts/reference.py. -->"
SETTINGS = f"""\
# Settings

{NOTE}

Change them on the Settings page, with `campaign.configure({{...}})`, or:

```sh
lorestone config recall.limit 14                   # for every campaign that doesn't set its own
lorestone config recall.limit 6 --campaign mine    # for one
lorestone config recall.limit --unset
```

Each is shown with its default. Those marked *codex* have one value for the whole codex. Lists and tables are
typed as JSON."""
DOCTOR = f"""\
# The doctor

{NOTE}

The Doctor page and `lorestone doctor` give each finding a cause and a cure. The command exits with 1 while
an error is left. It makes two short calls to each connection, loads the embedder and lists each vault, unless
it is `--offline`.

`--fix` never deletes an entry, or changes a locked or read-only one. `--undo` takes back the latest fixes.
`slow-regex` can miss a pattern that is slow only on unusual text. `--list` says what each check finds, and
`--only` takes its name:

| severity | checks |
|---|---|"""
API = f"""\
# Names for programs

{NOTE}

Programs may rely on these. [Python and REST](programs.md) shows them in use, and `help()`, `--help` and
`/openapi.json` explain each. Commands also take `--codex` and, where they make sense, `--campaign` and
`--json`. In a route, `…` is `/api/campaigns/{{campaign}}`."""
BOUNDS = {"ge": "≥", "gt": ">", "le": "≤"}
COMMON_FLAGS = ("--codex", "--campaign", "--json")


def values_of(field):
    choices = [f"`{choice}`" for choice in get_args(field.annotation) if isinstance(choice, str)]
    bounds = [
        f"{sign}{getattr(rule, name)}"
        for rule in field.metadata
        for name, sign in BOUNDS.items()
        if hasattr(rule, name)
    ]
    return ", ".join(choices + bounds)


def settings():
    yield SETTINGS
    defaults, last_group = Settings().flat(), None
    for key, setting in definitions().items():
        if (group := key.partition(".")[0]) != last_group:
            yield f"\n## {group}\n"
            last_group = group
        facts = (f"`{json.dumps(defaults[key])}`", values_of(setting.field), "*codex*" * setting.codex_only)
        yield f"- `{key}` ({'; '.join(filter(None, facts))}): {setting.help}"


def doctor():
    yield DOCTOR
    for severity in ("error", "warning", "advice"):
        names = (f"`{each.name}`" for each in CHECKS if each.severity == severity)
        yield f"| {severity} | {', '.join(names)} |"


def _promised(kind):
    lines = (PROJECT / "tests" / "surface.txt").read_text("utf-8").splitlines()
    return [line.partition(" ")[2] for line in lines if line.split()[0] == kind]


def _member(owner, name):
    if not inspect.isfunction(function := getattr(owner, name, None)):
        return f"`{name}`"
    return f"`{name}({', '.join(each for each in inspect.signature(function).parameters if each != 'self')})`"


def _python():
    members = defaultdict(list)
    for name in _promised("python"):
        if "(" not in name:
            owner, _, member = name.rpartition(".")
            members[owner].append(_member(getattr(lorestone, owner) if owner else lorestone, member))
    alone = [each for each in members.pop("") if each.strip("`") not in members]
    for owner, names in (("lorestone", alone), *members.items()):
        yield f"- **{owner}**: {', '.join(names)}"


def _commands():
    flags = defaultdict(list)
    for line in _promised("lorestone"):
        command, flag = re.fullmatch(r"(.*?)(?:(?:^| )(-\S+))?", line).groups()
        flags[command] += [flag] if flag and flag not in COMMON_FLAGS else []
    return (" ".join(filter(None, ("lorestone", command, *each))) for command, each in flags.items())


def _routes():
    uses = defaultdict(dict)
    for line in _promised("route"):
        path, *words = line.replace("/api/campaigns/{campaign}", "…").split()
        uses[path] |= dict.fromkeys(words)
    return (" ".join((path, *sorted(words, key=lambda each: each[0] == "?"))) for path, words in uses.items())


def api():
    yield from (API, "\n## Python\n", *_python())
    yield from ("\n## Commands\n\n```", *_commands(), "```")
    yield from ("\n## Routes\n\n```", *_routes(), "```")


def pages():
    return {
        PROJECT / "docs" / f"{each.__name__}.md": "\n".join(each()) + "\n" for each in (settings, doctor, api)
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
