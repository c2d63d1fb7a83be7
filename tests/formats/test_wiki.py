import bz2
import gzip
import io

import py7zr
import pytest

import lorestone
from lorestone.formats import limits
from lorestone.formats.wiki import wikitext
from lorestone.formats.wiki.export import Site
from tests.formats.documents import article, wiki

MARROW = """{{Stub}}
{{Character
| image = Marrow.png
| born_in = [[Ashvale|the vale]]<ref>Book 1</ref>
| kin = {{ubl|[[Odile]]|Tam}}
| died =
}}
'''Old Marrow''' keeps the [[ferry]].{{Citation needed|date=May}} [[File:Ferry.jpg|thumb|His [[boat]]]]
== Life ==
* Rows {{convert|3|km}} a day<!-- check -->
{| class="wikitable"
! Who !! Toll
|-
| Monk || none
|}
== References ==
<references/>
{{Navbox people}}
[[Category:People|Marrow]] [[de:Mark]]"""
PAGES = (
    article("Old Marrow", MARROW, "An older text."),
    article("The Ferry", "It is tarred. [[Category:Places]]"),
    article("Odile", "An abbess. [[Category:Nuns]]"),
    article("Ferry", "#REDIRECT [[The Ferry]]"),
    article("Marrow", "#WEITERLEITUNG [[Old Marrow]]", redirect="Old Marrow"),
    article("Talk:Odile", "Is she?", ns=1),
    article("Category:Nuns", "[[Category:People]]", ns=14),
    article("Main Page", "<mainpage-leftcolumn-start/> Welcome!"),
    article("Tam", "{{disambig}} Tam may be [[A]] or [[B]]."),
)


def seven_zip(data, **options):
    with py7zr.SevenZipFile(file := io.BytesIO(), "w", **options) as archive:
        archive.writestr(data, "pages_current.xml")
    return file.getvalue()


def titles(campaign):
    return sorted(entry.title for entry in campaign.entries())


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, seven_zip])
def test_articles_become_entries_however_they_are_packed(campaign, load, pack):
    assert load(pack(wiki(*PAGES)), "dump").book == "Ashvale Wiki"
    assert titles(campaign) == ["Odile", "Old Marrow", "The Ferry"]
    marrow = campaign.entry("Old Marrow")
    assert marrow.content.split("\n\n") == [
        "Old Marrow keeps the ferry.",
        "## Life",
        "- Rows 3 km a day",
        "| Who | Toll |\n| --- | --- |\n| Monk | none |",
    ]
    assert (marrow.kind, marrow.aliases, marrow.tags) == ("character", ["Marrow"], ["People"])
    assert marrow.links == ["Ashvale", "Odile", "The Ferry"]
    assert marrow.values == {"born in": "the vale", "kin": "Odile, Tam"}


def test_an_infobox_is_searched_and_sent_and_makes_no_tracker(campaign, load):
    load(wiki(*PAGES), "dump.xml")
    assert campaign.search("born in the vale")[0].entry.title == "Old Marrow"
    assert "kin: Odile, Tam" in campaign.recall([{"role": "user", "content": "We hail Marrow."}]).text
    assert campaign.recall([{"role": "user", "content": "Good morning."}]).hits == []


def test_a_category_brings_those_within_it_and_a_second_choice_adds_to_the_first(campaign, load, tmp_path):
    load(wiki(*PAGES), "dump.xml", categories=["category:people"])
    assert titles(campaign) == ["Odile", "Old Marrow"]
    report = load(wiki(*PAGES), "dump.xml", categories=["Places"])
    assert (report.book, report.added, report.removed, report.warnings) == ("Ashvale Wiki", 1, 0, [])
    listed = campaign.wiki_categories(tmp_path / "dump.xml")
    assert [(each.name, each.articles) for each in listed] == [("People", 2), ("Nuns", 1), ("Places", 1)]
    with pytest.raises(lorestone.NotFoundError, match=r"no category named Peple\. Did you mean People"):
        load(wiki(*PAGES), "dump.xml", categories=["Peple"])


def test_a_newer_copy_merges_with_edits(campaign, load):
    load(
        wiki(article("Odile", "{{Infobox|age=40|vow=silence}}An abbess."), article("Tam", "A boy.")), "a.xml"
    )
    campaign.revise(campaign.entry("Tam").id, version=1, content="A winchman.")
    newer = article("Odile", "{{Infobox|age=41}}An abbess."), article("Tam", "A boy."), article("Ren", "New.")
    report = load(gzip.compress(wiki(*newer)), "b.xml.gz")
    assert (report.book, report.added, report.updated, report.unchanged) == ("Ashvale Wiki", 1, 1, 1)
    assert campaign.entry("Tam").content == "A winchman."
    assert campaign.search("Odile")[0].text == "An abbess.\nage: 41"


def test_an_import_that_is_stopped_changes_nothing(campaign, load):
    def stop(task, done, total):
        if task == "Saving":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(wiki(*PAGES), "dump.xml", progress=stop)
    assert campaign.entries() == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (wiki(*PAGES)[:-20], "is a wiki export that is cut short"),
        (gzip.compress(wiki(*PAGES, article("Long", "ab " * 90000)))[:-20], "cut short"),
        (b'<!DOCTYPE m SYSTEM "m.dtd">' + wiki(*PAGES), "cut short or damaged"),
        (wiki(PAGES[5]), "with no articles"),
        (seven_zip(wiki(*PAGES), password="x"), "is encrypted"),
        # With this time in its header, it can be read as UTF-16.
        (gzip.compress(b"notes", mtime=0x6B35CDDB), "holds no wiki export"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_is_refused_with_the_cause(load, data, cause):
    with pytest.raises(lorestone.FormatError, match=f"dump .*{cause}"):
        load(data, "dump")


@pytest.mark.parametrize("pack", [gzip.compress, seven_zip])
@pytest.mark.parametrize(
    ("limit", "cause"),
    [("MAX_BYTES", "unpacks to over"), ("MAX_NOTE", "has a page of over"), ("MAX_TEXT", "Choose some")],
)
def test_a_wiki_past_a_limit_is_refused(load, monkeypatch, pack, limit, cause):
    monkeypatch.setattr(limits, limit, 2**20)
    with pytest.raises(lorestone.FormatError, match=cause):
        load(pack(wiki(article("Long", "a" * 2**22))), "dump")


def test_markup_that_never_closes_costs_one_article(load):
    report = load(wiki(article("Knot", "{{a|[[b|" * 500), PAGES[1]), "dump.xml")
    assert (report.added, report.warnings) == (
        1,
        ["dump.xml: Knot was skipped: its markup is too tangled to read."],
    )


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("{{Nihongo|Luffy|ルフィ}} ({{IPA|x}}) sails.", "Luffy sails."),
        ("Born {{birth date|1975|4|4}}&nbsp;in [[w:c:x:Rome|Rome]].", "Born 1975-04-04 in Rome."),
        ("[[Star Wars: Rebels]] and [https://a.example the site]", "Star Wars: Rebels and the site"),
        ("<div style='x'>''One''<br/>two</div>__NOTOC__", "One\ntwo"),
        ("{{Quote|Pay first.|Marrow}}\nHe rows.", "Pay first. — Marrow\nHe rows."),
    ],
)
def test_markup_leaves_its_words(marked, plain):
    assert wikitext.read(marked, Site()).text == plain
