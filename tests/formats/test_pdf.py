import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lorestone
from lorestone.formats import registry
from lorestone.formats.source import Source
from tests.formats.documents import Set, column, pdf

FILLER = "The river runs on past the mill and the ferry.\nIt is slow in summer and quick in the spring."


def read(*pages, **options):
    book = registry.read(Source("rules.pdf", pdf(pages, **options))).book
    return {item.lore.title: item.lore.content for item in book.items}


def test_larger_type_makes_headings_and_a_tree(campaign, load):
    page = [Set("Combat", 100, size=20), Set("Cover", 140, size=14), *column(FILLER, 160)]
    page += [Set("Flanking", 220, size=14), *column("Two foes give a bonus.", 240)]
    load(pdf([page, [Set("Magic", 100, size=20), *column("Spells cost salt.", 130)]]), "rules.pdf")
    assert [(each.title, each.keys) for each in campaign.entries()] == [
        ("Combat, Cover", ["Cover"]),
        ("Combat, Flanking", ["Flanking"]),
        ("Magic", ["Magic"]),
    ]
    [combat] = campaign.tree().outline().nodes
    assert (combat.label, combat.size) == ("Combat", 2)


def test_an_outline_counts_before_type_and_its_page_of_contents_goes():
    contents = column("Cover . . . . . . 2\nFlanking . . . . . 2\nMagic . . . . . . 3")
    second = [*column("1.1 Cover\nWalls help.\n\n1.2 Flanking\nTwo foes do."), Set("A Tip", 300, size=14)]
    second += column("Run away from any fight that you can.", 320)
    outline = [("Cover", 1), ("Flanking", 1), ("Magic", 2)]
    assert read(contents, second, column("Spells cost salt."), outline=outline) == {
        "Cover": "Walls help.",
        "Flanking": "Two foes do.\n\n### A Tip\n\nRun away from any fight that you can.",
        "Magic": "Spells cost salt.",
    }


def test_a_sentence_is_whole_across_heads_numbers_notes_and_columns():
    def page(number, *lines):
        return [Set(f"Chapter 2: The River {number}", 40), *lines, Set(f"- {number} -", 760, 300)]

    note = Set("1 He has since retired from it.", 700, size=7)
    left = column("takes a coin from each who would\ncross, and gives it to the old")
    right = column("Abbess of the Salt House, who is\nhis aunt.", x=320)
    [text] = read(
        page(11, *column("The ferry is kept by Old Marrow,\nwho is half blind and who always", 600), note),
        page(12, *left, *right),
        page(13, *column("The end.")),
    ).values()
    assert text.split("\n\n") == [
        "The ferry is kept by Old Marrow, who is half blind and who always takes a coin from each who would "
        "cross, and gives it to the old Abbess of the Salt House, who is his aunt.",
        "1 He has since retired from it.",
        "The end.",
    ]


def test_a_hyphen_at_the_end_of_a_line_goes_unless_it_is_the_words_own():
    lines = (
        "A well-known thief and a ferry-\nman met a bard who was so well-\nknown as to be rather unmistak-\n"
    )
    assert [*read(column(lines + "able to a ferryman or any Anglo-\nSaxon.")).values()] == [
        "A well-known thief and a ferryman met a bard who was so well-known as to be rather unmistakable "
        "to a ferryman or any Anglo-Saxon."
    ]


def test_a_table_keeps_its_rows_and_a_wrapped_cell():
    cells = [
        ("Weapon", 140, 72),
        ("Cost", 140, 200),
        ("Notes", 140, 300),
        ("Club", 154, 72),
        ("1 sp", 154, 200),
    ]
    cells += [
        ("Light, and good", 154, 300),
        ("for rats", 166, 300),
        ("Long bow", 180, 72),
        ("Slow", 180, 300),
    ]
    [text] = read([*column(FILLER), *(Set(*each) for each in cells), *column(FILLER, 210)]).values()
    assert text.split("\n\n")[1].split("\n") == [
        "| Weapon | Cost | Notes |",
        "| --- | --- | --- |",
        "| Club | 1 sp | Light, and good for rats |",
        "| Long bow |  | Slow |",
    ]


def test_columns_that_are_drawn_side_by_side_are_read_one_after_the_other():
    words = " ".join(f"word{number:03}" for number in range(48))
    lines = textwrap.wrap(words, 31)
    both = zip(column("\n".join(lines[:6])), column("\n".join(lines[6:]), x=320), strict=True)
    assert [*read([line for pair in both for line in pair]).values()] == [words]


@given(st.lists(st.sampled_from(["the", "Marrow", "ferry,", "drowned.", "a"]), min_size=30, max_size=150))
def test_no_word_is_lost_or_moved_wherever_the_pages_break(words):
    lines = textwrap.wrap(" ".join(words), 40)
    pages = [
        [*column("\n".join(lines[n : n + 4])), Set(str(n // 4 + 1), 760)] for n in range(0, len(lines), 4)
    ]
    assert " ".join(read(*pages).values()).split() == words


def test_search_and_the_trace_cite_the_printed_page_even_after_an_edit(campaign, load):
    def page(number, fact):
        lines = [f"Rule {number}.{n} says little of any use to anyone at all here." for n in range(20)]
        return [*column("\n\n".join([*lines[:10], fact, *lines[10:]]), 170), Set(str(number), 760)]

    facts = ["Salt is cheap.", "A basilisk fears the weasel.", "Iron is dear."]
    load(pdf([page(41 + n, fact) for n, fact in enumerate(facts)]), "rules.pdf")
    [entry] = campaign.entries()
    campaign.revise(entry.id, version=1, content="My own note. " * 200 + entry.content)
    assert campaign.search("what does a basilisk fear?")[0].place == "p. 42"
    result = campaign.recall([{"role": "user", "content": "What does a basilisk fear? A weasel?"}])
    assert result.hits[0].place == result.trace.verdicts[entry.id].place == "pp. 41–42"


def test_a_page_that_is_a_picture_is_named(load):
    report = load(pdf([column(FILLER), None, column(FILLER, 300)]), "rules.pdf")
    assert report.warnings == ["rules.pdf: these pages are pictures, and were not read: 2."]


_LOCK = f"/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<00><00>]"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf([None, None]), "is a scan"),
        (pdf([[]]), "has no text"),
        (
            pdf([column(FILLER)], trailer=f"/Encrypt<</Filter/Standard{_LOCK}"),
            "is encrypted, and needs a password",
        ),
        (pdf([column(FILLER)], trailer=f"/Encrypt<</Filter/EBX_HANDLER{_LOCK}"), "is locked with DRM"),
        (pdf([column("\n".join(f"{'#$%& ' * 9}{'!' * n}" for n in range(9)))]), "has fonts that don't say"),
        (pdf([column(FILLER)])[:60], "is a damaged PDF"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_is_refused_with_the_cause(load, data, cause):
    with pytest.raises(lorestone.FormatError, match=f"rules.pdf {cause}"):
        load(data, "rules.pdf")


def test_large_type_that_heads_nothing_is_kept_and_a_drop_cap_joins_its_word():
    page = [Set("T", 142, size=30), Set("The River", 100, size=20), *column(FILLER[1:], 130, 90)]
    page += [Set("Pay first", 200, size=20), Set("The Mill", 300, size=20), *column(FILLER, 330)]
    whole = FILLER.replace("\n", " ")
    assert read(page) == {"The River": f"{whole}\n\nPay first", "The Mill": whole}
