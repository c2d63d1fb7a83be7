"""Chat messages, as a program hands them over, to a story."""

from collections.abc import Iterable, Mapping
from typing import Any, cast, get_args

from lorestone.chats.story import Cast, Story, head_of, is_bracketed
from lorestone.core.chat import Generation, Message, may_be_narration, speakers_of
from lorestone.core.errors import InvalidError
from lorestone.core.text import Speakers

_SPOKEN = ("user", "assistant")
_new_tuple = tuple.__new__


def story_in(
    messages: Iterable[Mapping[str, Any] | Message],
    *,
    character: str | None = None,
    user: str | None = None,
    generation: str = "normal",
    window: int | None = None,
) -> Story:
    """What isn't the user's, the assistant's or a narrator's between them is what the prompt already has."""
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise InvalidError(
            'Messages are a list, such as [{"role": "user", "content": "We pay the ferryman."}].'
        )
    told, prompt, lines = list[Message](), [], []
    for number, message in enumerate(messages, 1):
        if type(message) is dict:
            said = role, content, name = message.get("role"), message.get("content"), message.get("name", "")
            if role in _SPOKEN and type(content) is str and content and type(name) is str:
                # Nearly all of a long history. A named tuple's own constructor takes twice as long.
                told.append(_new_tuple(Message, said))
                continue
        if isinstance(message, Message):
            told.append(message)
            continue
        role, text = _role_and_text(message, number)
        if role != "user" and role != "assistant":
            prompt.append(text)
            if role == "system" and told and may_be_narration(text) and not is_bracketed(text):
                lines.append((len(told), Message(role, text, str(message.get("name") or ""))))
        elif text or not message.get("tool_calls"):
            told.append(Message(role, text, str(message.get("name") or "")))
    for place, line in [each for each in reversed(lines) if each[0] < len(told)]:
        told.insert(place, line)
    if generation not in get_args(Generation):
        raise InvalidError(
            f"There is no generation type {generation!r}. Use {', '.join(get_args(Generation))}."
        )
    if window is not None and (type(window) is not int or window < 1):
        raise InvalidError(f"A window is the number of messages in the prompt, from 1, and not {window!r}.")
    speakers = speakers_of(told, Speakers(user or "", character or ""))
    return Story(
        told,
        head=head_of("\n".join(prompt)),
        cast=Cast(speakers.character, speakers.user),
        generation=cast(Generation, generation),
        window=window,
    )


def _role_and_text(message: Mapping[str, Any], number: int) -> tuple[Any, str]:
    try:
        role, content = message["role"], message.get("content")
    except (KeyError, TypeError):
        raise InvalidError(f"Message {number} needs a role and a content, and is {message!r:.60}.") from None
    if role not in ("user", "assistant", "system", "developer", "tool", "function"):
        raise InvalidError(f"Message {number} has the role {role!r}. Use user, assistant or system.")
    if isinstance(content, str):
        return role, content
    if content is None and ("content" in message or "tool_calls" in message):
        return role, ""
    if isinstance(content, list) and all(isinstance(part, Mapping) for part in content):
        return role, "\n".join(part["text"] for part in content if isinstance(part.get("text"), str))
    raise InvalidError(f"The content of message {number} must be text, or a list of parts.")
