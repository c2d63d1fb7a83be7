import pytest

from tests.support.tavern_folder import tavern_folder


@pytest.fixture
def folder(tmp_path):
    return tavern_folder(tmp_path / "Silly Tavern")


@pytest.mark.parametrize("typed", ["{}", '"{}" ', "{}/data", "{}/data/default-user/characters"])
def test_its_folder_is_found_from_any_near_it_and_listed_bound_together(server, folder, typed):
    found = server.get("/api/sillytavern", params={"folder": typed.format(folder)}).json()
    assert [(each["name"], len(each["books"]), len(each["chats"])) for each in found] == [
        ("Odile", 3, 2),
        ("Tib", 1, 0),
        ("The crew", 3, 1),
        ("Space", 1, 0),
    ]


def test_another_folder_is_refused_with_what_to_give(server, tmp_path):
    assert "holds no SillyTavern" in server.get("/api/sillytavern", params={"folder": str(tmp_path)}).text


def test_what_is_ticked_arrives_in_campaigns_of_its_own_and_again_adds_nothing(server, folder, codex):
    ticked = {"folder": str(folder), "ids": ["groups/17.json", "characters/odile.png"]}
    for _ in range(2):
        crew, odile = server.post("/api/sillytavern", json=ticked).json()
        assert (crew["campaign"], odile["campaign"]) == ("The crew", "Odile")
        assert ["Damaged.jsonl" in each for each in odile["problems"]] == [True]
        assert sorted(each.content for each in codex.campaign("Odile").entries()) == [
            "Hives stand behind the mill.",
            "Magic fails on water.",
            "Marrow keeps the ferry, and is deaf.",
            "Vesk is an abbey.",
        ]
        assert [each["length"] for each in server.get("/api/campaigns/Odile/chats").json()] == [43]
