import json
import random
import shutil
import subprocess

import pytest

from lorestone.index.js_regex import parse_regex

PIECES = [
    *"abA1 é-.^$|()[]{}*+?,",
    *("\\" + escape for escape in [*"dWsSbB1-.n", "x41", "u00e9", "p{L}", "cJ", "k<n>"]),
    *[r"\_", r"\0", r"\01", r"\p{Han}", r"\p{sc=Han}", r"\p{l}", r"[\d-a]", r"[\-]", "(?=a)", "(?<=a)"],
    *["[^", "(?:", "(?=", "(?<!", "(?<n>", "{2}", "{1,}", "{,2}", "a-z"],
    "🔥",
]
TEXTS = ["", "a", "ab", "aab A", "b\na", "é1", "a-b", "🔥", "p{L}", "a{,2}", "1 1", "[]"]
JUDGE = """
const [cases, texts] = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(cases.map(([source, flags]) => {
    try { return texts.map(text => new RegExp(source, flags).test(text)); } catch { return null; }
})));
"""


def test_a_key_matches_as_it_does_in_javascript_and_is_plain_text_where_that_refuses_it():
    node = shutil.which("node") or pytest.skip("needs Node")
    dice = random.Random(0)
    cases = [
        (
            "".join(dice.choices(PIECES, k=dice.randint(1, 5))),
            dice.choice(["", "", "i", "m", "s", "u", "u", "y"]),
        )
        for _ in range(6000)
    ]
    judged = subprocess.run(
        [node, "-e", JUDGE], input=json.dumps([cases, TEXTS]), capture_output=True, text=True
    )
    theirs = {
        f"/{source}/{flags}": each
        for (source, flags), each in zip(cases, json.loads(judged.stdout), strict=True)
    }
    ours = {key: (found := parse_regex(key)) and [found.count(text) > 0 for text in TEXTS] for key in theirs}
    assert 1500 < sum(map(bool, theirs.values())) < len(theirs) - 1500
    assert {key: each for key, each in ours.items() if each != theirs[key]} == {}


@pytest.mark.parametrize(
    "key",
    [
        "ferry",
        "/a/b/",
        "/a/ii",
        "/a/v",
        "/(?i)a/",
        "/a++/",
        "/a(/",
        r"/a\_b/u",
        r"/a\-b/u",
        "/(a{999}){999}/",
    ],
)
def test_anything_else_is_plain_text(key):
    assert parse_regex(key) is None
