"""`lorestone librarian`."""

from typing import Annotated

import typer

import lorestone
from lorestone.cli.asking import read_fields
from lorestone.cli.command import AsOfOption, OnCampaign, Shown, command, group
from lorestone.cli.output import SHORT_ID, entry_json, lines, spelt, table
from lorestone.core.errors import InvalidError, LorestoneError

IdArgument = Annotated[
    str, typer.Argument(metavar="ID", help="A conversation's id, or its first characters.")
]

talks = group("librarian", "Write entries with a model that can look things up.")


@command(talks, "list")
def list_(
    on: OnCampaign,
    deleted: Annotated[bool, typer.Option("--deleted", help="Those that were deleted.")] = False,
) -> Shown:
    """List the conversations."""
    every = on.campaign.librarian.conversations(deleted=deleted)
    rows = ((each.id[:SHORT_ID], f"{each.updated_at:%Y-%m-%d}", each.title) for each in every)
    return Shown(
        every, table(rows) or "There are no conversations. `lorestone librarian ask MESSAGE` starts one."
    )


@command(talks)
def ask(
    on: OnCampaign,
    message: str,
    conversation: Annotated[
        str | None, typer.Option("--in", metavar="ID", help="Go on with this conversation.")
    ] = None,
    item: Annotated[str | None, typer.Option(help="Start from this item of the inbox.")] = None,
    entry: Annotated[str | None, typer.Option(help="Start from this entry, to revise it.")] = None,
    chat: Annotated[str | None, typer.Option(help="The chat that it reads. Default: the latest.")] = None,
    as_of: AsOfOption = "",
) -> Shown:
    """Say something, in a new conversation or an earlier one."""
    if conversation and (item or entry or chat or as_of):
        raise InvalidError(
            "--item, --entry, --chat and --as-of start a conversation. Leave them out with --in."
        )
    librarian = on.campaign.as_of(as_of).librarian
    talk_id = conversation or librarian.begin(item_id=item, entry=entry, chat_id=chat).id
    try:
        return _shown(librarian.say(talk_id, message), latest=1)
    except LorestoneError:
        if not conversation:
            librarian.delete(talk_id)
        raise


@command(talks)
def show(on: OnCampaign, conversation: IdArgument) -> Shown:
    """Print a conversation and its draft."""
    talk = on.campaign.librarian.conversation(conversation)
    return _shown(talk, latest=len(talk.messages))


@command(talks)
def edit(
    on: OnCampaign,
    conversation: IdArgument,
    fields: Annotated[
        list[str] | None, typer.Option("--set", metavar="FIELD=VALUE", help="A field of the draft.")
    ] = None,
    rebase: Annotated[bool, typer.Option("--rebase", help="End a conflict in the draft's favour.")] = False,
) -> Shown:
    """Change the draft."""
    return _shown(
        on.campaign.librarian.edit(conversation, rebase=rebase, **read_fields(fields or [])), latest=0
    )


@command(talks)
def save(
    on: OnCampaign,
    conversation: IdArgument,
    book: Annotated[str | None, typer.Option(help="For a new entry. Default: suggestions.book.")] = None,
) -> Shown:
    """Write the draft as an entry."""
    entry = on.campaign.librarian.save(conversation, book=book)
    return Shown(entry_json(entry), f"Saved {entry.label}, version {entry.version}.")


@command(talks)
def delete(on: OnCampaign, conversation: IdArgument) -> str:
    """Delete a conversation and its draft. `restore` undoes it."""
    on.campaign.librarian.delete(conversation)
    return f"Deleted. `lorestone librarian restore {conversation}` brings it back."


@command(talks)
def restore(on: OnCampaign, conversation: IdArgument) -> str:
    """Bring back a conversation that was deleted."""
    return f"{on.campaign.librarian.restore(conversation).title or 'The conversation'} is back."


def _shown(talk: "lorestone.Conversation", latest: int) -> Shown:
    said = []
    for remark in talk.messages[len(talk.messages) - latest :]:
        who = "You" if remark.role == "user" else "Librarian"
        called = f" ({', '.join(dict.fromkeys(use.tool for use in remark.tools))})" if remark.tools else ""
        said.append(f"{who}{called}: {remark.content or remark.problem}\n")
    said += [f"It sees the story as of {talk.as_of}."] if talk.as_of else []
    said.append(f"The draft of conversation {talk.id[:SHORT_ID]}{':' if talk.draft.fields else ' is empty.'}")
    said += [f"  {name}: {spelt(value)}" for name, value in talk.draft.fields.items() if value]
    secrets = f"It has read secrets, which the draft may repeat: {', '.join(talk.secrets_read)}."
    return Shown(talk, lines(*said), [secrets] if talk.secrets_read else [])
