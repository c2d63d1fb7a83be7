import anthropic
import openai
import pytest

from tests.support.provider import MODEL, as_json

ASKED = {"model": MODEL, "max_tokens": 50, "messages": [{"role": "user", "content": "Where is Marrow?"}]}
REPLY = "The river runs on."


@pytest.fixture(autouse=True)
def marrow(campaign):
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])


def test_openais_client(server, provider):
    with openai.OpenAI(base_url=f"{server.base_url}/c/ashvale/v1", api_key="sk-own") as client:
        assert client.chat.completions.create(**ASKED).choices[0].message.content == REPLY
        chunks = client.chat.completions.create(**ASKED, stream=True, extra_body={"lorestone": {"chat": "a"}})
        assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == REPLY
        assert "Keeps the ferry." in provider.last.text
        assert provider.last.headers["authorization"] == "Bearer sk-own"
        assert [model.id for model in client.models.list()] == [MODEL]
        provider.script.append(as_json({"error": {"message": "Wrong key"}}, 401))
        with pytest.raises(openai.AuthenticationError, match="Wrong key"):
            client.chat.completions.create(**ASKED)


@pytest.mark.parametrize("address", ["/c/ashvale", "/c/ashvale/v1"])
def test_anthropics_client(server, provider, address):
    with anthropic.Anthropic(base_url=f"{server.base_url}{address}", api_key="sk-own") as client:
        assert client.messages.create(**ASKED).content[0].text == REPLY
        with client.messages.stream(**ASKED) as stream:
            assert stream.get_final_text() == REPLY
    assert "Keeps the ferry." in provider.last.text
    # Which of the two carries the key depends on the client's version.
    assert (provider.last.headers.get("x-api-key") or provider.last.headers["authorization"]).endswith(
        "sk-own"
    )
