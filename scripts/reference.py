"""Writes docs/settings.md from the settings' definitions. Run it with the project's Python."""

import json
from pathlib import Path
from typing import get_args

from lorestone.core.settings import Settings, definitions

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"
OPENING = """\
# Settings

<!-- Written by scripts/reference.py. -->

```sh
lorestone config                                   # all of them
lorestone config recall.limit 14                   # for every campaign that doesn't set its own
lorestone config recall.limit 6 --campaign mine    # for one
lorestone config recall.limit --unset
```

A campaign's value beats the codex's, which beats the default. Those marked *codex* have one value for the
whole codex, wherever they are set. Lists and tables are typed as JSON.
In Python: `campaign.configure({...})`.
"""
BOUNDS = {"ge": "≥", "gt": ">", "le": "≤"}


def values_of(field):
    choices = [f"`{choice}`" for choice in get_args(field.annotation) if isinstance(choice, str)]
    bounds = [
        f"{sign} {getattr(rule, name)}"
        for rule in field.metadata
        for name, sign in BOUNDS.items()
        if hasattr(rule, name)
    ]
    return ", ".join(choices + bounds)


def page():
    lines, defaults, last_group = [OPENING.rstrip()], Settings().flat(), None
    for key, setting in definitions().items():
        if (group := key.partition(".")[0]) != last_group:
            lines += ["", f"## {group}", "", "| setting | default | values | meaning |", "|---|---|---|---|"]
            last_group = group
        name = f"`{key}`" + " (*codex*)" * setting.codex_only
        lines.append(
            f"| {name} | `{json.dumps(defaults[key])}` | {values_of(setting.field)} | {setting.help} |"
        )
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
