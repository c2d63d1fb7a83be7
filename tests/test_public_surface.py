import inspect
import runpy
import typing

import lorestone
from tests.support.shared import PROJECT
from tests.support.story import chat


def test_every_public_name_can_be_had():
    assert [getattr(lorestone, name).__name__ for name in lorestone.__all__] == lorestone.__all__


def test_every_type_that_a_public_name_takes_or_gives_is_public():
    public = {name: getattr(lorestone, name) for name in lorestone.__all__}
    members = [
        getattr(member, "fget", member)
        for thing in public.values()
        for name, member in vars(thing).items()
        if name[0] != "_" and (inspect.isfunction(member) or isinstance(member, property))
    ]
    hints = [
        hint
        for each in (*public.values(), *members)
        for hint in typing.get_type_hints(each, None, public).values()
    ]
    for hint in hints:
        hints.extend(typing.get_args(hint))
    ours = {
        each.__name__ for each in hints if inspect.isclass(each) and each.__module__.startswith("lorestone")
    }
    # `Recall.timers` is private.
    assert ours - public.keys() == {"Timers"}


def test_all_that_the_docs_show_is_listed_and_none_of_it_is_gone():
    script = runpy.run_path(str(PROJECT / "scripts" / "surface.py"))
    listed, found = set(script["LIST"].read_text("utf-8").splitlines()), script["surface"]()
    assert listed - found == set(), "What has been released must keep working."
    assert script["documented"](found) - listed == set(), "The docs show these, so run scripts/surface.py."


def test_a_controllers_prompt_can_be_previewed_with_no_connection(campaign):
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])
    prompt = campaign.preview(chat("We pay the ferryman."), "ai-only")
    assert isinstance(prompt, lorestone.Prompt)
    assert "Keeps the ferry." in str(prompt)
