import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lorestone
from lorestone.formats import limits, registry
from lorestone.formats.document import Choices
from lorestone.formats.source import Source
from tests.formats.documents import article, column, docx, epub, paragraph, pdf, point, run, wiki
from tests.support.shared import SHARED, needs_shared

PROSE = "The river runs on past the mill, and it is slow in summer."


def book_of(data, name, **choices):
    source = Source(name, data.encode() if isinstance(data, str) else data)
    return registry.read(source, None, Choices(**choices)).book


def read(data, name):
    return {item.lore.title: item.lore.content for item in book_of(data, name).items}


def test_a_word_document_has_its_headings_tables_and_notes_in_place():
    cells = "".join(
        f"<w:tr><w:tc>{paragraph(a)}</w:tc><w:tc>{paragraph(b)}</w:tc></w:tr>" for a, b in ("AB", "1|")
    )
    noted = f'<w:p>{run("He rows.")}<w:r><w:footnoteReference w:id="2"/></w:r></w:p>'
    body = (
        paragraph("Marrow", "Heading1") + noted + paragraph("Tolls", "Heading1") + f"<w:tbl>{cells}</w:tbl>"
    )
    assert read(
        docx(body, footnotes=f'<w:footnote w:id="2">{paragraph("Slowly.")}</w:footnote>'), "a.docx"
    ) == {
        "Marrow": "He rows.\n\nSlowly.",
        "Tolls": "| A | B |\n| --- | --- |\n| 1 | \\| |",
    }


def test_an_epub_is_divided_by_its_table_of_contents_and_knows_its_pages(campaign, load):
    bodies = {
        "a b.xhtml": '<p class="big">THE RIVER</p><p id="m">Marrow <i>rows</i>&nbsp;on.</p>',
        "c.xhtml": '<p>He rests.</p><a id="s"/><h3>Salt</h3>'
        '<p><span epub:type="pagebreak" title="7"/>It is dear.</p>',
    }
    contents = point("The River", "a%20b.xhtml", point("Marrow", "a%20b.xhtml#m")) + point(
        "Salt", "c.xhtml#s"
    )
    assert load(epub(bodies, contents), "a.epub").book == "Ashvale"
    assert [(each.title, each.content) for each in campaign.entries()] == [
        ("The River, Marrow", "Marrow rows on.\n\nHe rests."),
        ("Salt", "It is dear."),
    ]
    assert [campaign.search(words)[0].place for words in ("Marrow", "salt")] == ["The River", "p. 7"]


def test_an_epub_whose_fonts_alone_are_scrambled_is_read():
    fonts = '<encryption><CipherReference URI="OPS/font.otf"/></encryption>'
    assert read(epub({"a.xhtml": "<p>Free.</p>"}, encryption=fonts), "a.epub") == {"Ashvale": "Free."}


def test_a_saved_page_is_read_without_its_menus_and_scripts():
    page = """<!doctype html><title>Inn</title><ul><li><a href=/>Home</a><li><a href=/b>Blog</a></ul>
    <script>track()</script><h2>Rooms</h2><p>Ten, <b>all
    damp</b>.<sup><a href=#n>1</a></sup><p hidden>Sign in<h2>Fare</h2><ol start=3><li>Eel<li>Ale</ol>
    <table><tr><th>Day<th>Dish<tr><td rowspan=2>Fast<td>Eel<tr><td>Pike</table><footer>© 1999</footer>"""
    assert read(page, "inn.html") == {
        "Rooms": "Ten, all damp.",
        "Fare": "3. Eel\n4. Ale\n\n| Day | Dish |\n| --- | --- |\n| Fast | Eel |\n| Fast | Pike |",
    }


def test_a_heading_that_recurs_stays_with_its_creature():
    names = "Ape", "Bat", "Cat", "Dog"
    page = "".join(f"<h2>{name}</h2><p>Big.</p><h3>Actions</h3><p>Bite.</p>" for name in names)
    assert read(page, "a.html") == dict.fromkeys(names, "Big.\n\n## Actions\n\nBite.")


def test_a_row_of_a_long_table_is_sent_whole_and_under_its_head(campaign, load):
    rows = "".join(f"<tr><td>Blade{n}<td>{n} gp. Sold at the forge, and nowhere else." for n in range(200))
    load(f"<h2>Prices</h2><table><tr><th>Weapon<th>Cost{rows}</table>", "a.html")
    around = next(part for part in campaign.search("Blade150")[0].text.split("[…]") if "Blade150" in part)
    assert around.strip().startswith("| Weapon | Cost |\n| --- | --- |\n| Blade1")
    assert "| Blade150 | 150 gp. Sold at the forge, and nowhere else. |" in around


def test_plain_text_is_divided_at_short_lines_that_stand_alone():
    wrapped = PROSE.replace("mill, ", "mill,\n")
    text = f"The River\n\n{wrapped}\n\nThe Mill\n\n{PROSE}\n"
    assert read(text, "a.txt") == {"The River": PROSE, "The Mill": PROSE}


def test_a_very_long_section_is_several_entries_and_loses_nothing():
    parts = read(f"<html><p>{f'{PROSE} ' * 3000}", "long.html")
    assert list(parts)[:2] == ["long", "long (2)"]
    assert " ".join(parts.values()) == " ".join([PROSE] * 3000)


_CHAPTERS = ["Prologue", "Chapter One", "Chapter Two"]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.md", "# Ashvale\n" + "".join(f"## {name}\n{PROSE}\n" for name in _CHAPTERS)),
        ("a.txt", f"Prologue\n{PROSE}\nChapter One\n{PROSE}\n\nChapter Two\n\n{PROSE}"),
        ("a.docx", docx("".join(paragraph(name) + paragraph(PROSE) for name in _CHAPTERS))),
        ("a.pdf", pdf([column(f"{name}\n\n{PROSE}", 200) for name in _CHAPTERS])),
    ],
    ids=range(4),
)
def test_a_manuscript_is_a_story_in_any_format(name, data):
    book = book_of(data, name)
    assert book.chapters == _CHAPTERS
    assert [(each.lore.since, each.lore.kind, each.lore.content) for each in book.items] == [
        (chapter, "chapter", PROSE) for chapter in _CHAPTERS
    ]


def test_chapters_are_named_with_their_part_and_their_title():
    def chapters(part):
        return "".join(f"<h2>Chapter {n}</h2><h3>Tide {part}{n}</h3><p>{PROSE}</p>" for n in (1, 2))

    page = "".join(f"<h1>Book {part}</h1>{chapters(part)}" for part in (1, 2))
    assert book_of(page, "a.html").chapters[1:3] == [
        "Book 1, Chapter 2: Tide 12",
        "Book 2, Chapter 1: Tide 21",
    ]


def test_a_rulebook_is_no_story_and_either_can_be_overruled():
    sections = "".join(f"<h2>Rule {letter}</h2><p>{PROSE}</p>" for letter in "abcd")
    rules = "".join(f"<h1>Chapter {n}: Rules</h1>{sections}" for n in (1, 2))
    tales = f"<h1>Ebb</h1><p>{PROSE}</p><h1>Flood</h1><p>{PROSE}</p>"
    assert book_of(rules, "a.html").chapters == book_of(tales, "a.html").chapters == []
    assert book_of(tales, "a.html", story=True).chapters == ["Chapter 1: Ebb", "Chapter 2: Flood"]
    assert book_of(f"Chapter 1\n\n{PROSE}", "a.txt", story=False).chapters == []


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        (
            "a.epub",
            epub({"a.xhtml": b"\x93"}, encryption='<e><CipherReference URI="OPS/a.xhtml"/></e>'),
            "DRM",
        ),
        ("a.epub", epub({"a.xhtml": bytes(range(256))}, rights="<kdrm/>"), "is locked with DRM"),
        ("a.epub", epub({"a.xhtml": '<img src="1.png"/>'}), "has no text"),
        ("a.epub", epub({"a.xhtml": "<![]i>"}), "has markup that is damaged"),
        ("a.epub", epub({}), "is a damaged EPUB"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
        ("a.azw3", bytes(60) + b"BOOKMOBI", "is a Kindle book"),
        ("a.html", "<html><script>app()</script>", "is a web page with no text"),
        ("a.html", "<html>" + "<span><b>" * 2000 + "deep", "is nested more than"),
    ],
    ids=range(9),
)
def test_what_cannot_be_read_is_refused_with_the_cause(load, name, data, cause):
    with pytest.raises(lorestone.FormatError, match=f"{name} .*{cause}"):
        load(data, name)


@pytest.mark.parametrize("name", ["a.epub", "a.docx"])
def test_a_document_that_unpacks_past_the_limit_is_refused(load, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_TEXT", 2**20)
    text = "a" * 2**21
    with pytest.raises(lorestone.FormatError, match="unpacks to over 1 MB"):
        load(epub({"a.xhtml": text}) if name == "a.epub" else docx(paragraph(text)), name)


_SOUND = {
    "a.pdf": pdf([column(PROSE, 200)] * 2, outline=[("A", 0), ("B", 1)]),
    "a.epub": epub({"a.xhtml": f"<p>{PROSE}</p>"}, point("A", "a.xhtml")),
    "a.xml": wiki(article("A", "{{Infobox|a=[[b]]}} c")),
}


@given(st.sampled_from(sorted(_SOUND)), st.integers(0, 2000), st.binary(max_size=3))
def test_a_damaged_document_is_read_or_refused_by_name(name, place, junk):
    data = _SOUND[name]
    try:
        assert book_of(data[: place % len(data)] + junk + data[place % len(data) + 1 :], name).items
    except lorestone.FormatError as error:
        assert name in str(error)


def test_no_library_for_documents_is_imported_until_one_is_read():
    libraries = "{'bs4', 'lxml', 'mammoth', 'mwparserfromhell', 'py7zr', 'pypdfium2'}"
    code = f"import sys, lorestone.importer; print({libraries} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@needs_shared
@pytest.mark.parametrize(
    ("name", "question", "answer", "place"),
    [
        ("childrens-literature.epub", "pea under twenty mattresses", "twenty mattresses", "p. 180"),
        ("paper.pdf", "generic design of agents", "agents that can leverage LLMs, human inputs", "p. 1"),
        ("paper.docx", "open-source framework", "AutoGen is an open-source framework", "Abstract"),
        ("wiki-page.html", "founders Gates Allen", "| Founders | Bill Gates; Paul Allen |", ""),
        ("wiki-fo.xml.bz2", "borgarstjóri", "borgarstjóri: Jógvan Skorheim", ""),
        ("wiki.xml.7z", "Macbre", "123", ""),
    ],
)
def test_other_peoples_documents_answer(campaign, name, question, answer, place):
    campaign.import_file(SHARED / "samples/documents" / name)
    assert next(each for each in campaign.search(question) if answer in each.text).place == place


def test_a_long_document_answers_by_words_while_its_vectors_are_made(codex, campaign, embedder, load):
    answers, long = [], f"<p>{PROSE}" * 900

    def ask(task, done, total):
        if task == "Embedding entries":
            with lorestone.open(codex.location) as other:
                result = other.campaign("ashvale").recall(
                    [{"role": "user", "content": "Where is the basilisk?"}]
                )
            answers.append(("A basilisk sleeps here." in result.text, result.trace.warnings))
            raise KeyboardInterrupt

    page = f"<h1>River</h1>{long}<h1>Mill</h1>{long}<h1>Cave</h1><p>A basilisk sleeps here."
    with pytest.raises(KeyboardInterrupt):
        load(page, "a.html", progress=ask)
    waiting = f"{len(campaign.entries())} entries have no vector yet, and are found by their words alone."
    assert answers == [(True, [waiting])]
