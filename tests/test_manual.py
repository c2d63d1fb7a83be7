"""The manual's links, labels, commands and code hold."""

import json
import re
import runpy
import shlex
from functools import cache
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

import lorestone
from lorestone.cli import build_app
from tests.support.server import provider, server  # noqa: F401
from tests.support.shared import PROJECT
from tests.support.story import chat

DOCS = PROJECT / "docs"
GUIDES = sorted(DOCS.glob("guides/*.md"))
PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def blocks(page, language):
    return [each.content for each in tokens(page) if each.type == "fence" and each.info == language]


def links(page):
    inline = (child for each in tokens(page) for child in each.children or ())
    targets = (each.attrGet("href") or each.attrGet("src") for each in inline)
    for target in (each for each in targets if each and "://" not in each):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    found = tokens(page)
    headings = (found[place + 1].content for place, each in enumerate(found) if each.type == "heading_open")
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_every_link_and_anchor_resolves():
    broken = [
        f"{page.name}: {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) - {path for path, _ in links(PAGES[0])} == set()


def test_the_generated_pages_are_up_to_date():
    for path, text in runpy.run_path(str(PROJECT / "scripts" / "reference.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, "Run scripts/reference.py."


def test_what_the_guides_say_to_press_is_on_a_page():
    """In a guide, bold words are a label, unless they end in a full stop."""
    scripts = "".join(each.read_text("utf-8") for each in PROJECT.glob("src/lorestone/server/static/**/*.js"))
    text = " ".join(" ".join(each.read_text("utf-8").split()) for each in GUIDES)
    labels = {each for each in re.findall(r"\*\*(.+?)\*\*", text) if each[-1] != "."}
    assert len(labels) > 30
    assert {each for each in labels if each.lower() not in scripts.lower()} == set()


def test_the_guides_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("novel.md").write_text(
        "".join(f"# Chapter {n}\n\n“Wait,” said Marrow, at stone {n}.\n\n" for n in (1, 2, 3)), "utf-8"
    )
    with lorestone.open() as codex:
        codex.configure({"embedder.model": "none"})
        codex.campaign("ashvale", create=True)
    app, lines = build_app(), "".join(block for each in GUIDES for block in blocks(each, "sh")).splitlines()
    assert lines
    for line in lines:
        program, *arguments = shlex.split(line, comments=True)
        result = CliRunner().invoke(app, arguments)
        assert (program, result.exit_code) == ("lorestone", 0), f"{line}\n{result.output}"


def test_the_chat_commands_are_understood(server, campaign, provider):  # noqa: F811
    switch, *others = "".join(blocks(DOCS / "guides/long-chats.md", "chat")).splitlines()
    for line in (*others, switch):
        body = {"model": "writer", "messages": chat(line), "lorestone": {"chat": line}}
        server.post("/c/ashvale/v1/chat/completions", json=body).raise_for_status()
        assert line not in provider.last.text
    server.get("/api/campaigns/ashvale/chats")
    assert any("goose" in each.content for each in campaign.entries())
    assert campaign.settings()["memory.enabled"]


@pytest.mark.parametrize(
    ("guide", "as_of", "told", "kept_back"),
    [("game-master", None, "ferry", "drowned"), ("novel", "Chapter 2", "Heron", "drowns")],
)
def test_a_guides_note_keeps_back_what_it_says(guide, as_of, told, kept_back, campaign, tmp_path):
    [note] = blocks(DOCS / f"guides/{guide}.md", "markdown")
    (vault := tmp_path / "vault").mkdir()
    (vault / "Old Marrow.md").write_text(note, "utf-8")
    campaign.import_file(vault)
    text = campaign.recall(chat("We hail Old Marrow."), as_of=as_of).text
    assert (told in text, kept_back in note, kept_back in text) == (True, True, False)


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    mill = {"uid": 0, "comment": "The Mill", "key": ["ferryman"], "content": "It grinds salt."}
    Path("lorebook.json").write_text(json.dumps({"entries": {"0": mill}}))
    with lorestone.open("world.codex") as codex:
        codex.configure({"embedder.model": "none"})
    [example] = blocks(DOCS / "programs.md", "python")
    exec(example, {})
    assert "It grinds salt." in capsys.readouterr().out
