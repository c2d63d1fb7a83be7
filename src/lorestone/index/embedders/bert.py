"""BERT's forward pass in NumPy, for models published without an ONNX file. It spares a PyTorch install."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from lorestone.core.errors import UnavailableError
from lorestone.index.arrays import Scores


class Bert:
    """Gives a row for each token, or a classifier's logits where the model has one."""

    def __init__(self, weights: Path, config: dict[str, Any]) -> None:
        if config.get("model_type") != "bert" or not config.get("hidden_act", "gelu").startswith("gelu"):
            raise UnavailableError(f"{weights.parent} has no ONNX file, and only BERT models run without one")
        self._weights = {
            name.removeprefix("bert."): array.astype(np.float32, copy=False)
            for name, array in load_file(weights).items()
        }
        self._layers = int(config["num_hidden_layers"])
        self._heads = int(config["num_attention_heads"])
        self._epsilon = float(config.get("layer_norm_eps", 1e-12))

    def __call__(self, inputs: dict[str, NDArray[np.int64]]) -> list[Scores]:
        rows = zip(inputs["input_ids"], inputs["token_type_ids"], inputs["attention_mask"] > 0, strict=True)
        return [self._forward(ids[real], types[real]) for ids, types, real in rows]

    def _forward(self, ids: NDArray[np.int64], types: NDArray[np.int64]) -> Scores:
        states = self._normalised(
            "embeddings",
            self._weights["embeddings.word_embeddings.weight"][ids]
            + self._weights["embeddings.position_embeddings.weight"][: len(ids)]
            + self._weights["embeddings.token_type_embeddings.weight"][types],
        )
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            attended = self._linear(f"{layer}.attention.output.dense", self._attend(layer, states))
            states = self._normalised(f"{layer}.attention.output", states + attended)
            inner = _gelu(self._linear(f"{layer}.intermediate.dense", states))
            states = self._normalised(
                f"{layer}.output", states + self._linear(f"{layer}.output.dense", inner)
            )
        if "classifier.weight" not in self._weights:
            return states
        return self._linear("classifier", np.tanh(self._linear("pooler.dense", states[0])))

    def _attend(self, layer: str, states: Scores) -> Scores:
        query, key, value = (
            self._linear(f"{layer}.attention.self.{name}", states)
            .reshape(len(states), self._heads, -1)
            .transpose(1, 0, 2)
            for name in ("query", "key", "value")
        )
        scores = query @ key.transpose(0, 2, 1) / math.sqrt(query.shape[-1])
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        mixed: Scores = shares / shares.sum(-1, keepdims=True) @ value
        return mixed.transpose(1, 0, 2).reshape(states.shape)

    def _linear(self, name: str, states: Scores) -> Scores:
        result: Scores = states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        return result

    def _normalised(self, name: str, states: Scores) -> Scores:
        centred = states - states.mean(-1, keepdims=True)
        scaled = centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + self._epsilon)
        result: Scores = (
            scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]
        )
        return result


def _gelu(values: Scores) -> Scores:
    # The tanh form is within 0.001 of the exact one, and several times quicker.
    curve = np.tanh(math.sqrt(2 / math.pi) * values * (1 + 0.044715 * values * values))
    return np.asarray(0.5 * values * (1 + curve), np.float32)
