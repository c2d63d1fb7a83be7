"""The real Open WebUI, in Chromium, against a scripted writer."""

import os
import time

from playwright.sync_api import expect

from tests.support.programs import find_program, free_port, started
from tests.support.provider import MODEL, as_json
from tests.support.server import provider, server  # noqa: F401
from tests.support.sillytavern import browser_page

API = "/api/campaigns/ashvale"
# Nothing may call out.
QUIET = {
    "OFFLINE_MODE": "true",
    "HF_HUB_OFFLINE": "1",
    "ENABLE_OLLAMA_API": "false",
    "ENABLE_VERSION_UPDATE_CHECK": "false",
    "ENABLE_PIP_INSTALL_FRONTMATTER_REQUIREMENTS": "false",
    "ANONYMIZED_TELEMETRY": "false",
    "RAG_EMBEDDING_ENGINE": "openai",
    "WEBUI_AUTH": "false",
}


def wait_for_tasks(provider, number):  # noqa: F811
    deadline = time.monotonic() + 120
    while len(tasks := [each for each in provider.received if each.text.startswith("### Task:")]) < number:
        assert time.monotonic() < deadline, [each.text[:80] for each in provider.received]
        time.sleep(0.2)
    return tasks


def test_its_requests_for_titles_and_tags_are_no_chats(server, provider, campaign, tmp_path):  # noqa: F811
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])
    # The title may be asked for ahead of the reply.
    said = as_json({"choices": [{"message": {"content": '{"title": "A ferry", "tags": ["Rivers"]}'}}]})
    provider.objection = lambda request: request.text.startswith("### Task:") and said
    address, ours = f"http://127.0.0.1:{(port := free_port())}", f"{server.base_url}/c/ashvale/v1"
    own = {
        "DATA_DIR": str(tmp_path),
        "OPENAI_API_BASE_URL": ours,
        "OPENAI_API_KEY": "none",
        "DEFAULT_MODELS": MODEL,
    }
    command = [find_program("open-webui"), "serve", "--host", "127.0.0.1", "--port", str(port)]
    with (
        started(command, f"{address}/health", env=os.environ | QUIET | own, cwd=tmp_path),
        browser_page() as page,
    ):
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.add_locator_handler(
            page.get_by_role("button", name="Okay, Let's Go!"), lambda okay: okay.click()
        )
        page.goto(address)
        for words, reply, tasks in [("Where is Marrow?", "On the water.", 3), ("We wait.", "He comes.", 4)]:
            provider.script.append(reply)
            page.locator("#chat-input").click()
            page.keyboard.type(words)
            page.keyboard.press("Enter")
            expect(page.get_by_text(reply)).to_be_visible()
            asked = wait_for_tasks(provider, tasks)

    print(*(each.text.splitlines()[1][:60] for each in asked), sep="\n")
    assert ["Keeps the ferry." in each.text for each in provider.received if each not in asked] == [
        True,
        True,
    ]
    assert not any("Keeps the ferry." in each.text for each in asked)
    [chat] = server.get(f"{API}/chats").json()
    turns = [each["content"] for each in server.get(f"{API}/chats/{chat['id']}").json()["turns"]]
    assert turns == ["Where is Marrow?", "On the water.", "We wait.", "He comes."]
