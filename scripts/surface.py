"""Adds to tests/surface.txt each name, argument, flag, setting, tool and route that the user docs show."""

import dataclasses
import inspect
import re
import tempfile
from contextlib import closing
from itertools import product
from pathlib import Path

import typer
from pydantic import BaseModel
from starlette.routing import Route

import lorestone
from lorestone.cli import build_app
from lorestone.core.settings import definitions
from lorestone.facade.opening import open_runtime
from lorestone.proxy.routes import route_of
from lorestone.server.app import create_app
from lorestone.server.guard import Access
from lorestone.tools.registry import TOOLS

PROJECT = Path(__file__).parents[1]
LIST = PROJECT / "tests" / "surface.txt"
# The pages for contributors, and the one that is written from the list.
PASSED_OVER = ("architecture.md", "benchmarks.md", "contributing.md", "reliability.md", "api.md")


def _callable(name, function):
    yield f"python {name}"
    yield from (f"python {name}({each})" for each in inspect.signature(function).parameters if each != "self")


def _python():
    for name in lorestone.__all__:
        if not inspect.isclass(thing := getattr(lorestone, name)):
            yield from _callable(name, thing)
            continue
        yield f"python {name}"
        fields = [each.name for each in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
        if issubclass(thing, BaseModel):
            fields = [key for key, each in thing.model_fields.items() if not each.exclude]
        yield from (f"python {name}.{each}" for each in fields)
        for member, value in vars(thing).items():
            if inspect.isfunction(value) and member[0] != "_":
                yield from _callable(f"{name}.{member}", value)
            elif isinstance(value, property):
                yield f"python {name}.{member}"


def _commands(command, path):
    yield path
    yield from (
        f"{path} {flag}"
        for each in command.params
        for flag in each.opts + each.secondary_opts
        if flag[0] == "-"
    )
    for name, below in getattr(command, "commands", {}).items():
        yield from _commands(below, f"{path} {name}")


_PROXIED = ("chat/completions", "messages", "completions", "models")


def _routes():
    with tempfile.TemporaryDirectory() as folder, closing(open_runtime(Path(folder, "x.codex"))) as runtime:
        app = create_app(runtime, Access())
    yield from (f"route {each.path}" for each in app.routes if type(each) is Route)
    for base, path in product(("/c/{campaign}/v1", "/v1", "/c/{campaign}/v1/v1", "/v1/v1"), _PROXIED):
        route = route_of(f"{base}/{path}")
        if route and (route.dialect("POST") or route.plain_path("GET")):
            yield f"route {base}/{path}"
    for path, methods in app.openapi()["paths"].items():
        for method, operation in methods.items():
            yield f"route {path} {method.upper()}"
            asked = (each["name"] for each in operation.get("parameters", ()) if each["in"] == "query")
            yield from (f"route {path} {method.upper()} ?{name}" for name in asked)


def surface():
    tools = (f"tool {tool.name}({name})" for tool in TOOLS for name in tool.parameters["properties"])
    tools = (*tools, *(f"tool {tool.name}" for tool in TOOLS))
    settings = (f"setting {key}" for key in definitions())
    commands = _commands(typer.main.get_command(build_app()), "lorestone")
    return {*_python(), *commands, *settings, *tools, *_routes()}


def _pages():
    """Each page's text, and the code on each of its lines."""
    for path in (PROJECT / "README.md", *sorted(PROJECT.glob("docs/**/*.md"))):
        if path.name not in PASSED_OVER:
            parts = (text := path.read_text("utf-8")).split("```")
            prose = (line for part in parts[::2] for line in part.splitlines())
            code = [line for part in parts[1::2] for line in part.splitlines()]
            yield text, code + [" ".join(re.findall("`[^`]+`", line)) for line in prose if "`" in line]


def _signs(line):
    """To show it, a page has all of the first words, and one line of its code has all of the second."""
    kind, *words = line.split()
    if kind == "lorestone":
        return words[:-1], words[-1:]
    if kind == "route":
        # Pages shorten a path's start, and name its parameters as they like.
        *above, last = re.findall(r"/([\w.-]+)", words[0].removeprefix("/api/campaigns/{campaign}")) or [""]
        return above[-1:], [last, *(word[1:] for word in words[2:])]
    if kind == "python" and words[0][0].isupper():
        # A class is shown by `__all__`, and pages call an `ImportReport` a report.
        owner, *names = re.findall(r"\w+", words[0])
        return (re.findall("[A-Z][a-z]+", owner)[-1:] if names else []), names
    return [], re.findall(r"[\w.]+", words[0])


def documented(lines):
    pages = [(text.casefold(), [_words(each) for each in code]) for text, code in _pages()]

    def is_shown(line):
        topics, signs = _signs(line)
        fitting = (code for text, code in pages if all(topic.casefold() in text for topic in topics))
        return any(words >= set(filter(None, signs)) for code in fitting for words in code)

    return set(filter(is_shown, lines))


def _words(code):
    return {*re.findall(r"[\w-]+", code), *re.findall(r"[\w.]+", code)}


if __name__ == "__main__":
    found = surface()
    listed = documented(found) | set(LIST.read_text("utf-8").splitlines())
    # api.md shows a function with all its arguments.
    listed |= {line for line in found if line.startswith("python") and line.partition("(")[0] in listed}
    LIST.write_text("".join(f"{line}\n" for line in sorted(listed)), "utf-8")
