"""The worker that generates the sources, and compares each contender's answer with what they imply.

An answer is a file of float64s. Each check says what they are, and allows any order that the workload leaves open.
"""

import io
import zlib
from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray
from PIL import Image

from harness.protocol import Message, answer_requests
from harness.streams import BATCH, RAW_BATCH
from reference import recall, sources

Numbers = NDArray[np.float64]

_column = cache(sources.column)


def _same_rows(answer: Numbers, wanted: NDArray[np.bool_]) -> bool:
    """Row ids, in any order."""
    return np.array_equal(np.sort(answer), np.flatnonzero(wanted))


def _same_ranking(answer: Numbers, keys: NDArray[np.floating], count: int) -> bool:
    """The ids of the rows with the least keys, in order. Rows with equal keys may take each other's place."""
    if len(answer) != count or answer.min() < 0 or answer.max() >= len(keys):
        return False
    ids = answer.astype(np.int64)
    return np.bincount(ids).max() == 1 and np.array_equal(keys[ids], np.sort(keys)[:count])


def _same_groups(answer: Numbers) -> bool:
    """The labels in any order, then their counts, then their mean scores."""
    if len(answer) != 3 * 1000:
        return False
    groups = answer.reshape(3, -1)
    labels, counts, means = groups[:, groups[0].argsort()]
    wanted = np.bincount(_column("table", "label"))
    sums = np.bincount(_column("table", "label"), _column("table", "score"))
    return (
        np.array_equal(labels, np.arange(1000))
        and np.array_equal(counts, wanted)
        and np.allclose(means, sums / wanted, rtol=1e-5, atol=0)  # some peers sum in float32
    )


def _same_samples(answer: Numbers, source: str, checksums: NDArray[np.int64]) -> bool:
    """For each row that was delivered: its id, its label and the CRC-32 of its pixels."""
    if len(answer) != 3 * len(checksums):
        return False
    rows = answer.reshape(-1, 3)
    wanted = np.column_stack([np.arange(len(checksums)), _column(source, "label"), checksums])
    return np.array_equal(rows[rows[:, 0].argsort()], wanted)


def _wanted(source: str, labels: list[int] | None) -> NDArray[np.bool_]:
    low, high = labels or (-np.inf, np.inf)
    return np.asarray((_column(source, "label") >= low) & (_column(source, "label") < high))


def _same_stream(answer: Numbers, source: str, labels: list[int] | None, whole: bool, pixels: str) -> bool:
    """As for _same_samples, with -1 where no checksum was taken. An epoch that is not whole may lack rows, but repeat none."""
    ids, classes, checksums = answer.reshape(-1, 3).astype(np.int64).T
    wanted, taken = np.flatnonzero(_wanted(source, labels)), checksums >= 0
    if not (
        np.isin(ids, wanted).all()
        and len(np.unique(ids)) == len(ids) == (len(wanted) if whole else len(ids))
        and np.array_equal(classes, _column(source, "label")[ids])
        and taken.sum() * (RAW_BATCH if pixels == "raw" else BATCH) >= len(ids) > 0
        and np.any(np.diff(ids) < 0)  # shuffled
    ):
        return False
    if pixels in ("raw", "decoded"):
        known = _checksums(source, "image") if pixels == "raw" else _column(source, "pixels_crc")
        return np.array_equal(checksums[taken], known[ids[taken]])
    exhibits, files = np.load(sources.EXHIBITS), sources.read(source)["image"]
    sources.EXHIBITS.unlink()
    originals = [np.asarray(Image.open(io.BytesIO(files[row].as_py())).convert("RGB"), np.float64) for row in ids[taken][: len(exhibits)]]
    if pixels == "approximate":
        return all(a.shape == b.shape and np.abs(a - b).mean() < 2 for a, b in zip(exhibits, originals, strict=True))
    return _augmented_from(exhibits, originals)


def _augmented_from(exhibits: NDArray[np.float32], originals: list[Numbers]) -> bool:
    """Crops are random, so this checks their type and shape, that they are normalised pixels, and their colour on the whole."""
    if exhibits.dtype != np.float32 or exhibits.shape[1:] != (3, sources.SIDE, sources.SIDE):
        return False
    crops = exhibits.transpose(0, 2, 3, 1) * sources.STD + sources.MEAN
    drift = crops.mean(axis=(0, 1, 2)) - np.mean([image.mean(axis=(0, 1)) for image in originals], axis=0)
    return bool(crops.min() > -1 and crops.max() < 256 and np.median(crops.std(axis=(1, 2))) > 5 and np.abs(drift).max() < 20)


def _same_files(answer: Numbers) -> bool:
    """The CRC-32 of each JPEG file, in any order."""
    return np.array_equal(np.sort(answer), sorted(zlib.crc32(file) for _, _, file in sources.samples("jpegs")))


def _same_frames(answer: Numbers) -> bool:
    """The CRC-32 of each array, in order."""
    return np.array_equal(answer, np.resize(_checksums("frames", "frame"), sources.FRAMES_WRITTEN))


@cache
def _checksums(source: str, name: str) -> NDArray[np.int64]:
    return np.array([zlib.crc32(row) for row in _column(source, name)])


@cache
def _high_training_scores() -> NDArray[np.bool_]:
    training = np.asarray(pc.equal(sources.read("table")["split"], "train"))
    return np.asarray(training & (_column("table", "score") > np.float32(0.9)))


@cache
def _captions_with_word() -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring(sources.read("table")["caption"], "word"))


@cache
def _similarities() -> Numbers:
    vectors = sources.column("vectors", "embedding")
    dots = np.einsum("ij,j->i", vectors, sources.probe(), dtype=np.float64)
    return np.asarray(dots / np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64)))


_CHECKS: dict[str, Callable[[Numbers], bool]] = {
    "L1": lambda a: _same_samples(a, "jpegs", _column("jpegs", "pixels_crc")),
    "L4": lambda a: _same_samples(a, "fashion", _checksums("fashion", "image")),
    "W1": _same_frames,
    "W1-PY": _same_frames,
    "W2": _same_files,
    "Q1": lambda a: _same_rows(a, _column("table", "label") == 3),
    "Q2": lambda a: _same_rows(a, _high_training_scores()),
    "Q3": lambda a: _same_ranking(a, -_column("table", "score"), 100),
    "Q4": lambda a: _same_ranking(a, _column("table", "score"), len(_column("table", "score"))),
    "Q5": _same_groups,
    "Q6": lambda a: _same_rows(a, _captions_with_word()),
    "Q7": lambda a: _same_ranking(a, -_similarities(), 10),
    "Q8": lambda a: _same_rows(a, _column("fashion", "image").mean(axis=1) > 100),
    "Q9": lambda a: np.array_equal(a, [np.count_nonzero(_column("table", "label") == 3)]),
}


def _handle(request: Message) -> Message:
    if request["op"] == "generate":
        sources.generate(request["source"])
        return {}
    if request["op"] == "count":
        return {"rows": int(_wanted(request["source"], request["labels"]).sum())}
    if request["op"] == "size":
        sizes = np.asarray(pc.binary_length(sources.read(request["source"])["image"]))[_wanted(request["source"], request["labels"])]
        return {"rows": len(sizes), "bytes": int(sizes.sum())}
    answer = np.fromfile(sources.ANSWER, "<f8")
    sources.ANSWER.unlink()  # so that the next contender cannot pass with this one's
    if request["op"] == "recall":
        return recall.score(request["source"], answer)
    if request["op"] == "judge epoch":
        right = _same_stream(answer, request["source"], request["labels"], request["whole"], request["pixels"])
    else:
        right = _CHECKS[request["workload"]](answer)
    return {} if right else {"error": f"wrong answer, of {len(answer):,} numbers"}


if __name__ == "__main__":
    answer_requests(_handle)
