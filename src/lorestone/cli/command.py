"""What every command shares: the options that say what it works on, and printing as text or as JSON."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeVar

import typer
from propcache.api import cached_property

import lorestone
from lorestone.cli.output import print_json, say, warn

if TYPE_CHECKING:
    from lorestone.core.book import CampaignRecord
    from lorestone.runtime import Runtime

_F = TypeVar("_F", bound=Callable[..., Any])
_CODEX_HELP = "A file, or a postgresql:// URL. Default: in your data folder."
AsOfOption = Annotated[
    str,
    typer.Option(
        metavar="CHAPTER", help="The world as of this chapter, with nothing later.", show_default=False
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AskKeyOption = Annotated[
    bool, typer.Option("--ask-key", help="Read its key from a prompt, or from standard input.")
]

app = typer.Typer(
    help="The lore and memory engine for long stories.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@dataclass
class OnCodex(ExitStack):
    """Its fields are options. The codex is opened when it is first used, and closed as the command ends."""

    where: Annotated[str | None, typer.Option("--codex", envvar="LORESTONE_CODEX", help=_CODEX_HELP)] = None

    def __post_init__(self) -> None:
        super().__init__()

    @cached_property
    def runtime(self) -> "Runtime":
        from lorestone.facade.opening import open_runtime

        return self.enter_context(closing(open_runtime(self.where)))

    @property
    def codex(self) -> "lorestone.Codex":
        return lorestone.Codex(self.runtime)


@dataclass
class OnCampaign(OnCodex):
    which: Annotated[str | None, typer.Option("--campaign", help="The campaign. Default: the oldest.")] = None

    @property
    def record(self) -> "CampaignRecord":
        return self.runtime.campaign(self.which)

    @property
    def campaign(self) -> "lorestone.Campaign":
        return self.codex.campaign(self.which)


class Shown(NamedTuple):
    """What a command comes to. One that is annotated to return it takes `--json`, which prints `value`."""

    value: object
    text: str
    # Printed with the text. The value has them too.
    warnings: Sequence[str] = ()
    failed: bool = False


def group(name: str, help: str) -> typer.Typer:
    app.add_typer(made := typer.Typer(help=help, no_args_is_help=True), name=name)
    return made


def command(under: typer.Typer = app, name: str | None = None, **settings: Any) -> Callable[[_F], _F]:
    def add(function: _F) -> _F:
        under.command(name, **settings)(with_shared_options(function))
        return function

    return add


def with_shared_options(function: Callable[..., Any]) -> Callable[..., None]:
    """For Typer. A parameter `on` gives way to its class's fields. A text that is returned is printed."""
    signature = inspect.signature(function)
    own = dict(signature.parameters)
    target = own.pop("on").annotation if "on" in own else None
    shared = dict(inspect.signature(target).parameters) if target else {}
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    as_json = inspect.Parameter("as_json", kind, default=False, annotation=JsonOption)
    added = {"as_json": as_json} if signature.return_annotation is Shown else {}
    parameters = own | dict(reversed(shared.items())) | added

    @wraps(function)
    def run(**given: Any) -> None:
        with ExitStack() as stack:
            on = {"on": stack.enter_context(target(*map(given.get, shared)))} if target else {}
            result = function(**on, **{name: given[name] for name in own})
        if isinstance(result, Shown):
            show(result, given["as_json"])
        elif result:
            say(result)

    vars(run)["__signature__"] = inspect.Signature(list(parameters.values()))
    run.__annotations__ = {name: each.annotation for name, each in parameters.items()}
    return run


def show(shown: Shown, as_json: bool) -> None:
    if as_json:
        print_json(shown.value)
    else:
        if shown.text or shown.value == "":
            say(shown.text)
        warn(*shown.warnings)
    if shown.failed:
        raise typer.Exit(1)
