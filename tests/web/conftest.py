"""The real server and the real embedder, driven in the system's Chromium.

A test fails on any console error, and on any request to another origin.
"""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import lorestone
from lorestone.codex.runtime import Runtime
from lorestone.codex.sample import ensure_sample
from tests.support.models import model  # noqa: F401
from tests.support.server import provider, serving  # noqa: F401
from tests.support.sillytavern import find_chromium
from tests.web.visitor import PATIENCE, Visitor

_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def launch():
    """By module, since Playwright's loop would stand in the way of other folders' async tests."""
    program = find_chromium()
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(executable_path=program, args=[*_FLAGS, *flags])


@pytest.fixture(scope="module")
def browser(launch):
    with launch() as running:
        yield running


@pytest.fixture(scope="session")
def sample_file(tmp_path_factory, real_model):
    """The sample with its vectors, made once."""
    runtime = Runtime(path := tmp_path_factory.mktemp("sample") / "sample.codex")
    ensure_sample(runtime)
    runtime.close()
    with lorestone.open(path) as opened:
        opened.campaign().search("echoes")
    return path


@pytest.fixture
def codex(sample_file, tmp_path):
    with lorestone.open(shutil.copy(sample_file, tmp_path / "test.codex")) as opened:
        yield opened


@pytest.fixture
def campaign(codex):
    return codex.campaign("harkwell")


@pytest.fixture
def server(codex, campaign, provider):  # noqa: F811
    campaign.configure({"proxy.upstream": provider.url})
    with serving(codex.path) as client:
        yield client


@pytest.fixture
def visitor(browser, server):
    with Visitor(browser, server) as visiting:
        yield visiting
    assert visiting.faults == []
