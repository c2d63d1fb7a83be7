"""Embeddings from an OpenAI-compatible server."""

from collections.abc import Sequence
from urllib.parse import urlsplit

import httpx
import numpy as np

from lorestone.core.errors import UnavailableError
from lorestone.core.settings.recall import EmbedderSettings
from lorestone.index.arrays import Scores
from lorestone.index.embedders.embedder import Embedder
from lorestone.keyfile import get_key
from lorestone.llm.servers import trusted_roots

_BATCH = 32
_BULK_SECONDS = 120


def endpoint_embedder(settings: EmbedderSettings) -> Embedder:
    url = settings.url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
    host = urlsplit(url).netloc.rpartition("@")[2]
    client = httpx.Client(verify=trusted_roots())

    def ask(texts: Sequence[str], seconds: float) -> Scores:
        key = get_key("embedder")
        try:
            response = client.post(
                url,
                json={"model": settings.model, "input": [text or " " for text in texts]},
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=seconds,
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise UnavailableError(f"{host} didn't answer ({type(error).__name__})") from None
        if not response.is_success:
            cure = ": set its key with `lorestone key embedder`" if response.status_code in (401, 403) else ""
            raise UnavailableError(f"{host} answered {response.status_code}{cure}")
        try:
            rows = sorted(response.json()["data"], key=lambda row: row.get("index", 0))
            made = np.array([row["embedding"] for row in rows], np.float32)
        except (ValueError, LookupError, TypeError, AttributeError):
            made = np.zeros(0, np.float32)
        if made.ndim != 2 or len(made) != len(texts) or not made.size or not np.isfinite(made).all():
            raise UnavailableError(f"{host} didn't answer with embeddings: check embedder.url")
        return made

    dimensions = ask(["Hello."], settings.timeout).shape[1]

    def encode(texts: Sequence[str], query: bool) -> Scores:
        seconds = settings.timeout if query else max(settings.timeout, _BULK_SECONDS)
        batches = [ask(texts[start : start + _BATCH], seconds) for start in range(0, len(texts), _BATCH)]
        if any(batch.shape[1] != dimensions for batch in batches):
            raise UnavailableError(f"{host} has changed its model")
        return np.concatenate(batches)

    return Embedder(f"{settings.model} ({dimensions}) at {host}", encode, is_remote=True)
