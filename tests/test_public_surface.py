import runpy

import lorestone
from tests.support.shared import PROJECT
from tests.support.story import chat


def test_every_public_name_can_be_had():
    assert [getattr(lorestone, name).__name__ for name in lorestone.__all__] == lorestone.__all__


def test_nothing_public_is_gone_and_nothing_new_is_unlisted():
    script = runpy.run_path(str(PROJECT / "scripts" / "surface.py"))
    listed, found = set(script["LIST"].read_text("utf-8").splitlines()), script["surface"]()
    assert listed - found == set(), "What has been released must keep working."
    assert found - listed == set(), "If these are meant to be public, run scripts/surface.py."


def test_a_controllers_prompt_can_be_previewed_with_no_connection(campaign):
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])
    prompt = campaign.preview(chat("We pay the ferryman."), "ai-only")
    assert isinstance(prompt, lorestone.Prompt)
    assert "Keeps the ferry." in str(prompt)
