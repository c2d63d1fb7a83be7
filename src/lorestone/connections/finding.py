"""Looking for the model servers that run on this machine. It is done only when a person asks."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import httpx

from lorestone.core.entry import Frozen

USUAL_PORTS = {"Ollama": 11434, "KoboldCpp": 5001, "llama.cpp": 8080, "LM Studio": 1234}
# People run one on another's port.
_OWNERS = {"llamacpp": "llama.cpp", "koboldcpp": "KoboldCpp", "library": "Ollama", "vllm": "vLLM"}
_SECONDS = 2


class LocalServer(Frozen):
    name: str
    url: str
    models: list[str]


def local_servers() -> list[LocalServer]:
    """Each is asked for its list of models, with no key."""
    with httpx.Client(timeout=_SECONDS, trust_env=False) as client, ThreadPoolExecutor() as pool:
        return list(filter(None, pool.map(partial(_at, client), USUAL_PORTS, USUAL_PORTS.values())))


def _at(client: httpx.Client, name: str, port: int) -> LocalServer | None:
    url = f"http://127.0.0.1:{port}/v1"
    # Anything may be listening there.
    with suppress(httpx.HTTPError, ValueError, LookupError, TypeError, AttributeError):
        listed = client.get(f"{url}/models").raise_for_status().json()["data"] or []
        name = next((_OWNERS[each["owned_by"]] for each in listed if each.get("owned_by") in _OWNERS), name)
        # A model that only embeds can't write, so it comes last.
        models = sorted((each["id"] for each in listed), key=lambda model: "embed" in model.lower())
        return LocalServer(name=name, url=url, models=models)
    return None
