"""`lorestone librarian`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from lorestone.cli.options import CampaignOption, CodexOption, JsonOption

if TYPE_CHECKING:
    from lorestone import Conversation, Librarian

IdArgument = Annotated[
    str, typer.Argument(metavar="ID", help="A conversation's id, or its first characters.")
]


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Write entries with a model that can look things up.", no_args_is_help=True)
    group.command("list")(list_)
    for command in (ask, show, edit, save, delete, restore):
        group.command()(command)
    app.add_typer(group, name="librarian")


def ask(
    message: str,
    conversation: Annotated[
        str | None, typer.Option("--in", metavar="ID", help="Go on with this conversation.")
    ] = None,
    item: Annotated[str | None, typer.Option(help="Start from this item of the inbox.")] = None,
    entry: Annotated[str | None, typer.Option(help="Start from this entry, to revise it.")] = None,
    chat: Annotated[str | None, typer.Option(help="The chat that it reads. Default: the latest.")] = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say something, in a new conversation or an earlier one."""
    from lorestone import InvalidError, LorestoneError

    if conversation and (item or entry or chat):
        raise InvalidError("--item, --entry and --chat start a conversation. Leave them out with --in.")
    with _librarian(codex, campaign) as librarian:
        talk_id = conversation or librarian.begin(item_id=item, entry=entry, chat_id=chat).id
        try:
            talk = librarian.say(talk_id, message)
        except LorestoneError:
            if not conversation:
                librarian.delete(talk_id)
            raise
    _print(talk, as_json, latest=1)


def list_(
    deleted: Annotated[bool, typer.Option("--deleted", help="Those that were deleted.")] = False,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the conversations."""
    from lorestone.cli.items import SHORT_ID
    from lorestone.cli.output import print_json, print_table, say

    with _librarian(codex, campaign) as librarian:
        every = librarian.conversations(deleted=deleted)
    if as_json:
        print_json(every)
    elif every:
        print_table((each.id[:SHORT_ID], f"{each.updated_at:%Y-%m-%d}", each.title) for each in every)
    else:
        say("There are no conversations. `lorestone librarian ask MESSAGE` starts one.")


def show(
    conversation: IdArgument,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a conversation and its draft."""
    with _librarian(codex, campaign) as librarian:
        talk = librarian.conversation(conversation)
    _print(talk, as_json, latest=len(talk.messages))


def edit(
    conversation: IdArgument,
    fields: Annotated[
        list[str] | None, typer.Option("--set", metavar="FIELD=VALUE", help="A field of the draft.")
    ] = None,
    rebase: Annotated[bool, typer.Option("--rebase", help="End a conflict in the draft's favour.")] = False,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change the draft."""
    from lorestone.cli.items import read_fields

    with _librarian(codex, campaign) as librarian:
        _print(librarian.edit(conversation, rebase=rebase, **read_fields(fields or [])), as_json, latest=0)


def save(
    conversation: IdArgument,
    book: Annotated[str | None, typer.Option(help="For a new entry. Default: suggestions.book.")] = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the draft as an entry."""
    from lorestone.cli.entries import entry_json
    from lorestone.cli.output import print_json, say

    with _librarian(codex, campaign) as librarian:
        entry = librarian.save(conversation, book=book)
    print_json(entry_json(entry)) if as_json else say(f"Saved {entry.label}, version {entry.version}.")


def delete(conversation: IdArgument, campaign: CampaignOption = None, codex: CodexOption = None) -> None:
    """Delete a conversation and its draft. `restore` undoes it."""
    from lorestone.cli.output import say

    with _librarian(codex, campaign) as librarian:
        librarian.delete(conversation)
    say(f"Deleted. `lorestone librarian restore {conversation}` brings it back.")


def restore(conversation: IdArgument, campaign: CampaignOption = None, codex: CodexOption = None) -> None:
    """Bring back a conversation that was deleted."""
    from lorestone.cli.output import say

    with _librarian(codex, campaign) as librarian:
        say(f"{librarian.restore(conversation).title or 'The conversation'} is back.")


@contextmanager
def _librarian(codex: str | None, campaign: str | None) -> Iterator["Librarian"]:
    import lorestone

    with lorestone.open(codex) as opened:
        yield opened.campaign(campaign).librarian


def _print(talk: "Conversation", as_json: bool, latest: int) -> None:
    from lorestone.cli.items import SHORT_ID
    from lorestone.cli.output import print_json, say, warn

    if as_json:
        print_json(talk)
        return
    for remark in talk.messages[len(talk.messages) - latest :]:
        who = "You" if remark.role == "user" else "Librarian"
        called = f" ({', '.join(dict.fromkeys(use.tool for use in remark.tools))})" if remark.tools else ""
        say(f"{who}{called}: {remark.content or remark.problem}\n")
    say(f"The draft of conversation {talk.id[:SHORT_ID]}{':' if talk.draft.fields else ' is empty.'}")
    for name, value in talk.draft.fields.items():
        if value:
            say(f"  {name}: {', '.join(map(str, value)) if isinstance(value, list) else value}")
    if talk.secrets_read:
        warn(f"It has read secrets, which the draft may repeat: {', '.join(talk.secrets_read)}.")
