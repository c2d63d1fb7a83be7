"""The author's rules bind the controller as they bind `auto`."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.recall.controller.world import MODES, SCENE, change_node, plant, titles

KEPT_OUT = {
    "XDraft": {"visibility": "draft"},
    "XGuide": {"visibility": "guide"},
    "XSecret": {"visibility": "secret"},
    "XDisabled": {"enabled": False},
    "XSwitch": {"keys": ["<INFJ-H>"]},
    "XDelayed": {"rules": {"delay": 50}},
    "XGated": {"rules": {"gates": {"era": ["past"]}}},
    "XHiddenSeed": {"visibility": "secret", "rules": {"seed": True}},
}


@pytest.mark.parametrize("mode", MODES)
def test_what_is_kept_out_is_neither_shown_nor_found_nor_picked(codex, vale, model, mode):
    model.connect(codex)
    vale.configure({"scene.era": "present"})
    for title, fields in KEPT_OUT.items():
        vale.record(title, f"Marrow knows the way to {title}.", **fields)
    every = [*KEPT_OUT, *(f"e{n}" for n in range(7, 20)), "Marrow"]
    steps = {
        "collapsed": [{"categories": ["Unassigned"]}],
        "traversal": [{"search": "way", "retrieve": every}],
    }
    model.script.extend([*steps.get(mode, []), every])
    assert titles(vale.recall(SCENE, mode=mode)) == ["Tone", "Marrow"]
    assert [title for title in KEPT_OUT for asked in model.asked if title in asked.text] == []


def test_a_node_is_hidden_with_its_entries_and_a_text_with_its_sources(codex, vale, model):
    model.connect(codex)
    made = plant(vale, {("Traitors",): {}})
    plot = vale.record(
        "Plot", "Odile did it.", visibility="secret", known_to=["Hob"], node_id=made["Traitors",].id
    )
    change_node(vale, "People", summary="One is a murderer", summary_sources=[plot.id])
    change_node(vale, "Nobles", label_sources=[plot.id])
    change_node(vale, "Places", summary="Wet ones")
    for character in ("Marrow", "Hob"):
        vale.recall(SCENE, mode="collapsed", character=character)
    texts = ("Traitors", "murderer", "Nobles", "Wet ones")
    assert [[text in asked.text for text in texts] for asked in model.asked] == [
        [False] * 3 + [True],
        [True] * 4,
    ]


def test_switches_sticky_entries_and_relations_need_no_pick(codex, vale, model):
    model.connect(codex)
    vale.record("Mood", "Sour.", keys=["<SOUR>"])
    vale.record("Curse", "It clings.", keys=["idol"], rules={"sticky": 5})
    vale.record("Boat", "It leaks.", rules={"cascade": ["Hob"]})
    vale.record("Bridge", "It stands.", rules={"requires": ["Odile"]})
    chat = ["I take the idol.", "Cold.", "And on.", "Far.", "<SOUR> We go."]
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(chat)]
    model.script.append(["Boat", "Bridge"])
    assert titles(vale.recall(messages, mode="two-stage")) == ["Tone", "Mood", "Curse", "Boat", "Hob"]
    assert len(model.asked) == 1


def test_the_codex_is_free_during_a_call_and_what_is_hidden_meanwhile_stays_out(codex, vale, model):
    model.connect(codex)
    hob, odile = (next(each for each in vale.entries() if each.title == name) for name in ("Hob", "Odile"))

    def meanwhile():
        vale.revise(hob.id, version=hob.version, visibility="secret")
        vale.delete(odile.id)
        return titles(vale.recall(SCENE))[:2]

    seen = []

    def respond(_asked):
        seen.append(ThreadPoolExecutor(1).submit(meanwhile).result(10))
        return ["Hob", "Odile", "Saltgate"]

    model.respond = respond
    result = vale.recall(SCENE, mode="two-stage")
    assert (seen, titles(result)) == ([["Tone", "Marrow"]], ["Tone", "Saltgate"])
    assert vale.why("Hob", result).reasons == ["it is a secret"]
