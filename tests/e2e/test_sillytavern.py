"""The real client, the real embedder, and a scripted writer."""

import time

from lorestone.server.pages import HINTS_SNIPPET
from tests.support import sillytavern
from tests.support.playing import call, calling
from tests.support.server import serving

LORE = {
    "Old Marrow": "Marrow is the aged ferryman. He rows travellers over the river by night for two coppers.",
    "Saint Vesk": "An abbey in the mountains, whose monks keep bees and copy forbidden books.",
    "The Red Fever": "A sickness of the mines that begins with a cough and ends in blindness.",
}
API = "/api/campaigns/ashvale"


def memory_follows_real_swipes(client, campaign, provider):
    campaign.configure({"tools.enabled": True})
    provider.script.extend(
        [calling(call("revise_lore", entry="Old Marrow", content="He is dead.")), "He drowns."]
    )
    client.send("A wave strikes Marrow.")
    assert client.last_message() == "He drowns."

    provider.script.append("He swims ashore.")
    client.swipe()
    assert LORE["Old Marrow"] in provider.last.text and "He is dead." not in provider.last.text

    client.swipe_back()
    client.send("We search the bank for Marrow.")
    assert "He drowns." in provider.last.text and "He is dead." in provider.last.text

    client.send("!undo")
    assert client.last_message() == "[Lorestone] Took back what was last written to Old Marrow."
    client.send("We call for Marrow.")
    assert LORE["Old Marrow"] in provider.last.text
    assert not any(words in provider.last.text for words in ("He is dead.", "!undo", "[Lorestone]"))


def test_sillytavern_gets_the_lore_that_its_scene_describes(codex, campaign, embedder, provider, tmp_path):
    for title, content in LORE.items():
        campaign.record(title, content, keys=[title.split()[-1]])
    campaign.configure({"recall.limit": 1})
    provider.script.extend(["He takes your coins and pushes off.", "He shakes his head.", "Then we wait."])
    with (
        serving(codex.location, provider.url) as server,
        sillytavern.running(tmp_path, f"{server.base_url}/c/ashvale/v1") as client,
    ):
        while any(job["state"] in ("queued", "running") for job in server.get("/api/jobs").json()):
            time.sleep(0.1)
        client.configure(stream_openai=True)
        # The card names the other entries, and is no part of the scene.
        client.meet(
            "Odile Vane", description="Raised at Saint Vesk, she survived the Fever.", first_mes="Yes?"
        )

        # This neither names the entry nor borrows its words.
        client.send("Is there an elderly boatman who could take me across this stream?")
        assert [title for title, content in LORE.items() if content in provider.last.text] == ["Old Marrow"]
        assert provider.last.body["stream"] is True
        assert client.last_message() == "He takes your coins and pushes off."

        client.swipe()
        client.configure(custom_include_body=HINTS_SNIPPET)
        client.send("We wait for morning.")
        assert client.last_message() == "Then we wait."

        (chat,) = server.get(f"{API}/chats").json()
        turns = server.get(f"{API}/chats/{chat['id']}").json()["turns"]
        traces = server.get(f"{API}/traces").json()
        memory_follows_real_swipes(client, campaign, provider)
    assert chat["hint"].replace("-", "").isdigit()
    assert [turn["position"] for turn in turns] == [0, 1, 2, 2, 3, 4]
    assert turns[4]["parent_id"] == turns[3]["id"]
    assert [(each["generation"], each["trace"]["warnings"]) for each in traces] == [
        ("normal", []),
        ("swipe", []),
        ("normal", []),
    ]
