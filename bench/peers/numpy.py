"""NumPy, on arrays in memory."""

import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peers.contender import Phrasing, Phrasings, query, serve
from reference import sources

Array = NDArray[Any]
BATCH = 256


def _gather() -> Phrasings:
    images, labels = sources.column("fashion", "image"), sources.column("fashion", "label")
    image_buffer, label_buffer = images[:BATCH].copy(), labels[:BATCH].copy()
    rng = np.random.default_rng(0)

    def take(ids: Array) -> tuple[Array, Array]:
        # In its default mode, take copies through a buffer of its own.
        return images.take(ids, 0, image_buffer[: len(ids)], "clip"), labels.take(ids, 0, label_buffer[: len(ids)], "clip")

    def epochs(gather: Callable[[Array], tuple[Array, Array]]) -> Phrasing:
        def batches() -> Iterator[tuple[Array, Array, Array]]:
            order = rng.permutation(len(labels))
            for start in range(0, len(order), BATCH):
                ids = order[start : start + BATCH]
                yield ids, *gather(ids)

        return Phrasing(
            lambda: sum(x.item(0) + x.item(-1) + y.item(-1) for _, x, y in batches()),
            lambda: [(i, y, zlib.crc32(x)) for batch in batches() for i, x, y in zip(*batch, strict=True)],
        )

    return {"fancy indexing": epochs(lambda ids: (images[ids], labels[ids])), "take with out": epochs(take)}


def _nearest() -> Phrasings:
    vectors, probe = sources.column("vectors", "embedding"), sources.probe()
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)

    def search() -> Array:
        similarities = vectors @ probe
        best: Array = np.argpartition(similarities, -10)[-10:]
        return best[np.argsort(-similarities[best])]

    return {"unit vectors": query(search)}


def _bright() -> Phrasings:
    images = sources.column("fashion", "image")
    bound = 100 * images.shape[1]
    return {
        "mean": query(lambda: np.flatnonzero(images.mean(axis=1, dtype=np.float32) > 100)),
        "sum": query(lambda: np.flatnonzero(images.sum(axis=1, dtype=np.uint32) > bound)),
        "einsum": query(lambda: np.flatnonzero(np.einsum("ij->i", images, dtype=np.uint32) > bound)),
    }


if __name__ == "__main__":
    serve(np.__version__, {"L4": _gather, "Q7": _nearest, "Q8": _bright})
