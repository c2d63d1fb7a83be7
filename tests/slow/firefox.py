"""The pages' main flows in the system's Firefox, which Playwright can't drive. The models are scripted."""

# ruff: noqa: F811

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from lorestone.server.pages import PAGES
from tests.support.models import model  # noqa: F401
from tests.support.server import provider  # noqa: F401
from tests.web import evening
from tests.web.conftest import campaign, codex, sample_file, served, server  # noqa: F401
from tests.web.visitor import Visitor

_PREFERENCES = {
    "marionette.port": 0,
    # The server is at a number, so with no names Firefox can reach nothing else.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "datareporting.policy.dataSubmissionEnabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "ui.prefersReducedMotion": 1,
}
_LISTEN = """
window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
console.error = (error) => faults.push(String(error));
"""


class Tab:
    say = Visitor.say

    def __init__(self, driver, client):
        self.driver, self.server = driver, client

    def run(self, script):
        return self.driver.execute_script(script, sandbox=None)

    def until(self, condition):
        Wait(self.driver, 30).until(lambda _: self.run(f"return Boolean({condition})"), message=condition)

    def find(self, xpath):
        def shown(driver):
            return next((each for each in driver.find_elements(By.XPATH, xpath) if each.is_displayed()), None)

        return Wait(self.driver, 30).until(shown, message=xpath)

    def open(self, page):
        self.driver.navigate(f"{str(self.server.base_url).rstrip('/')}/c/harkwell/{page}")
        self.run(_LISTEN)
        self.until("document.querySelector('main').ariaBusy === 'false'")

    def press(self, name, within=""):
        self.find(f'{within}//button[normalize-space()="{name}" or @aria-label="{name}"]').click()

    def sees(self, text):
        self.until(f"document.body.innerText.includes({json.dumps(text)})")

    def check(self, picture):
        if folder := os.environ.get("LORESTONE_SCREENSHOTS"):
            Path(folder, f"firefox-{picture}.png").write_bytes(
                self.driver.screenshot(format="binary", full=False)
            )
        assert self.run("return faults") == []
        assert "This page didn't open" not in self.run("return document.body.innerText")
        assert self.run("return document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = (
        shutil.which("firefox-esr") or shutil.which("firefox") or pytest.fail("Firefox must be on the PATH.")
    )
    profile = tmp_path_factory.mktemp("firefox")
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    quiet = os.environ | {"HOME": str(profile), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with subprocess.Popen(
        command, env=quiet, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + 90
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "Firefox didn't start."
                time.sleep(0.1)
            driver = Marionette("127.0.0.1", int(port.read_text()))
            driver.start_session()
            driver.set_window_rect(width=1360, height=980)
            yield driver
            driver.delete_session()
        finally:
            process.terminate()


@pytest.fixture
def tab(firefox, server):
    yield Tab(firefox, server)
    firefox.navigate("about:blank")


def test_every_page_opens_after_an_evenings_play(tab, campaign, provider):
    evening.play(tab, campaign, provider)
    for page in (
        *(each for each in PAGES if each != "entry"),
        f"entry?id={campaign.entry('Pim').id}",
        "story?view=trackers",
    ):
        tab.open(page)
        tab.check(page.partition("?")[0] + "-trackers" * ("trackers" in page))


def test_a_file_is_imported_and_its_entry_found_and_edited(tab, campaign, tmp_path):
    (file := tmp_path / "birds.csv").write_text("title,content\nGull,Steals chips.\n")
    tab.open("files")
    # Marionette gives a file only to a field that is shown.
    tab.run("document.querySelector('input[type=file][multiple]').hidden = false")
    tab.find("//input[@type='file'][@multiple]").send_keys(str(file))
    tab.find("//dialog//option[@value='harkwell']").click()
    tab.find("//dialog//button[@type='submit']").click()
    tab.sees("1 added")
    tab.check("imported")
    tab.open("codex")
    tab.find("//main//input[@type='search']").send_keys("who steals chips", Keys.ENTER)
    tab.until("document.querySelector('.card h2')?.textContent === 'Gull'")
    tab.open(f"entry?id={campaign.entry('Gull').id}")
    tab.press("Edit")
    tab.find("//textarea[@name='content']").send_keys(Keys.END, " And hats.")
    tab.check("editor")
    tab.press("Save")
    tab.sees("Saved.")
    assert campaign.entry("Gull").content == "Steals chips. And hats."


def test_a_turn_arrives_live_and_the_scribe_answers(tab, codex, model):
    model.connect(codex)
    tab.open("feed")
    tab.until("document.querySelector('#rail .light').textContent === 'Live'")
    tab.say("We look into the gorge.")
    tab.sees("Turn 1")
    tab.open("codex")
    tab.press("Scribe")
    tab.until("document.querySelector('#scribe select').value === 'scripted'")
    tab.find("//*[@id='scribe']//textarea").send_keys("Are you there?", Keys.ENTER)
    tab.until("document.querySelector('#scribe .prose')?.textContent.trim() === 'Yes.'")
    assert tab.run("return scrollY") == 0
    tab.check("scribe")


def test_the_tree_the_inbox_and_a_cure_of_the_doctors_work(tab, campaign):
    tab.open("tree")
    tab.find("//*[@aria-label='Factions']").click()
    tab.press("Move")
    tab.press("Move", "//dialog")
    tab.until("document.activeElement.ariaLabel === 'Factions' && document.activeElement.ariaLevel === '3'")
    tab.press("Disable all")
    tab.until("document.querySelector('.line[data-off]')")
    tab.check("tree-moved")
    evening.propose(campaign, kind="gap", title="Who is the postman?")
    tab.open("inbox")
    tab.press("Dealt with")
    tab.sees("Nothing is waiting")
    campaign.configure({"tools.mandatory": True, "keeper.enabled": True})
    tab.open("doctor")
    tab.sees("Switch on")
    tab.check("doctor-cures")
    tab.find("//p[starts-with(., 'Switch on')]/a").click()
    tab.find("//input[@name='tools.enabled']").click()
    tab.sees("is saved.")
    assert campaign.settings()["tools.enabled"] is True
    tab.open("settings?query=connection")
    tab.check("settings-found")


def test_no_label_of_the_map_is_cut_off(tab):
    tab.open("map")
    frame, *labels = tab.run("""
        return [...document.querySelectorAll(".ring, .ring text")]
            .map((each) => each.getBoundingClientRect())
            .map(({ left, right }) => [left, right])""")
    assert labels and all(frame[0] <= left < right <= frame[1] for left, right in labels)
    tab.check("map")
