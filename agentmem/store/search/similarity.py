"""Embed a store's memories, and measure their similarity to a text."""

import math
import time
from collections.abc import Callable, Mapping, Set
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agentmem.base.host import Host
from agentmem.store.index import fts, passages
from agentmem.store.index.database import Index
from agentmem.store.search import vector_cache
from agentmem.store.search.embedding_model import EmbeddingModel
from agentmem.store.search.languages import is_english
from agentmem.store.search.threshold import Closeness

Floats = NDArray[np.float32]

# Crowding is the mean cosine to this many neighbours, sought among those nearest the query.
_NEIGHBOURS = 10
_NEIGHBOUR_CANDIDATES = 1000
_SAVE_EVERY = 100
# A z-score counts this many more passages, with this spread around 0, to suit a small store.
_PRIOR_PASSAGES, _PRIOR_SPREAD = 10, 0.1
# Some models give unrelated texts a cosine of 0, others 0.7. These texts measure that baseline.
_UNRELATED = (
    "The invoice is due at the end of March.",
    "Whales sing to each other across oceans.",
    "Restart the compiler with verbose output.",
    "She planted tomatoes beside the fence.",
    "A prime has exactly two divisors.",
)
_UNRELATED_KEY = 0


class VectorIndex(NamedTuple):
    """The embeddings of a store's memories."""

    model: EmbeddingModel
    # A unit vector for each passage, and the row of the memory that it is from.
    matrix: Floats
    rows: NDArray[np.int64]
    # The cosine that this model gives to unrelated texts.
    floor: float
    # Memories that have no vector yet.
    backlog: int

    @classmethod
    def of(
        cls,
        index: "Index",
        host: Host,
        model: EmbeddingModel,
        seconds: float = math.inf,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> "VectorIndex":
        """Load the vectors, and embed the missing ones, newest first, for at most `seconds`."""
        path = vector_cache.path_for(host, model.fingerprint)
        identity = (path, index.generation)
        if (vectors := _LATEST.get(identity)) is None:
            keys = fts.vector_keys(index.db)
            known = vector_cache.read(path, (_UNRELATED_KEY, *keys.values()))
            known = {k: data for k, data in known.items() if data and not len(data) % model.width}
            if _UNRELATED_KEY not in known:
                known[_UNRELATED_KEY] = b"".join(_pack(model.embed(text)) for text in _UNRELATED)
                vector_cache.write(path, {_UNRELATED_KEY: known[_UNRELATED_KEY]})
            _embed_missing(index, model, path, keys, known, time.monotonic() + seconds, progress)
            vectors = _assemble(model, keys, known)
            _LATEST.clear()
            if not vectors.backlog:
                _LATEST[identity] = vectors
        return vectors

    def around(self, text: str) -> "Similarities | None":
        """Compare every passage with `text`.

        Returns None for a language that the model does not know: all such texts look alike to it.
        """
        if not self.model.multilingual and not is_english(text):
            return None
        return Similarities(self, self.rescale(self.matrix @ self.model.embed(text)))

    def rescale(self, cosines: Floats) -> Floats:
        """Shift cosines so that unrelated texts score 0 with any model."""
        return (cosines - self.floor) / np.float32(1 - self.floor)


# Saves a server from reading the vectors again for each search.
_LATEST: dict[tuple[Path, str], VectorIndex] = {}


class Similarities(NamedTuple):
    """The similarity of every passage to one text."""

    vectors: VectorIndex
    # Of each passage to the text.
    cosines: Floats

    def measure(self, rows: Set[int], excluded: Set[int], wanted: int) -> dict[int, Closeness]:
        """Return the closeness of `rows`, and of the `wanted` nearest rows not excluded."""
        vectors = self.vectors
        order = np.argsort(-self.cosines)
        allowed = order[~np.isin(vectors.rows[order], list(excluded))]
        best_passage: dict[int, int] = {}
        for passage in allowed:
            if len(best_passage) >= wanted:
                break
            best_passage.setdefault(int(vectors.rows[passage]), int(passage))
        for passage in order[np.isin(vectors.rows[order], list(rows))]:
            best_passage.setdefault(int(vectors.rows[passage]), int(passage))

        chosen = list(best_passage.values())
        alike = vectors.rescale(
            vectors.matrix[chosen] @ vectors.matrix[order[:_NEIGHBOUR_CANDIDATES]].T
        )
        alike[vectors.rows[chosen, None] == vectors.rows[order[:_NEIGHBOUR_CANDIDATES]]] = (
            0  # itself
        )
        crowding = np.sort(alike)[:, -_NEIGHBOURS:].sum(axis=1) / _NEIGHBOURS
        # `rows` is sorted, and has each memory's passages in order.
        numbers = np.array(chosen) - np.searchsorted(vectors.rows, vectors.rows[chosen])
        columns = (self.cosines[chosen], crowding, self._z_scores(chosen), numbers * passages.WORDS)
        measured = map(Closeness, *(column.tolist() for column in columns))
        return dict(zip(best_passage, measured, strict=True))

    def _z_scores(self, chosen: list[int]) -> Floats:
        size = len(self.cosines) + _PRIOR_PASSAGES
        deviations: Floats = self.cosines - self.cosines.sum() / size
        variance = (float(deviations @ deviations) + _PRIOR_PASSAGES * _PRIOR_SPREAD**2) / size
        return deviations[chosen] / np.float32(math.sqrt(variance))


def _embed_missing(
    index: "Index",
    model: EmbeddingModel,
    path: Path,
    keys: Mapping[int, int],
    known: dict[int, bytes],
    deadline: float,
    progress: Callable[[int, int], None],
) -> None:
    missing = [row for row in reversed(list(keys)) if keys[row] not in known]
    for start in range(0, len(missing), _SAVE_EVERY):
        made = {}
        loaded = index.load(missing[start : start + _SAVE_EVERY])
        for row in sorted(loaded, reverse=True):
            texts = passages.split(loaded[row])
            made[keys[row]] = b"".join(_pack(model.embed(text)) for text in texts)
            if time.monotonic() > deadline:
                break
        vector_cache.write(path, made)
        known.update(made)
        progress(start + len(made), len(missing))
        if time.monotonic() > deadline:
            return


def _assemble(
    model: EmbeddingModel, keys: Mapping[int, int], known: Mapping[int, bytes]
) -> VectorIndex:
    width = model.width
    unrelated = _unpack(known[_UNRELATED_KEY], width)
    floor = float((unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean())
    data = [known.get(key, b"") for key in keys.values()]
    counts = np.fromiter(map(len, data), np.int64) // width
    rows = np.repeat(np.fromiter(keys, np.int64), counts)
    return VectorIndex(model, _unpack(b"".join(data), width), rows, floor, data.count(b""))


def _pack(vector: Floats) -> bytes:
    """Quantise a vector to one byte per dimension, which moves a cosine by about 0.001."""
    return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


def _unpack(data: bytes, width: int) -> Floats:
    matrix = np.frombuffer(data, np.int8).reshape(-1, width).astype(np.float32)
    matrix /= np.sqrt(np.einsum("ij,ij->i", matrix, matrix))[:, None]
    return matrix
