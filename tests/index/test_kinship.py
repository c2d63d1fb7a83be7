"""Words that are near in meaning, by the real default embedder, and words that point back."""

import pytest

from lorestone.core.job import no_progress
from lorestone.core.settings.recall import ENGLISH
from lorestone.index.embedders.kinship import kinship_in
from lorestone.index.embedders.local import local_embedder
from lorestone.index.languages import LOOKS_BACK


@pytest.fixture
def kinship(embedder):
    return local_embedder(ENGLISH, no_progress).kinship


def test_each_word_is_nearest_to_the_text_that_has_its_kin(kinship):
    texts = ["A physician lives here.", "The pledge was broken.", "They row a boat."]
    assert kinship.between(["vow", "ship", "doctor"], texts).argmax(1).tolist() == [1, 2, 0]


def test_a_coined_word_has_no_kin_and_a_text_with_no_words_is_near_nothing(kinship):
    near = kinship.between(["velmorath", "doctor"], ["", "Velmorath", "of the", "A doctor."])
    assert near.round(2).tolist() == [[0, 0, 0, 0], [0, 0, 0, 1]]


def test_a_word_says_more_the_rarer_it_is(kinship):
    weights = list(map(kinship.weight, ["use", "power", "lighthouse", "velmorath"]))
    assert weights == sorted(set(weights))
    assert weights[0] > 0
    assert weights[-1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("cue", "looks_back"),
    [
        ("I take out the keepsake I showed Hilda.", True),
        ("how much did he want for it", True),
        ("A promise is a promise.", True),
        ("I walked to the door, and I opened it.", False),
        ("Did you just turn off the sky?", False),
        ("I think I need a rest.", False),
    ],
)
def test_a_cue_that_points_back_is_told_from_one_that_tells_a_story(cue, looks_back):
    assert bool(LOOKS_BACK.search(cue)) == looks_back


def test_a_model_with_no_table_of_words_has_no_kinship(tmp_path):
    (weights := tmp_path / "model.onnx").write_bytes(b"word_embeddings.weight" * 10)
    assert kinship_in(weights, len) is None
