"""Finding out a model's context, and keeping Lorestone's own calls within it."""

# ruff: noqa: E501

import pytest

from lorestone import UnavailableError
from lorestone.connections import asking
from lorestone.core.connection import Prompt
from lorestone.core.tokens import estimate_tokens
from lorestone.llm.endpoint import Endpoint
from lorestone.llm.limits import Limits, Sample
from lorestone.llm.overflow import overflow_in
from lorestone.llm.servers import Server
from tests.support.models import MODEL
from tests.support.provider import Provider, as_json

OTHER = {"id": "other", "context_length": 999}


@pytest.mark.parametrize(
    ("complaint", "context", "prompt"),
    [
        ('{"message":"request (5508 tokens) exceeds the available context size (2048 tokens), try increasing it","n_prompt_tokens":5508,"n_ctx":2048}', 2048, 5508),
        ("This model's maximum context length is 4097 tokens. However, your messages resulted in 4294 tokens.", 4097, 4294),
        ("This model's maximum context length is 131072 tokens. However, you requested 139162 tokens (130970 in the messages, 8192 in the completion).", 131072, 130970),
        ("This endpoint's maximum context length is 8192 tokens. However, you requested about 9000 tokens (8700 of text input, 300 in the output).", 8192, 8700),
        ("prompt is too long: 213462 tokens > 200000 maximum", 200000, 213462),
        ("The input (1492905 tokens) is longer than the model's context length (1048576 tokens).", 1048576, 1492905),
        ("The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)", 1048575, 1196265),
        ("This model's maximum prompt length is 131072 but the request contains 537812 tokens", 131072, 537812),
        ("Prompt contains 40,000 tokens, too large for model with 32,768 maximum context length", 32768, 40000),
        ("Invalid request: Your request exceeded model token limit: 262144 (requested: 269030)", 262144, 0),
        ('{"code":"1261","message":"Prompt exceeds max length"}', 0, 0),
    ],
)  # fmt: skip
def test_an_overflow_gives_the_numbers_that_it_names(complaint, context, prompt):
    assert overflow_in(complaint) == (context, prompt)


def listing(**fields):
    return {"/v1/models": {"data": [OTHER, {"id": MODEL} | fields]}}


@pytest.mark.parametrize(
    ("pages", "told"),
    [
        (listing(context_length=8192), (8192, "")),
        (listing(max_model_len=8192), (8192, "")),
        (listing(context_length="vast"), (0, "")),
        ({"/v1/models": {"data": "none"}, "/props": [], "/api/ps": 7}, (0, "")),
        (listing(context_length=99999) | {"/props": {"default_generation_settings": {"n_ctx": 2048}}}, (2048, "llama.cpp")),
        ({"/api/extra/true_max_context_length": {"value": 4096}, "/api/ps": {"models": []}}, (4096, "KoboldCpp")),
        ({"/api/ps": {"models": [{"name": f"{MODEL}:latest", "context_length": 4096}]}}, (4096, "Ollama")),
        ({"/api/ps": {"models": [{"name": "other", "context_length": 4096}]}}, (0, "Ollama")),
        ({"/api/v0/models": {"data": [{"id": MODEL, "state": "loaded", "max_context_length": 99999, "loaded_context_length": 4096}]}}, (4096, "LM Studio")),
    ],
)  # fmt: skip
def test_a_server_tells_its_context(pages, told):
    with Provider() as provider:
        provider.pages = pages
        assert Server(Endpoint("openai", provider.url, MODEL, {})).context() == told
        loads = [(each.path, each.body) for each in provider.received]
        assert loads == [("/api/generate", {"model": MODEL})] * (told[1] == "Ollama")


def test_what_an_error_taught_outlasts_the_process_and_names_no_key():
    endpoint = Endpoint("openai", "https://user:secret@example.test/secret/v1?key=secret", "small", {})
    limits = Limits()
    limits.of(endpoint).refused(Sample("", 0), overflow_in("maximum context length is 4096 tokens"))
    assert Limits().of(endpoint).context.tokens == 4096
    assert Limits().of(Endpoint("openai", endpoint.url, "large", {})).context.tokens == 0
    assert "secret" not in limits._file.read_text()


@pytest.mark.parametrize(
    ("words", "reported", "context"),
    [(6000, 3950, 4096), (3000, 3950, 0), (6000, 100, 0), (6000, 2600, 0), (6000, 0, 0)],
)
def test_only_a_count_that_no_tokenizer_could_give_shows_a_cut(words, reported, context):
    limits = Limits().of(Endpoint("openai", "https://example.test/v1", "small", {}))
    text = "паром " * words
    assert limits.counted(Sample(text, estimate_tokens(text)), reported, 200) == bool(context)
    assert limits.context.tokens == context


def test_a_provider_that_counts_only_what_was_not_cached_is_found_out_and_not_believed_again():
    limits = Limits().of(Endpoint("openai", "https://example.test/v1", "small", {}))
    long, short = (Sample("word " * words, words) for words in (9000, 3000))
    assert [limits.counted(long, 3950, 0), limits.counted(short, 1900, 0)] == [True, False]
    assert (limits.counted(long, 3950, 0), limits.context.tokens) == (False, 0)


def test_a_count_that_fills_a_local_servers_context_is_only_a_floor():
    with Provider() as provider:
        provider.pages["/api/extra/true_max_context_length"] = {"value": 2048}
        limits = Limits().of(endpoint := Endpoint("openai", provider.url, MODEL, {}))
        limits.ask_server(endpoint, 1)
    scales = []
    for sent, reported in [(2000, 2000), (1000, 1250), (1500, 1950)]:
        limits.counted(sample := Sample("渡" * sent, sent), reported, 0)
        scales.append(round(limits.scale(sample), 2))
    assert scales == [1.56, 1.3, 1.35]


def story(paragraphs):
    return "\n\n".join(f"Day {n}. " + "The ferry crossed the river. " * 20 for n in range(paragraphs))


@pytest.fixture
def asker(codex, model):
    model.connect(codex)
    return asking.asker_for(codex._runtime, "scribe")


def ask(asker, question):
    return asker.ask(Prompt(instructions="Recap it.", question=question))


def taken(asked):
    return estimate_tokens(asked.text) + asked.body["max_tokens"]


def test_the_cap_leaves_the_prompt_its_room_and_a_long_question_keeps_the_start_of_each_part(asker, model):
    model.pages["/api/extra/true_max_context_length"] = {"value": 2048}
    ask(asker, story(2))
    ask(asker, story(14))
    short, long = model.asked
    assert short.question == story(2)
    assert all(1900 < taken(each) <= 2048 for each in model.asked)
    assert all(f"Day {n}. The ferry" in long.question for n in range(14))
    with pytest.raises(UnavailableError, match="context is 2048"):
        ask(asker, story(40))
    assert (len(model.asked), len(model.looked_up)) == (2, 2)


def test_an_overflow_is_asked_again_to_fit_and_sizes_the_next_questions(asker, model):
    assert asker.at_most(6000) == 6000
    model.script.append(as_json({"error": {"message": "The maximum context length is 2048 tokens"}}, 400))
    assert ask(asker, story(3)).text == "Yes."
    assert [taken(each) <= 2048 for each in model.asked] == [False, True]
    assert 800 < asker.at_most(6000) < 1200


def test_an_answer_to_a_prompt_that_was_cut_in_silence_is_not_taken(asker, model):
    cut = {"choices": [{"message": {"content": "Eh?"}}], "usage": {"prompt_tokens": 1000}}
    model.script.append(as_json(cut))
    with pytest.raises(UnavailableError, match="context is 1024"):
        ask(asker, story(20))
    assert len(model.asked) == 1
