import json
import sqlite3
import threading
import zlib
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from lorestone import UnavailableError, keyfile
from lorestone.core.job import no_progress
from lorestone.core.settings.recall import ENGLISH, MULTILINGUAL, EmbedderSettings
from lorestone.index import embedding
from lorestone.index.embedders import Embedder, load_embedder
from lorestone.index.embedders.hub import model_files
from lorestone.index.passages import Text, cut
from tests.support.story import chat, titles


@pytest.fixture
def endpoint():
    """A scripted embeddings server. It proves the plumbing, and nothing about quality."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            server.requests.append((self.headers.get("authorization"), body))
            server.answering.wait()
            rows = [
                np.random.default_rng(zlib.crc32(text.encode())).normal(size=16) for text in body["input"]
            ]
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps({"data": [{"embedding": row.tolist()} for row in rows]}).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.answering = [], 200, threading.Event()
        server.answering.set()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.answering.set()
        server.shutdown()


def embedded(endpoint, model, text):
    return sum(body["input"].count(text) for _, body in endpoint.requests if body["model"] == model)


@pytest.mark.database("sqlite")
def test_a_new_embedder_of_the_same_size_makes_every_vector_again(codex, campaign, endpoint):
    keyfile.set_key("embedder", "sk-private")
    campaign.record("ferry", "Flat.")
    for model in ("first", "second"):
        codex.configure({"embedder.url": endpoint.url, "embedder.model": model})
        assert campaign.recall(chat("Hello.")).trace.warnings == []
        assert embedded(endpoint, model, "ferry: Flat.") == 1
    assert {key for key, _ in endpoint.requests} == {"Bearer sk-private"}
    with closing(sqlite3.connect(codex.path)) as connection:
        assert "sk-private" not in "".join(connection.iterdump())


@pytest.mark.parametrize(("fault", "cause"), [("refuses", "answered 500"), ("stalls", "didn't answer")])
def test_when_the_embedder_fails_recall_goes_on_by_words_and_says_so(codex, campaign, endpoint, fault, cause):
    codex.configure({"embedder.url": endpoint.url, "embedder.model": fault, "embedder.timeout": 0.5})
    campaign.record("Marrow", "He rows the ferry.")
    if fault == "refuses":
        endpoint.status = 500
    else:
        endpoint.answering.clear()
    result = campaign.recall(chat("Who rows the ferry?"))
    assert titles(result) == ["Marrow"]
    assert cause in result.trace.warnings[0]
    asked = len(endpoint.requests)
    assert titles(campaign.recall(chat("Who rows it?"))) == ["Marrow"]
    assert len(endpoint.requests) == asked


def test_a_server_answers_while_its_vectors_are_being_made(codex, campaign, endpoint):
    for number in range(20):
        campaign.record(f"Entry {number}", "Text.", keys=[f"key{number}"])
    codex._runtime.configure({"embedder.url": endpoint.url, "embedder.model": "slow", "embedder.timeout": 60})
    endpoint.answering.clear()
    embedding.start_background(codex._runtime)
    result = campaign.recall(chat("key7"))
    endpoint.answering.set()
    assert titles(result)[0] == "Entry 7"
    assert result.trace.warnings == ["Recall goes by words alone: the embedder is still loading."]


def test_a_servers_very_first_recall_has_a_model_that_loads_quickly(codex, campaign, endpoint):
    codex._runtime.configure({"embedder.url": endpoint.url, "embedder.model": "quick"})
    embedding.start_background(codex._runtime)
    assert campaign.recall(chat("Hello.")).trace.warnings == []


def test_a_folder_with_no_model_is_a_warning_of_the_import(codex, campaign, tmp_path):
    codex.configure({"embedder.model": str(tmp_path)})
    (tmp_path / "book.json").write_text('{"entries": [{"key": ["ferry"], "content": "Flat."}]}')
    report = campaign.import_file(tmp_path / "book.json")
    assert report.added == 1
    assert f"{tmp_path} has no tokenizer.json" in report.warnings[0]


def test_a_message_that_was_a_cue_joins_the_past_without_being_embedded_again():
    asked = []

    def encode(texts, _query):
        asked.extend(texts)
        return np.array([[len(text), text.count("e"), 1] for text in texts], np.float32)

    model, text = Embedder("counting", encode), "The ferry noses into the reeds at dusk. " * 10
    model.message(text)
    asked.clear()
    [made] = model.past([Text(text, speaker="Ren")])
    assert (asked, len(made)) == ([], len(cut(text)))
    assert len(model.past([Text(text * 12, speaker="Ren")])[0]) == len(cut(text * 12))
    assert model.message.cache_info().currsize == 1


def test_a_model_can_be_a_folder(real_model):
    folder, _ = model_files(ENGLISH, no_progress)
    assert np.array_equal(
        load_embedder(EmbedderSettings(model=str(folder))).message("Hi"), real_model.message("Hi")
    )


def test_a_models_pooling_is_obeyed_in_the_old_spelling_and_the_new(real_model, tmp_path):
    folder, weights = model_files(ENGLISH, no_progress)

    def pooled(name, config):
        (own := tmp_path / name).joinpath("1_Pooling").mkdir(parents=True)
        (own / "1_Pooling" / "config.json").write_text(json.dumps(config))
        (own / "model.onnx").symlink_to(weights)
        (own / "tokenizer.json").symlink_to(folder / "tokenizer.json")
        return load_embedder(EmbedderSettings(model=str(own))).message("The ferry is late.")

    old = pooled("old", {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False})
    assert np.array_equal(pooled("new", {"pooling_mode": "cls", "include_prompt": True}), old)
    assert not np.allclose(pooled("mean", {"pooling_mode": "mean"}), old, atol=0.01)
    with pytest.raises(UnavailableError, match="pools its tokens by weightedmean"):
        pooled("other", {"pooling_mode": "weightedmean"})


def test_a_model_with_no_onnx_file_gives_the_same_vectors(real_model, monkeypatch):
    monkeypatch.setattr("lorestone.index.embedders.hub._WEIGHTS", ("model.safetensors",))
    plain = load_embedder(EmbedderSettings(model="sentence-transformers/all-MiniLM-L6-v2"))
    text = "The old ferryman rows at moonrise."
    assert float(plain.message(text)[0] @ real_model.message(text)[0]) > 0.97


def test_each_campaign_gets_the_model_for_its_language(codex):
    lore = {
        "en": "The ferry is old and it leaks.",
        "ru": "Старый паром течёт.",
        "de": "Die Fähre ist alt und das Wasser ist in der Fähre.",
    }
    for name, content in lore.items():
        codex.campaign(name, create=True).record(name, content)
    runtime = codex._runtime

    def chosen():
        return [embedding.choice(runtime, runtime.campaign(name).id).model for name in lore]

    runtime.configure({"embedder.model": None})
    assert chosen() == [ENGLISH, MULTILINGUAL, MULTILINGUAL]
    embedding.note_language(
        runtime, runtime.campaign("en").id, ["Привет!", *["We row across the river."] * 20]
    )
    assert chosen()[0] == ENGLISH
    embedding.note_language(runtime, runtime.campaign("en").id, ["Мы плывём через реку на пароме."] * 20)
    assert chosen()[0] == MULTILINGUAL
    runtime.configure({"embedder.model": ENGLISH})
    assert chosen() == [ENGLISH] * 3
