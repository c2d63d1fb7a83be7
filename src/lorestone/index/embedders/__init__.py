"""Text to vectors: by a model on this machine, or by an OpenAI-compatible endpoint."""

from lorestone.core.job import Progress, no_progress
from lorestone.core.settings.recall import EmbedderSettings
from lorestone.index.embedders.embedder import Embedder

__all__ = ["Embedder", "load_embedder"]


def load_embedder(settings: EmbedderSettings, progress: Progress = no_progress) -> Embedder:
    """Fetches the model if this is its first use. Raises `UnavailableError`."""
    if settings.url:
        from lorestone.index.embedders.endpoint import endpoint_embedder

        return endpoint_embedder(settings)
    from lorestone.index.embedders.local import local_embedder

    return local_embedder(settings.model, progress)
