"""Takes the manual's pictures, of the sample with scripted replies: python -m scripts.screenshots"""

import os
import tempfile
from contextlib import closing
from pathlib import Path

from playwright.sync_api import sync_playwright

from lorestone.facade.opening import open_runtime
from lorestone.index import embedding
from lorestone.lore.sample import ensure_sample
from tests.support.provider import Provider
from tests.support.server import serving
from tests.support.shared import PROJECT
from tests.support.sillytavern import find_chromium
from tests.web.evening import LINES
from tests.web.visitor import Visitor


def photograph(visitor, page):
    tab = visitor.open(page)
    tab.get_by_text("Live", exact=True).wait_for()
    tab.screenshot(path=PROJECT / "docs" / "screenshots" / f"{page}.png")


def main(home):
    os.environ["LORESTONE_HOME"] = home
    with closing(open_runtime(path := Path(home, "sample.codex"))) as runtime:
        ensure_sample(runtime)
        embedding.make_vectors(runtime, runtime.campaign().id)
    with (
        Provider() as provider,
        serving(path, provider.url) as server,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium()) as browser,
        Visitor(browser, server) as visitor,
    ):
        photograph(visitor, "codex")
        provider.script += [LINES[1], LINES[3]]
        for length in (1, 3):
            visitor.say(*LINES[:length], character="Narrator")
        photograph(visitor, "feed")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
