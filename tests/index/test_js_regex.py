import json
import random
import shutil
import subprocess

import pytest

from lorestone.index.js_regex import parse_regex

PIECES = [
    *"abA1 é-.^$|()[]{}*+?,",
    *("\\" + escape for escape in [*"dWsSbB1-.n", "x41", "u00e9", "p{L}", "cJ", "k<n>"]),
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


def test_whatever_javascript_compiles_matches_as_it_does_there():
    node = shutil.which("node") or pytest.skip("needs Node")
    dice = random.Random(0)
    cases = [
        ("".join(dice.choices(PIECES, k=dice.randint(1, 5))), dice.choice(["", "", "i", "m", "s", "u", "y"]))
        for _ in range(4000)
    ]
    judged = subprocess.run(
        [node, "-e", JUDGE], input=json.dumps([cases, TEXTS]), capture_output=True, text=True
    )
    valid = {
        f"/{source}/{flags}": each
        for (source, flags), each in zip(cases, json.loads(judged.stdout), strict=True)
        if each
    }
    ours = {key: (found := parse_regex(key)) and [found.count(text) > 0 for text in TEXTS] for key in valid}
    assert len(valid) > 1500
    assert {key: each for key, each in ours.items() if each != valid[key]} == {}


@pytest.mark.parametrize(
    "key", ["ferry", "/a/b/", "/a/ii", "/a/v", "/(?i)a/", "/a++/", "/a(/", "/(a{999}){999}/"]
)
def test_anything_else_is_plain_text(key):
    assert parse_regex(key) is None
