"""A model's files: in a folder of the user's, or fetched once from the model hub."""

import logging
import platform
from pathlib import Path
from typing import Any

from lorestone.core.errors import UnavailableError
from lorestone.core.job import Progress
from lorestone.core.text import as_path

_IS_ARM = platform.machine().lower().startswith(("arm", "aarch"))
# In order of preference. Quantised weights are a quarter of the size, and twice as quick.
_WEIGHTS = (
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model_qint8_arm64.onnx" if _IS_ARM else "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model.onnx",
    "model.safetensors",
)
_SECONDS = 15
_BESIDE = ("config.json", "1_Pooling/config.json", "tokenizer.json")


def model_files(model: str, progress: Progress) -> tuple[Path, Path]:
    """The model's folder and its weights. The hub is asked only when they aren't on this machine."""
    folder = as_path(model)
    if folder.is_dir() or folder.is_absolute() or model.startswith("."):
        if weights := _weights_in(folder):
            return folder, weights
        raise UnavailableError(
            f"{folder} has no tokenizer.json with a model.onnx or model.safetensors beside it"
        )
    try:
        if (cached := _in_cache(model)) and (weights := _weights_in(cached)):
            return cached, weights
        return _fetch(model, progress)
    except UnavailableError:
        raise
    except Exception as error:
        # The hub's client raises its own errors, those of its HTTP library, and those of the disk.
        raise UnavailableError(
            f"{model} couldn't be fetched from the model hub ({type(error).__name__})"
        ) from error


def _in_cache(model: str) -> Path | None:
    """By the cache's documented layout. The client's own look-up takes a tenth of a second to import."""
    from huggingface_hub.constants import HF_HUB_CACHE

    folder = Path(HF_HUB_CACHE) / f"models--{model.replace('/', '--')}"
    main = folder / "refs" / "main"
    return folder / "snapshots" / main.read_text().strip() if main.is_file() else None


def _weights_in(folder: Path) -> Path | None:
    if not (folder / "tokenizer.json").is_file():
        return None
    return next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)


def _fetch(model: str, progress: Progress) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download, model_info
    from huggingface_hub.utils.tqdm import tqdm

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    task = f"Fetching {model} (MB)"

    class Reporting(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]
            self.fetched, self.size = options.get("initial") or 0, options.get("total") or 0

        def update(self, n: float | None = 1) -> None:
            before, self.fetched = self.fetched, self.fetched + int(n or 0)
            if self.fetched >> 20 != before >> 20:
                progress(task, self.fetched >> 20, self.size >> 20)

    # Unlike the client's other calls, this one doesn't try again for half a minute when there is no network.
    offered = {file.rfilename for file in model_info(model, timeout=_SECONDS).siblings or ()}
    weights = next((name for name in _WEIGHTS if name in offered), None)
    if weights is None or "tokenizer.json" not in offered:
        raise UnavailableError(f"{model} has no tokenizer.json with ONNX or safetensors weights")
    # The tokenizer comes last: once it is there, the rest is.
    for name in (weights, f"{weights}_data", *_BESIDE):
        if name in offered:
            path = Path(hf_hub_download(model, name, tqdm_class=Reporting))
    return path.parent, path.parent / weights
