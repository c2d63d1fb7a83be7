"""Answers for the scripted model that quote what it was asked. They prove plumbing, not quality."""

import re

from tests.support.provider import text_of


def recap(asked):
    """The first and the last sentence of what it is given, many times over for an arc or a story."""
    story = asked.question.rpartition("The part to recap:\n")[2].partition("\n\nGive most room")[0]
    said = [re.sub(r"^\w+: ", "", line) for line in story.split("\n\n")]
    text = f"{said[0][:200]} {said[-1][-200:]} " * (1 if "The part to recap" in asked.question else 30)
    return {"title": said[0][:30], "recap": text.strip(), "characters": ["Ren", "Nobody"]}


def days(first, last):
    return [f"On day {number} the ferry crossed the river." for number in range(first, last)]


def tool_results(model):
    """Those that the latest request, in OpenAI's dialect, carried."""
    return [text_of(each["content"]) for each in model.asked[-1].body["messages"] if each["role"] == "tool"]
