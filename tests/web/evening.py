"""A scripted evening's play in the sample campaign, so that every page has something to show."""

from lorestone.core.change import Change
from lorestone.core.inbox import Proposal, Quote
from lorestone.inbox import queue
from tests.support.playing import call, calling

LINES = [
    "We step off the coach in the rain. Where can we get a drink and a bed for the night?",
    "A clerk in felt slippers points, without a word, at a low door across the square.",
    "Inside, I ask who could take us down the gorge before Friday.",
    "The landlady pauses for some time. “Wren Crake might,” she says, “if you can hold a rope.”",
    "I promise Wren my silver whistle if she gets us to the Ninth Ledge unseen.",
]
_RECAPS = {
    "A wet arrival": "Ren came by the evening coach, and took a room at [[The Least Said]].",
    "A guide is found": "The landlady named [[Wren Crake]], who wants a stranger to hold her rope.",
    "The price of a whistle": "Wren will take Ren down to [[The Ninth Ledge]] at dawn.",
}


def propose(campaign, **fields):
    return queue.propose(campaign._runtime, campaign._record.id, Proposal(**fields))


def play(visitor, campaign, provider):
    campaign.configure({"tools.enabled": True})
    promise = call("record_lore", title="Ren's promise", content="Ren owes Wren Crake a silver whistle.")
    note = call("notebook", action="write", title="Wren", content="She means to keep the whistle either way.")
    provider.script += [LINES[1], "Nobody answers.", LINES[3], calling(promise, note)]
    provider.script.append("Wren tries the whistle once, very quietly. “Dawn,” she says. “Wear felt.”")
    for length, kind in ((1, "normal"), (3, "normal"), (3, "swipe"), (5, "normal")):
        visitor.say(*LINES[:length], type=kind, character="Narrator")
    for place, (title, content) in enumerate(_RECAPS.items()):
        recap = {"first": 2 * place, "last": 2 * place + 1, "characters": ["Ren"]}
        campaign.record(title=title, content=content, kind="recap", thread="The way down", recap=recap)
    fields = [
        {"name": "crowns", "type": "number", "minimum": 0, "value": 40},
        {"name": "mood", "type": "choice", "choices": ["wary", "bold"], "value": "wary"},
        {"name": "carrying", "type": "list", "value": ["whistle", "rope"]},
    ]
    purse = campaign.memory.add_tracker("Ren's pack", fields)
    for crowns in (34, 36, 21, 25):
        campaign.memory.track(purse.id, "crowns", crowns)
    campaign.memory.add_world_state()
    wren = campaign.entry("Wren Crake")
    revision = Change(entry_id=wren.id, fields={"content": f"{wren.content} She is owed a whistle."})
    propose(campaign, kind="update", title=wren.title, entry_id=wren.id, changes=[revision], passage=LINES[4])
    quotes = [
        Quote(source="Chapter 2", text="The gorge is half a mile deep."),
        Quote(source="The Dawdle", text="The gorge is a mile deep."),
    ]
    propose(
        campaign,
        kind="contradiction",
        title="How deep is the gorge?",
        quotes=quotes,
        urgency="high",
        source="review",
    )
