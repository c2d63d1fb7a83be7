"""Someone at a browser, and the faults that they would meet."""

import os
import re
import shutil
import subprocess

import pytest
from filelock import FileLock
from playwright.sync_api import expect

from tests.support.shared import PROJECT

PATIENCE = 30_000
_REFUSED = re.compile(r"Failed to load resource: the server responded with a status of (\d+)")


def from_npm(package, version):
    """Its folder. It is fetched once, and never committed."""
    folder = PROJECT / ".cache" / f"{package}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (done := folder / "installed").exists():
            npm = shutil.which("npm") or pytest.skip("needs npm on the PATH")
            options = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder]
            subprocess.run([npm, "install", f"{package}@{version}", *options], check=True, timeout=300)
            done.touch()
    return folder / "node_modules" / package


class Visitor:
    def __init__(self, browser, server, **options):
        self.server = server
        self.origin = str(server.base_url).rstrip("/")
        self.faults = []
        # Chromium logs each refused request as an error. A test names those that it provokes.
        self.expected_statuses = set()
        options = {"viewport": {"width": 1360, "height": 900}, "reduced_motion": "reduce"} | options
        self.context = browser.new_context(**options)
        self.context.set_default_timeout(PATIENCE)
        self.context.on("console", self._hear)
        self.context.on("weberror", lambda error: self.faults.append(error.error.stack))
        self.context.on("request", self._watch)

    def __enter__(self):
        return self

    def __exit__(self, *_exception):
        self.context.close()

    def open(self, page="codex", campaign="harkwell"):
        """In a new tab."""
        tab = self.context.new_page()
        tab.goto(self.origin + (page if page.startswith("/") else f"/c/{campaign}/{page}"))
        settled(tab)
        return tab

    def turn_to(self, tab, page):
        """As a link would, without loading the document again."""
        router = tab.locator("script[type=module]").get_attribute("src").replace("app.js", "core/router.js")
        tab.evaluate(f"import('{router}').then(router => router.go('/c/harkwell/{page}'))")

    def say(self, *texts, campaign="harkwell", **hints):
        """A chat client's request through the proxy. The texts take turns, and the last is the user's."""
        roles = ("user", "assistant")
        messages = [
            {"role": roles[(len(texts) - 1 - n) % 2], "content": text} for n, text in enumerate(texts)
        ]
        body = {"model": "writer", "messages": messages, "lorestone": {"chat": "one", "user": "Ren"} | hints}
        headers = {"Authorization": "Bearer sk-of-the-chat-client"}
        self.server.post(f"/c/{campaign}/v1/chat/completions", json=body, headers=headers).raise_for_status()
        self.server.get(f"/api/campaigns/{campaign}/chats")

    def _hear(self, message):
        refused = _REFUSED.match(message.text)
        if message.type == "error" and not (refused and int(refused[1]) in self.expected_statuses):
            self.faults.append(f"{message.text} at {message.location['url']}")

    def _watch(self, request):
        if not request.url.removeprefix("blob:").startswith((f"{self.origin}/", "data:")):
            self.faults.append(f"asked another origin: {request.url}")


def settled(tab):
    expect(tab.locator("main")).to_have_attribute("aria-busy", "false")


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def card(tab, title):
    return tab.get_by_role("article", name=title, exact=True)


def titles(tab):
    return tab.locator(".card h2")


def choose_file(tab, button, path):
    with tab.expect_file_chooser() as chooser:
        press(tab, button)
    chooser.value.set_files(path)


def dialog(tab):
    return tab.locator("dialog[open]").last


def expect_notice(tab, text):
    expect(tab.locator("#notices")).to_contain_text(text)


def keep_picture(tab, name):
    """In the folder that LORESTONE_SCREENSHOTS names, if it is set."""
    if name and (folder := os.environ.get("LORESTONE_SCREENSHOTS")):
        tab.screenshot(path=f"{folder}/{name}.png")


def serious_findings(tab, picture=None):
    """Of axe-core."""
    keep_picture(tab, picture)
    if not tab.evaluate("'axe' in window"):
        tab.evaluate((from_npm("axe-core", "4.10.3") / "axe.min.js").read_text(encoding="utf-8"))
    violations = tab.evaluate("axe.run({resultTypes: ['violations']}).then(found => found.violations)")
    return [
        f"{violation['id']}: {node['html'][:160]} {node['failureSummary']}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ]
