import re

import pytest

from lorestone.server import cards, markdown
from lorestone.server.pages import PAGES

APP = "/app/c/ashvale"


def rendered(text, **options):
    return markdown.render(text, {"Gull": "/gull"}.get, **options).strip()


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("<b onclick=x>", "<p>&lt;b onclick=x&gt;</p>"),
        ("[a](javascript:alert(1))", "<p>[a](javascript:alert(1))</p>"),
        ("[a](/api/backup)", "<p>[a](/api/backup)</p>"),
        ("![a](data:image/svg+xml;base64,AAAA)", "<p>![a](data:image/svg+xml;base64,AAAA)</p>"),
        ("[[Gull|<i>]]", '<p><a class="wikilink" href="/gull">&lt;i&gt;</a></p>'),
        ("[[Tern]]", '<p><span class="wikilink missing" title="No entry has this name">Tern</span></p>'),
        ("`[[Gull]]`", "<p><code>[[Gull]]</code></p>"),
        ("# Gull", '<p class="heading">Gull</p>'),
    ],
)
def test_markdown_lets_no_markup_through(text, html):
    assert rendered(text) == html


def test_a_remote_picture_is_a_link_until_the_setting_allows_it(server, codex, campaign):
    entry = campaign.record("Map", "![map](https://pictures.invalid/map.png)")
    seen = []
    for allowed in (False, True):
        codex.configure({"web.remote_images": allowed})
        policy = server.get("/").headers["Content-Security-Policy"]
        seen.append(("<img" in server.get(f"{APP}/cards/{entry.id}").json()["html"], "https:" in policy))
    assert seen == [(False, False), (True, True)]


def test_every_page_forbids_inline_code_other_origins_and_frames(server):
    for page in PAGES:
        policy = server.get(f"/c/ashvale/{page}").headers["Content-Security-Policy"]
        sources = dict(part.split(" ", 1) for part in policy.split("; "))
        assert [sources[name] for name in ("script-src", "style-src", "connect-src")] == ["'self'"] * 3
        assert [sources[name] for name in ("default-src", "frame-ancestors")] == ["'none'"] * 2


def test_scripts_are_kept_only_under_this_editions_address(server):
    address = re.search(r"/static/\w+/app\.js", server.get("/").text)[0]
    kept, earlier = (server.get(each).headers for each in (address, "/static/earlier/app.js"))
    assert (kept["Content-Type"], "immutable" in kept["Cache-Control"]) == (
        "text/javascript; charset=utf-8",
        True,
    )
    assert earlier["Cache-Control"] == "no-store"


def test_a_campaign_that_is_gone_offers_the_others(server):
    page = server.get("/c/gone/feed")
    assert (page.status_code, 'href="/c/ashvale/codex"' in page.text) == (404, True)


@pytest.mark.parametrize(
    ("before", "after", "runs"),
    [
        ("", "", []),
        ("a red hat", "a blue hat", [("kept", "a "), ("went", "red "), ("came", "blue "), ("kept", "hat")]),
        ("红色的帽子", "蓝色的帽子", [("went", "红"), ("came", "蓝"), ("kept", "色的帽子")]),
    ],
)
def test_differences_go_word_by_word(before, after, runs):
    assert cards.differences(before, after) == runs


def test_cards_come_a_page_at_a_time_and_half_a_name_finds_a_disabled_entry(server, campaign):
    for title in ("Tern", "Gull", "Skua"):
        campaign.record(title, "A bird.", enabled=title != "Skua")

    def labels(**params):
        return [card["label"] for card in server.get(f"{APP}/cards", params=params).json()["cards"]]

    assert (labels(order="title", offset=1, limit=1), labels(query="sku")) == (["Skua"], ["Skua"])


def test_no_suggested_question_names_a_secret(server, campaign):
    campaign.record("The Heir", "Lives.", kind="person", visibility="secret")
    campaign.record("The Quay", "Wet.", kind="place")
    assert server.get(f"{APP}/questions").json() == ["What goes on at the Quay?"]
