import json
import re
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorestone.core.macros import _Macros
from lorestone.core.tokens import estimate_tokens
from tests.support.story import chat


def expand(text, seed=1, story="one"):
    return _Macros(seed, story).expand(text, "entry")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("a{{newline}}b{{noop}}{{ Space::2 }}c", "a\nb  c"),
        ("a\n\n{{trim}}\r\nb {{TRIM}} c", "ab  c"),
        ("{{random:a, a}} {{random::b,c::b,c}} {{random d\\,e}} {{pick::f}}", "a b,c d,e f"),
        ("{{roll:1}} {{roll d1}} {{roll::3d1-5}} [{{roll:soup}}{{roll:9999999d6}}]", "1 1 -2 []"),
        ("{{setvar::n::2}}{{addvar::n::0.5}}{{getvar::n}} {{incvar::n}} {{decvar::m}}", "2.5 3.5 -1"),
        ("{{setvar::s::a}}{{addvar::s:: b}}{{getvar::s}}[{{getglobalvar::s}}]", "a b[]"),
        (
            "{{setvar::x::{{roll:1}}}}{{hasvar::x}} {{getvar::x}} {{deletevar::x}}{{hasvar::x}}",
            "true 1 false",
        ),
        ("{{reverse::abc}} {{lastMessage}} {{{roll:1}}} }} {{open", "cba {{lastMessage}} {1} }} {{open"),
    ],
)
def test_each_macro_gives_what_sillytavern_would(text, wanted):
    assert expand(text) == wanted


def test_the_clock_is_written_as_sillytavern_writes_it(monkeypatch):
    monkeypatch.setattr(
        "lorestone.core.macros._now", lambda _: datetime.fromisoformat("2024-03-02T15:04+01:00")
    )
    assert expand("{{time}}|{{date}}|{{weekday}}|{{isotime}}|{{isodate}}|{{time_UTC-4}}|{{time::UTC+2}}") == (
        "3:04 PM|March 2, 2024|Saturday|15:04|2024-03-02|10:04 AM|4:04 PM"
    )
    assert expand("{{datetimeformat DD.MM.YY [at] h a, Do}}") == "02.03.24 at 3 pm, 2nd"


def test_random_follows_the_reply_and_pick_the_chat():
    random, pick = (f"{{{{{name}::a::b::c}}}}" * 20 for name in ("random", "pick"))
    assert expand(random) == expand(random, story="two") != expand(random, seed=2)
    assert expand(pick) == expand(pick, seed=2) != expand(pick, story="two")
    assert set(expand(pick)) == set("abc")


def test_a_variable_that_doubles_cannot_fill_the_prompt():
    text = "{{setvar::a::xx}}" + "{{setvar::a::{{getvar::a}}{{getvar::a}}}}{{getvar::a}}" * 200
    assert len(expand(text)) < len(text) + 8000
    assert len(expand("{{" * 50_000 + "}}" * 50_000)) == 200_000


@given(st.lists(st.sampled_from(["{{", "}}", "{", "}", "::", "x", " ", "\n", ","])).map("".join))
def test_text_with_no_known_macro_stays_as_it_is(text):
    assert expand(text) == text


def test_a_later_entry_sees_a_variable_and_hits_text_and_tokens_agree(campaign):
    for title, content, priority in (
        ("Setter", "{{setvar::sky::{{random::red::blue}}}}", 1),
        ("Sky", "The sky is {{getvar::sky}}, {{getvar::sky}}.", 2),
    ):
        campaign.record(title, content, rules={"constant": True, "priority": priority})
    campaign.configure({"placement.opening": ""})
    result = campaign.recall(chat("Hm."))
    assert re.fullmatch(r"<Sky>\nThe sky is (red|blue), \1\.\n</Sky>", result.text)
    assert {hit.entry.title: hit.text for hit in result.hits} == {
        "Setter": "",
        "Sky": result.text.split("\n")[1],
    }
    assert result.tokens == estimate_tokens(result.text + "\n")


def test_an_import_names_raw_macros_and_the_cost_of_its_constants(campaign, cli, tmp_path):
    law = "{{char}} obeys {{random::a::b}} {{// c}} {{lastMessage}} {{if x}}y{{/if}}"
    entries = [
        {"comment": "Law", "key": [], "content": law, "constant": True},
        {"key": ["a"], "content": "B."},
    ]
    (path := tmp_path / "book.json").write_text(json.dumps({"entries": entries}))
    done = cli("import", path, "--campaign", "ashvale")
    assert "as written: {{if}}, {{lastMessage}}. They are in Law." in " ".join(done.stderr.split())
    assert f"about {estimate_tokens(law)} tokens" in done.stdout
    offer = re.search(r"`lorestone (.*?)`", " ".join(done.stdout.split()))[1]
    assert "only when named" in cli(*offer.split()).stdout
    assert [book.name for book in campaign.books() if book.only_when_named] == ["book"]
