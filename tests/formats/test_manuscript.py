import pytest
from hypothesis import given
from hypothesis import strategies as st

import lorestone
from lorestone.formats import manuscript
from lorestone.formats.source import Source
from tests.formats.documents import docx, run


def read(data, name="book"):
    return [message.content for message in manuscript.read(Source(name, data))[0]]


def test_a_word_document_is_read_with_its_tracked_changes_accepted():
    heading = f'<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr>{run("One")}</w:p>'
    changed = f"<w:p>{run('Mar')}{run('row ')}<w:del>{run('sank')}</w:del><w:ins>{run('swam')}</w:ins></w:p>"
    table = f"<w:tbl><w:tr><w:tc><w:p>{run('In a cell')}</w:p></w:tc></w:tr></w:tbl><w:p/>"
    assert read(docx(heading + changed + table)) == ["# One", "Marrow swam", "In a cell"]


@given(
    st.lists(
        st.text("ab<&>é河 ", min_size=1).map(lambda text: " ".join(text.split())).filter(bool),
        min_size=1,
        max_size=5,
    )
)
def test_any_paragraphs_come_back_from_a_word_document(paragraphs):
    assert read(docx("".join(f"<w:p>{run(each)}</w:p>" for each in paragraphs))) == paragraphs


@given(st.integers(0, 400), st.integers(0, 255))
def test_a_damaged_word_document_is_read_rightly_or_refused(place, byte):
    data = bytearray(docx(f"<w:p>{run('Marrow swam.')}</w:p>"))
    data[place % len(data)] = byte
    try:
        assert read(bytes(data), "book.docx") == ["Marrow swam."]
    except lorestone.FormatError as error:
        assert "book.docx" in str(error)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "  \n"])
def test_markdown_is_read_without_its_notes_and_with_its_wrapped_lines_joined(encoding, newline):
    text = "---\ntitle: A\n---\n# One\nThey met [[Old Marrow|Marrow]] at\nthe café.%%cut this%%\n\n"
    text += "\x1b[32mHe left.\n"
    data = text.replace("\n", newline).encode(encoding)
    assert read(data) == ["# One", "They met Marrow at the café.", "He left."]


@pytest.mark.parametrize("opening", ["[Setting: a port]", "{{char}} wakes.", '["Run," she said.]'])
def test_prose_that_opens_with_a_bracket_is_prose(opening):
    assert read(f"{opening}\n\nHe left.".encode(), "book.txt") == [opening, "He left."]


def test_a_chat_log_keeps_its_speakers():
    log = b'{"name": "Ren", "is_user": true, "mes": "Hello."}\n{"name": "Odile", "mes": "Well met."}\n'
    assert [each.name for each in manuscript.read(Source("chat.jsonl", log))[0]] == ["Ren", "Odile"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "has no text"),
        (b"{\\rtf1 Hello}", "is an RTF file"),
        (b'{"entries": {}}', "is JSON, and not a chat"),
        (docx("<w:p>"), "damaged Word document"),
        (docx(f"<w:p>{run('Hi')}</w:p>", '<!DOCTYPE d [<!ENTITY a "b">]>'), "damaged Word document"),
        (docx(f"<w:p>{run('Hi')}</w:p>")[:-30], "damaged Word document"),
    ],
    ids=range(6),
)
def test_what_is_no_story_is_refused_by_name(data, cause):
    with pytest.raises(lorestone.FormatError, match=f"book.docx .*{cause}"):
        read(data, "book.docx")
