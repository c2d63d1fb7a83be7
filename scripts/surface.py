"""Writes tests/surface.txt: every public name, argument, flag, setting, tool and route, a line each."""

import dataclasses
import inspect
import tempfile
from contextlib import closing
from pathlib import Path

import typer
from pydantic import BaseModel
from starlette.routing import Route

import lorestone
from lorestone.cli import build_app
from lorestone.core.settings import definitions
from lorestone.facade.opening import open_runtime
from lorestone.server.app import create_app
from lorestone.server.guard import Access
from lorestone.tools.registry import TOOLS

LIST = Path(__file__).parents[1] / "tests" / "surface.txt"
# Members of public types that are there for Lorestone's own packages. docs/library.md names them.
INTERNAL = (
    "Book.source",
    "Grant.covers",
    "Job.payload",
    "Recall.timers",
    "Trace.accept",
    "Trace.reject",
    "Trace.timing",
    "Trace.warn",
)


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
    yield from (f"{path} {flag}" for each in command.params for flag in each.opts + each.secondary_opts)
    for name, below in getattr(command, "commands", {}).items():
        yield from _commands(below, f"{path} {name}")


def _routes():
    with tempfile.TemporaryDirectory() as folder, closing(open_runtime(Path(folder, "x.codex"))) as runtime:
        app = create_app(runtime, Access())
    yield from (f"route {each.path}" for each in app.routes if type(each) is Route)
    for path, methods in app.openapi()["paths"].items():
        for method, operation in methods.items():
            yield f"route {path} {method.upper()}"
            asked = (each["name"] for each in operation.get("parameters", ()) if each["in"] == "query")
            yield from (f"route {path} {method.upper()} ?{name}" for name in asked)


def surface():
    tools = (f"tool {tool.name}({name})" for tool in TOOLS for name in tool.parameters["properties"])
    settings = (f"setting {key}" for key in definitions())
    commands = _commands(typer.main.get_command(build_app()), "lorestone")
    python = (line for line in _python() if line.split()[1].partition("(")[0] not in INTERNAL)
    return {*python, *commands, *settings, *tools, *_routes()}


if __name__ == "__main__":
    LIST.write_text("".join(f"{line}\n" for line in sorted(surface())), "utf-8")
