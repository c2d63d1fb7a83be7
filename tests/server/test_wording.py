"""The server's messages as the pages word them, by the pages' own script in Node.js."""

import ast
import json
import re
import shlex
import shutil
import subprocess

import pytest

from lorestone.core.settings import definitions
from tests.support.shared import PROJECT

SOURCE = PROJECT / "src" / "lorestone"
_SCRIPT = """
const [messages, keys] = JSON.parse((await import("node:fs")).readFileSync(0, "utf8"));
const nameOf = (key) => (keys.includes(key) ? key.toUpperCase() : undefined);
const link = ({ text, page, campaign, query }) => [text, page, campaign, query?.for].filter(Boolean);
const shown = (each) => (each.page ? `[${link(each).join("|")}]` : (each.code ?? each));
console.log(JSON.stringify(messages.map((message) => forPages(message, nameOf).map(shown).join(""))));
"""
# No page shows what these say, or no page can do what they name.
_TERMINAL = (
    "cli/",
    "evaluation/",
    "installer",
    "server/listen",
    "server/guard",
    "store/copying",
    "store/locations",
    "store/postgres",
)
_NO_PAGE = re.compile(r"lorestone key embedder|serve --upstream")


def on_pages(messages):
    node = shutil.which("node") or pytest.skip("needs Node.js on the PATH")
    script = (SOURCE / "server/static/core/cures.js").read_text("utf-8") + _SCRIPT
    given = json.dumps([list(messages), list(definitions())])
    done = subprocess.run(
        [node, "--input-type=module", "-e", script],
        input=given,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    return json.loads(done.stdout)


def sentences_in(node):
    """Each string but the docstrings, with X for what is filled in, and a doctor's command spelt out."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(
            part.value if isinstance(part, ast.Constant) else filled(part.value) for part in node.values
        )
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from sentences_in(child)


def filled(node):
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "subject.command":
        words = (each.value if isinstance(each, ast.Constant) else "X" for each in node.args)
        return f"`lorestone {shlex.join(words)}`"
    return " --campaign X" if ast.unparse(node) == "flag" else "X"


def test_no_message_sends_a_page_to_the_terminal():
    command = re.compile(r"`lorestone \w|(?<!\w)lorestone [a-z]|\w --[a-z]")
    texts = {path: path.read_text("utf-8") for path in SOURCE.rglob("*.py")}
    messages = [
        sentence
        for path, text in texts.items()
        if not path.relative_to(SOURCE).as_posix().startswith(_TERMINAL)
        and re.search(r"lorestone [a-z]| --[a-z]|\.command\(", text)
        for sentence in sentences_in(ast.parse(text))
        if command.search(sentence) and "\n" not in sentence
    ]
    assert len(messages) > 40
    assert [each for each in on_pages(messages) if command.search(_NO_PAGE.sub("", each))] == []


def test_commands_keys_ids_and_patterns_become_links_and_sentences(server):
    refused = server.patch("/api/settings", json={"commands.prefix": "go"}).json()["error"]["message"]
    wanted = {
        "Run `lorestone connection add`.": "Add a connection on the [Connections|connections] page.",
        'It is in use. Run `lorestone config keeper.connection --unset --campaign "vesk"` first.': (
            "It is in use. Clear [“KEEPER.CONNECTION”|settings|vesk] first."
        ),
        "Run `lorestone config proxy.paused false`.": "Switch off [“PROXY.PAUSED”|settings|codex].",
        "It needs tools.enabled.": "It needs [“TOOLS.ENABLED”|settings].",
        "This campaign has no chat with the id 0a1b. `lorestone chats` lists them.": (
            "This campaign has no such chat. The [Story|story] page lists them."
        ),
        "It is a database. If it is a codex, open it with --codex.": (
            "It is a database. If it is a backup, restore it on the [Import and export|files] page."
        ),
        "notes.md and recall.limit.json are empty.": "notes.md and recall.limit.json are empty.",
    }
    *worded, prefix = on_pages([*wanted, refused])
    assert worded == list(wanted.values())
    assert "as its description says" in prefix and "^" not in prefix
