"""Embeddings from a model on this machine."""

import hashlib
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from lorestone.core.errors import UnavailableError
from lorestone.core.job import Progress
from lorestone.core.settings.recall import ENGLISH, MULTILINGUAL
from lorestone.index.arrays import Scores
from lorestone.index.embedders.embedder import Embedder
from lorestone.index.embedders.hub import model_files
from lorestone.index.embedders.kinship import kinship_in
from lorestone.index.embedders.network import Network
from lorestone.index.vectors import Calibration

# Set so that it finds scenes about nothing as unlikely as the English model does, and allusions as likely.
_CALIBRATIONS = {MULTILINGUAL: Calibration(scale=0.95, excess=0.03)}
_POOLINGS: dict[str, Callable[[Scores], Scores]] = {
    "mean": lambda tokens: tokens.mean(0),
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(0),
    "lasttoken": lambda tokens: tokens[-1],
}


def local_embedder(model: str, progress: Progress) -> Embedder:
    folder, weights = model_files(model, progress)
    return _loaded(model, folder, weights, _fingerprint(weights))


@cache
def _loaded(model: str, folder: Path, weights: Path, fingerprint: str) -> Embedder:
    network = Network(folder, weights)
    pooling = _pooling(model, network.config("1_Pooling/config.json"))
    # The E5 models were trained with these words in front.
    prefixes = ("passage: ", "query: ") if re.search(r"\be5\b", Path(model).name) else ("", "")

    def encode(texts: Sequence[str], query: bool) -> Scores:
        texts = [prefixes[query] + text for text in texts]
        # A message's pieces always come together. An entry's vectors must not depend on its batch.
        outputs = network.run_together(texts) if query else map(network.run, texts)
        return np.stack([_POOLINGS[pooling](tokens) for tokens in map(np.atleast_2d, outputs)])

    # Vectors that were pooled another way are another model's.
    name = f"{Path(model).name}@{fingerprint}" + ("" if pooling == "mean" else f"-{pooling}")
    # Only this model's single words have been measured.
    kinship = kinship_in(weights, network.token_of) if model == ENGLISH else None
    return Embedder(name, encode, network.is_one_token, _CALIBRATIONS.get(model), kinship=kinship)


def _pooling(model: str, config: dict[str, Any]) -> str:
    """sentence-transformers writes a switch for each way, and since 5.4 one name or a list of them."""
    switched = [name.removeprefix("pooling_mode_") for name, on in config.items() if on is True]
    named = config.get("pooling_mode") or [name for name in switched if f"pooling_mode_{name}" in config]
    names = [named] if isinstance(named, str) else list(named) or ["mean"]
    pooling = re.sub(r"(?:_sqrt_len)?_tokens?$", "", "+".join(map(str, names)).lower())
    if pooling not in _POOLINGS:
        raise UnavailableError(
            f"{model} pools its tokens by {' and '.join(map(str, names))}, which Lorestone can't"
        )
    return pooling


def _fingerprint(weights: Path) -> str:
    """Tells one model from another of the same name and size, without reading all of it."""
    size = weights.stat().st_size
    fingerprint = hashlib.blake2b(str(size).encode(), digest_size=4)
    with weights.open("rb") as file:
        for step in range(16):
            file.seek(size * step // 16)
            fingerprint.update(file.read(4096))
    return fingerprint.hexdigest()
