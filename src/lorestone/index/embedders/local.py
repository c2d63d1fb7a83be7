"""Embeddings from a model on this machine."""

import hashlib
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from lorestone.core.job import Progress
from lorestone.core.settings.recall import MULTILINGUAL
from lorestone.index.arrays import Scores
from lorestone.index.embedders.embedder import Embedder
from lorestone.index.embedders.hub import model_files
from lorestone.index.embedders.network import Network
from lorestone.index.vectors import Calibration

# Set so that it finds scenes about nothing as unlikely as the English model does, and allusions as likely.
_CALIBRATIONS = {MULTILINGUAL: Calibration(scale=0.95, excess=0.03)}


def local_embedder(model: str, progress: Progress) -> Embedder:
    folder, weights = model_files(model, progress)
    return _loaded(model, folder, weights, _fingerprint(weights))


@cache
def _loaded(model: str, folder: Path, weights: Path, fingerprint: str) -> Embedder:
    network = Network(folder, weights)
    first_token = network.config("1_Pooling/config.json").get("pooling_mode_cls_token", False)
    # The E5 models were trained with these words in front.
    prefixes = ("passage: ", "query: ") if re.search(r"\be5\b", Path(model).name) else ("", "")

    def encode(texts: Sequence[str], query: bool) -> Scores:
        texts = [prefixes[query] + text for text in texts]
        # A message's pieces always come together. An entry's vectors must not depend on its batch.
        outputs = network.run_together(texts) if query else map(network.run, texts)
        return np.stack(
            [tokens[0] if first_token else tokens.mean(0) for tokens in map(np.atleast_2d, outputs)]
        )

    return Embedder(
        f"{Path(model).name}@{fingerprint}", encode, network.is_one_token, _CALIBRATIONS.get(model)
    )


def _fingerprint(weights: Path) -> str:
    """Tells one model from another of the same name and size, without reading all of it."""
    size = weights.stat().st_size
    fingerprint = hashlib.blake2b(str(size).encode(), digest_size=4)
    with weights.open("rb") as file:
        for step in range(16):
            file.seek(size * step // 16)
            fingerprint.update(file.read(4096))
    return fingerprint.hexdigest()
