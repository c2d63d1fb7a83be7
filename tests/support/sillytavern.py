"""The real SillyTavern, from npm, driven in Chromium."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import httpx
import pytest
from filelock import FileLock
from ruamel.yaml import YAML

from tests.support.shared import PROJECT, SHARED

VERSION = "1.19.0"
_CACHE = PROJECT / ".cache" / "sillytavern"
_PACKAGE = _CACHE / "node_modules" / "sillytavern"
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_IDLE = "!sending && !document.body.dataset.generating && SillyTavern.getContext().swipe.state() == 'none'"
# Send looks ready before the chat is saved, and drops a click until then. Only its handlers know when.
_WATCH_SEND = """
    window.sending = 0;
    for (const listener of $._data($('#send_but')[0], 'events').click) {
        const handle = listener.handler;
        listener.handler = async function (event) {
            sending++;
            try { await handle.call(this, event) } finally { sending-- }
        };
    }"""

WIRE = SHARED / "samples" / "sillytavern-wire"


def recorded(number):
    """One of the requests recorded from it: its `path` and `body`."""
    return json.loads(next(WIRE.glob(f"{number:02}-*.json")).read_text(encoding="utf-8"))


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip("needs Chromium on the PATH")


@contextmanager
def browser_page():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    program = find_chromium()
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=_QUIET) as browser,
    ):
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(120_000)
        yield page


@contextmanager
def running(folder, address, *, user="Ren", prepare=None):
    """SillyTavern with its data in `folder`, connected to an OpenAI-compatible `address`.

    `prepare` is given its data folder before it starts.
    """
    find_chromium()
    node = _install()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    config, data = _configure(folder, address)
    if prepare:
        prepare(data)
    command = [node, _PACKAGE / "server.js", "--configPath", config, "--dataRoot", data, "--port", str(port)]
    with ExitStack() as stack:
        log = stack.enter_context((folder / "sillytavern.log").open("wb"))
        process = stack.enter_context(subprocess.Popen(command, cwd=_PACKAGE, stdout=log, stderr=log))
        stack.callback(process.kill)
        _wait_for(f"http://127.0.0.1:{port}/", process, folder / "sillytavern.log")
        _keep_bundle(data)
        page = stack.enter_context(browser_page())
        page.goto(f"http://127.0.0.1:{port}/")
        yield SillyTavern(page, user)


class SillyTavern:
    def __init__(self, page, user):
        self.page = page
        welcome = page.locator("dialog[open]:has(.onboarding)")
        welcome.locator(".popup-input").fill(user)
        welcome.locator(".popup-button-ok").click()
        self.run("await new Promise(ready => ctx.eventSource.on(ctx.eventTypes.APP_READY, ready))")
        self.run(_WATCH_SEND)
        page.locator("#api_button_openai").dispatch_event("click")
        page.wait_for_function("SillyTavern.getContext().onlineStatus == 'Valid'")

    def run(self, script, argument=None):
        """The body of an async function, which sees `ctx` and `argument`."""
        return self.page.evaluate(
            f"async argument => {{ const ctx = SillyTavern.getContext(); {script} }}", argument
        )

    def configure(self, **settings):
        self.run("Object.assign(ctx.chatCompletionSettings, argument)", settings)

    def command(self, text):
        self.run("await ctx.executeSlashCommandsWithOptions(argument)", text)

    def meet(self, name, **card):
        """Make a character, and open a chat with it."""
        self.run(
            """const headers = ctx.getRequestHeaders();
            await fetch('/api/characters/create', {method: 'POST', headers, body: JSON.stringify(argument)});
            await ctx.getCharacters();
            const cast = SillyTavern.getContext().characters;
            await ctx.selectCharacterById(cast.findIndex(each => each.name == argument.ch_name));""",
            {"ch_name": name, **card},
        )

    def load_chat(self, log):
        """In place of the open chat's messages."""
        self.run(
            "ctx.chat.splice(0, Infinity, ...argument); await ctx.saveChat(); await ctx.reloadCurrentChat()",
            [json.loads(line) | {"extra": {}} for line in log.splitlines()[1:]],
        )

    def send(self, text):
        self.page.fill("#send_textarea", text)
        self._generate("#send_but")

    def send_for_no_reply(self, text):
        self.page.fill("#send_textarea", text)
        self.page.click("#send_but")
        self.page.wait_for_function(_IDLE)

    def swipe(self):
        self._generate(".last_mes .swipe_right")

    def swipe_back(self):
        shown = "SillyTavern.getContext().chat.at(-1).swipe_id"
        before = self.page.evaluate(shown)
        self.page.click(".last_mes .swipe_left")
        self.page.wait_for_function(f"before => {shown} != before && {_IDLE}", arg=before)

    def last_message(self):
        """As the user sees it."""
        return self.page.locator(".last_mes .mes_text").inner_text().strip()

    def _generate(self, button):
        self.run(
            "window.received = false;"
            "ctx.eventSource.once(ctx.eventTypes.MESSAGE_RECEIVED, () => { window.received = true })"
        )
        self.page.click(button)
        self.page.wait_for_function(f"window.received && {_IDLE}")


def _install():
    node, npm = shutil.which("node"), shutil.which("npm")
    if not (node and npm):
        pytest.skip("needs Node.js and npm on the PATH")
    version = subprocess.run([node, "--version"], capture_output=True, text=True, check=True).stdout
    if int(version[1:].split(".")[0]) < 20:
        pytest.skip("needs Node.js 20 or later")
    done = _CACHE / f"installed-{VERSION}"
    with _one_at_a_time():
        if not done.exists():
            options = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", _CACHE]
            subprocess.run([npm, "install", f"sillytavern@{VERSION}", *options], check=True, timeout=900)
            done.touch()
    return node


def _configure(folder, address):
    """Nothing may call out: the stock settings would reach AI Horde, and look for updates."""
    yaml = YAML()
    config = yaml.load(_PACKAGE / "default" / "config.yaml")
    config["browserLaunch"]["enabled"] = config["extensions"]["autoUpdate"] = False
    config["extensions"]["models"]["autoDownload"] = False
    config.update(
        enableDownloadableTokenizers=False, enableServerPluginsAutoUpdate=False, whitelistDockerHosts=False
    )
    yaml.dump(config, folder / "config.yaml")
    settings = json.loads((_PACKAGE / "default" / "content" / "settings.json").read_text(encoding="utf-8"))
    settings["main_api"] = "openai"
    settings["oai_settings"].update(
        chat_completion_source="custom", custom_url=address, custom_model="writer"
    )
    data = folder / "data"
    (data / "default-user").mkdir(parents=True)
    (data / "default-user" / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
    with _one_at_a_time():
        if (_CACHE / "_webpack").is_dir():
            shutil.copytree(_CACHE / "_webpack", data / "_webpack")
    return folder / "config.yaml", data


def _keep_bundle(data):
    """Its first start spends half a minute bundling the front end."""
    with _one_at_a_time():
        if (data / "_webpack").is_dir():
            shutil.copytree(data / "_webpack", _CACHE / "_webpack", dirs_exist_ok=True)


def _one_at_a_time():
    """Tests run in several processes."""
    _CACHE.mkdir(parents=True, exist_ok=True)
    return FileLock(_CACHE / "lock")


def _wait_for(address, process, log):
    deadline = time.monotonic() + 300
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(address, trust_env=False).status_code == 200:
                return
        time.sleep(0.3)
    raise RuntimeError(f"SillyTavern didn't start:\n{log.read_text(errors='replace')[-2000:]}")
