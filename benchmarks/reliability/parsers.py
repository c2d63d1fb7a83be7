"""Each parser that we wrote, as a function of bytes, with a few sound inputs to start from.

A parser may refuse its input with a `LorestoneError`. Anything else that it raises is a crash.
"""

import io
import json
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import lorestone
from lorestone.chats import asides
from lorestone.chats.paths import follow
from lorestone.chats.story import Habits, read_story
from lorestone.core import entry
from lorestone.core import text as core_text
from lorestone.core.chat import Hints, Message
from lorestone.core.results import Block
from lorestone.formats import manuscript, registry
from lorestone.formats.source import Source
from lorestone.index.js_regex import SlowRegexError, parse_regex
from lorestone.llm.answers import read_json
from lorestone.proxy.cutting import strip_commands
from lorestone.proxy.dialects import anthropic, openai
from lorestone.proxy.placement import place_lore
from lorestone.proxy.replies import ReplyReader, StreamCheck
from lorestone.server import markdown
from tests.formats.documents import article, column, epub, pdf, point, wiki

_DIALECTS = openai.DIALECT, anthropic.DIALECT
_ENTRY = {"uid": 1, "key": ["Marrow"], "comment": "Marrow", "content": "Rows.", "position": 4, "depth": 2}
_V2 = {"id": 1, "keys": ["a"], "name": "A", "content": "B", "enabled": True, "extensions": {"depth": 1}}
_CARD = {"spec": "chara_card_v3", "data": {"name": "Odile", "character_book": {"entries": [_V2]}}}
_NOTE = "---\ntags: [lorebook]\nkeys: [a]\npriority: 3\n---\n# Vesk\n> [!note] a\n[[b|c]] %%x%% `= this.a` #d"
_PAGE = "<h1 id='a'>Tam</h1><ol><li>A</li></ol><table><tr><td rowspan='2'>B</td><td>C</td></tr></table>"
_WORDS = '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>Rain.</w:t></w:r></w:p></w:body></w:document>'
_JSON_FILES = [
    {"entries": {"1": _ENTRY}},
    {"entries": [_V2]},
    _CARD,
    {"lorebookVersion": 5, "entries": [{"text": "a", "keys": ["b"], "contextConfig": {"budgetPriority": 1}}]},
    {
        "kind": "memory",
        "entries": [{"name": "a", "entry": "b", "keywords": ["c"], "priority": 1, "weight": 1}],
    },
    {"type": "risu", "data": [{"key": "a,b", "content": "c", "insertorder": 1, "mode": "normal"}]},
    [{"keys": "a,b", "value": "c", "type": "character", "title": "d"}],
    {"worldinfo": [{"key": "a", "keysecondary": "", "content": "b", "selective": False}]},
]


def _text(data):
    return data.decode(errors="replace")


def _zipped(name, content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return packed.getvalue()


def _reading(name, wrap=lambda data: data, read=registry.read):
    return lambda data: read(Source(name, wrap(data)))


def _exports():
    """The project's own files, in the formats that only it can write."""
    with tempfile.TemporaryDirectory() as folder, lorestone.open(Path(folder, "x.codex")) as codex:
        codex.configure({"embedder.model": "none"})
        campaign = codex.campaign("ashvale", create=True)
        campaign.record("Marrow", "Rows.", keys=["Marrow"], rules={"sticky": 2})
        campaign.export_file(Path(folder, "out.json"), format="campaign")
        return [Path(folder, "out.json").read_bytes()]


def _card_picture():
    import base64

    from PIL import Image, PngImagePlugin

    (texts := PngImagePlugin.PngInfo()).add_text(
        "chara", base64.b64encode(json.dumps(_CARD).encode()).decode()
    )
    Image.new("RGB", (1, 1)).save(picture := io.BytesIO(), "PNG", pnginfo=texts)
    return picture.getvalue()


def _regex(data):
    pattern, _, text = _text(data).partition("\n")
    with suppress(SlowRegexError):
        if compiled := parse_regex(pattern):
            compiled.count(text)


def _entry_text(data):
    lore = lorestone.Lore(title=(text := _text(data)), content=text, keys=[text])
    core_text.expand_content(core_text.split_decorators(text)[1], core_text.Speakers("Ren", "Odile"))
    entry.unaware(lore), entry.conditions(lore)
    assert "<script" not in markdown.render(text, lambda title: "/entry")
    asides.story_of(Message("user", text), "!")


def _request(data):
    """Messages are parted by NUL, and the first byte of each is its role."""
    roles = ("system", "user", "assistant")
    messages = [
        {"role": roles[part[0] % 3], "content": _text(part[1:])} for part in data.split(b"\0") if part
    ]
    for dialect in _DIALECTS:
        body = {"messages": messages}
        story = read_story(list(dialect.pieces(body)), Hints(), Habits())
        place = follow([], "campaign", story, Hints())
        follow([place.tree] if place.tree else [], "campaign", story, Hints())
        body = strip_commands(body, story, "!")
        story = read_story(list(dialect.pieces(body)), Hints(), Habits())
        blocks = [
            Block(each, f"lore {each}", 1) for each in ("system", "before_note", "at_depth", "last_user")
        ]
        assert "lore last_user" in str(place_lore(dialect, body, story, blocks))


def _stream(data):
    for dialect in _DIALECTS:
        check, reader = StreamCheck(dialect), ReplyReader(dialect)
        reader.feed_stream(check.feed(data) + check.end())
        reader.text.encode()


def targets():
    def encoded(*texts):
        return [each.encode() for each in texts]

    chat = '{"user_name":"a","character_name":"b"}\n{"name":"b","is_user":false,"mes":"c","swipes":["c","d"]}'
    request = "\x03[Start a new Chat]\0\x02Odile: Yes?\0\x01!pin a\n[Author's note]\n\nHm.\0\x02[Lorestone] b"
    stream = 'data: {"choices":[{"delta":{"content":"a"}}]}\n\n'
    stream += 'data: {"delta":{"type":"text_delta","text":"b"}}\n\ndata: [DONE]\n'
    return {
        "lorebooks and cards in JSON": (_reading("x.json"), encoded(*map(json.dumps, _JSON_FILES))),
        "portable campaigns": (_reading("x.json"), _exports()),
        "PNG cards": (_reading("x.png"), [_card_picture()]),
        "archives": (
            _reading("x.charx"),
            [_zipped("card.json", json.dumps(_CARD)), _zipped("v/a.md", _NOTE)],
        ),
        "Obsidian notes": (_reading("x.zip", lambda data: _zipped("v/a.md", data)), encoded(_NOTE)),
        "Markdown": (_reading("x.md"), encoded(_NOTE, "# People\n## Tam\nKeys: a, b\nRows.\n")),
        "CSV": (_reading("x.csv"), encoded('title,content,keys,sticky\na,"b ""c""",d;e,2\n')),
        "chat logs": (_reading("x.jsonl"), encoded(chat)),
        "manuscripts": (
            _reading("x.txt", read=manuscript.read),
            encoded("# One\n\nRain.\n\n***\n\nSun.", chat),
        ),
        "DOCX": (
            _reading("x.docx", lambda data: _zipped("word/document.xml", data), manuscript.read),
            encoded(_WORDS),
        ),
        "PDF": (_reading("x.pdf"), [pdf([column("Tam\n\nHe works the win-\nch.\nA  B\n1  2")] * 2)]),
        "web pages": (_reading("x.html"), encoded(_PAGE)),
        "EPUB": (
            _reading("x.epub", lambda data: epub({"a.xhtml": data}, point("A", "a.xhtml#a") * 2)),
            encoded(_PAGE),
        ),
        "wikis": (_reading("x.xml"), [wiki(article("Tam", "{{Infobox|a=[[b]]}}\n== C ==\n{|\n| d\n|}"))]),
        "regex keys": (_regex, encoded("/(?<a>[^\\d\\u00e9-z]+?)\\k<a>\\b\\p{L}{2,3}/iu\nsome text")),
        "a model's JSON": (
            lambda data: read_json(_text(data), ["entries"]),
            encoded('<think>a</think>```json\n{"entries": [{"id": 1,'),
        ),
        "an entry's text": (
            _entry_text,
            encoded("@@depth 2\n[SECRET - A is unaware] {{char}} [[b|c]] ![d](e) (OOC: f)"),
        ),
        "chat requests": (_request, encoded(request)),
        "providers' streams": (_stream, encoded(stream)),
    }


def survives(parse, data):
    with suppress(lorestone.LorestoneError):
        parse(data)
