"""Indexed codices of the generated world. They are built once, and a benchmark works on a copy."""

import hashlib
import shutil
import sys
import tempfile
from contextlib import closing, contextmanager
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks.speed import world
from lorestone import importer
from lorestone.core.entry import Lore
from lorestone.core.settings.recall import ENGLISH, EmbedderSettings
from lorestone.core.view import View
from lorestone.facade.opening import open_runtime
from lorestone.formats.source import Source
from lorestone.index import embedding, passages
from lorestone.index.embedders import load_embedder
from lorestone.store import entries, vectors

# The entries of a larger book borrow the vectors of these, perturbed.
MOST_EMBEDDED = 10_000
_NOISE = 0.02


class Codices:
    def __init__(self, cache):
        self._folder = cache / _fingerprint()

    @contextmanager
    def copy(self, size):
        with tempfile.TemporaryDirectory() as folder:
            yield Path(shutil.copy(self.built(size), folder))

    def built(self, size):
        path = self._folder / f"{size}.codex"
        if not path.exists():
            lender = self.built(MOST_EMBEDDED) if size > MOST_EMBEDDED else None
            print(f"Building a codex of {size:,} entries, once…", file=sys.stderr)
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as folder:
                _build(size, Path(folder), lender).replace(path)
        # One from an older release is brought up to date here, and not in a timed copy.
        with closing(open_runtime(path)) as runtime:
            embedding.keep_lexicon(runtime, runtime.campaign().id, size)
        return path


def default_embedder():
    return load_embedder(EmbedderSettings(model=ENGLISH))


def _fingerprint():
    """Changes with the text, the model, or the cutting into pieces."""
    parts = [
        *(path.read_text("utf-8") for path in world.SOURCES),
        default_embedder().name,
        passages.digest(Lore(title="Probe", content="Probe")),
    ]
    return hashlib.blake2b("\n".join(parts).encode(), digest_size=4).hexdigest()


def _build(size, folder, lender):
    world.write_book(size, folder / "world.json")
    with closing(open_runtime(folder / "world.codex")) as runtime:
        importer.store(runtime, "world", [Source.open(folder / "world.json")])
        if lender:
            _borrow_vectors(runtime, lender)
        if warnings := embedding.make_vectors(runtime, runtime.campaign().id):
            raise SystemExit(warnings[0])
    return folder / "world.codex"


def _borrow_vectors(runtime, lender):
    """Each entry gets as many rows as its own text would have had."""
    model, dice = default_embedder().name, np.random.default_rng(0)
    with closing(open_runtime(lender)) as lending, lending.database.read() as connection:
        made = dict(vectors.load(connection, model, since=0))
    rows = cycle(np.concatenate([made[digest] for digest in sorted(made)]))
    with runtime.database.write() as connection:
        for entry in entries.visible(connection, View(runtime.campaign().id)):
            if (digest := passages.digest(entry)) not in made:
                near = np.array([next(rows) for _ in passages.text_of(entry).pieces()], np.float32)
                near += dice.normal(0, _NOISE, near.shape)
                made[digest] = (near / np.linalg.norm(near, axis=1, keepdims=True)).astype(np.float16)
        vectors.save(connection, model, made)
