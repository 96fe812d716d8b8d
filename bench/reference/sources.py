"""Generates the seeded source data, as Arrow files that each contender copies into its own format."""

import gzip
import io
import itertools
import os
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

FOLDER = Path("source")
ANSWER = Path("answer")
EXHIBITS = Path("answer.npy")  # whole images, where a checksum cannot be compared
FILES = ("files", "jpeg")  # the name and version under which write_folder's copies are stored
SPLITS = ["train", "val", "test"]
DIMENSIONS = 768
FRAMES_WRITTEN = 500
QUERIES = 100  # in each workload with an index
TOP = 10  # rows in the answer to a search
SIDE = 224  # of an augmented image
MEAN, STD = np.array([0.485, 0.456, 0.406]) * 255, np.array([0.229, 0.224, 0.225]) * 255

Batches = Iterator[dict[str, Any]]


def path_of(name: str) -> Path:
    return FOLDER / f"{name}.arrow"


def read(name: str) -> pa.Table:
    """Maps a source into memory."""
    return pa.ipc.open_file(pa.memory_map(str(path_of(name)))).read_all()


def column(source: str, name: str) -> NDArray[Any]:
    """Copies a column. One of tensors gives a matrix with a row for each."""
    values = read(source)[name]
    if pa.types.is_fixed_size_list(values.type):
        return np.concatenate([c.flatten().to_numpy() for c in values.chunks]).reshape(len(values), -1)
    return np.concatenate([c.to_numpy() for c in values.chunks])


def probe() -> NDArray[np.float32]:
    """The vector whose neighbours Q7 finds."""
    return column("probe", "embedding").ravel()


def queries(source: str) -> list[Any]:
    """What a source's index is asked for: labels, vectors or texts."""
    table = read(f"{source}-queries")
    return list(column(f"{source}-queries", "embedding")) if source == "embeddings" else list(table[0].to_pylist())


def samples(source: str) -> Iterator[tuple[int, int, bytes]]:
    """Each row's id, its label, and its file or raw pixels."""
    ids = itertools.count()
    for batch in read(source).to_batches():
        images = batch["image"]
        if pa.types.is_fixed_size_list(images.type):
            files = [pixels.tobytes() for pixels in images.flatten().to_numpy().reshape(len(images), -1)]
        else:
            files = images.to_pylist()
        for label, file in zip(batch["label"].to_pylist(), files, strict=True):
            yield next(ids), label, file


def write_folder(source: str, location: str) -> None:
    """Writes the files as LABEL/ID.jpg."""
    for row, label, file in samples(source):
        path = Path(location, f"{label:04d}", f"{row}.jpg")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file)


def generate(name: str) -> None:
    """Writes a source, unless it is there."""
    path = path_of(name)
    if path.exists():
        return
    FOLDER.mkdir(exist_ok=True)
    batches = map(pa.record_batch, _GENERATORS[name](np.random.default_rng(zlib.crc32(name.encode()))))
    first = next(batches)
    partial = path.with_suffix(".partial")
    with pa.ipc.new_file(str(partial), first.schema) as file:
        file.write(first)
        for batch in batches:
            file.write(batch)
    partial.rename(path)


def _tensors(rows: NDArray[Any]) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(rows.ravel(), rows[0].size)


def _vocabulary(rng: np.random.Generator, size: int = 1000) -> pa.Array:
    # Common letters come more often, so that a substring search meets as many false starts as in real text.
    letters = list("eeeeeeeeeeeetttttttttaaaaaaaaooooooooiiiiiiinnnnnnnsssssshhhhhhrrrrrrddddllllcccuuummwwffggyyppbvkjxqz")
    return pa.array(["word"] + ["".join(rng.choice(letters, rng.integers(3, 9))) for _ in range(size - 1)])


def _table(rng: np.random.Generator) -> Batches:
    vocabulary, rows = _vocabulary(rng), 1_000_000
    for start in range(0, 10_000_000, rows):
        offsets = np.append(0, rng.integers(6, 11, rows).cumsum()).astype(np.int32)
        words = vocabulary.take(rng.integers(0, len(vocabulary), offsets[-1]))
        yield {
            "id": np.arange(start, start + rows, dtype=np.int64),
            "label": rng.integers(0, 1000, rows, dtype=np.int32),
            "score": rng.random(rows, dtype=np.float32),
            "split": pa.array(SPLITS).take(rng.integers(0, len(SPLITS), rows)),
            "caption": pc.binary_join(pa.ListArray.from_arrays(offsets, words), " "),
        }


def _vectors(rng: np.random.Generator) -> Batches:
    rows = 20_000
    for start in range(0, 200_000, rows):
        yield {
            "id": np.arange(start, start + rows, dtype=np.int64),
            "embedding": _tensors(rng.standard_normal((rows, DIMENSIONS), dtype=np.float32)),
        }


def _probe(rng: np.random.Generator) -> Batches:
    yield {"embedding": _tensors(rng.standard_normal((1, DIMENSIONS), dtype=np.float32))}


def _labels(_: np.random.Generator) -> Batches:
    """The columns of the table that Q1 needs."""
    generate("table")
    for batch in read("table").to_batches():
        yield {"id": batch["id"], "label": batch["label"]}


def _label_queries(_: np.random.Generator) -> Batches:
    yield {"label": np.arange(QUERIES, dtype=np.int32)}


def _clustered(rng: np.random.Generator, rows: int) -> pa.Array:
    """Unit vectors from 1,000 clusters of unequal size, each as wide as their centres are spread, so that they overlap.

    They lie near 64 dimensions, whose variances fall as 1/i. Noise in all 768 adds a tenth to the variance.
    """
    model, clusters, latent = np.random.default_rng(0), 1000, 64
    centres, shares = model.standard_normal((clusters, latent)), model.lognormal(size=clusters)
    variances = 1 / np.arange(1, latent + 1)
    axes = np.linalg.qr(model.standard_normal((DIMENSIONS, latent)))[0].T * np.sqrt(variances / variances.sum() / 2)[:, None]
    points = centres[rng.choice(clusters, rows, p=shares / shares.sum())] + rng.standard_normal((rows, latent))
    vectors = points.astype(np.float32) @ axes.astype(np.float32)
    vectors += rng.standard_normal(vectors.shape, dtype=np.float32) * np.float32(np.sqrt(0.1 / DIMENSIONS))
    return _tensors(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def _embeddings(rng: np.random.Generator) -> Batches:
    rows = 20_000
    for start in range(0, 200_000, rows):
        yield {"id": np.arange(start, start + rows, dtype=np.int64), "embedding": _clustered(rng, rows)}


def _embedding_queries(rng: np.random.Generator) -> Batches:
    yield {"embedding": _clustered(rng, QUERIES)}


def _captions(rng: np.random.Generator) -> Batches:
    """From 5 to 20 words each, out of 50,000 whose frequencies fall as 1/rank."""
    vocabulary, rows = _vocabulary(rng, 60_000).unique()[:50_000], 100_000
    shares = 1 / np.arange(1, len(vocabulary) + 1)
    for start in range(0, 1_000_000, rows):
        offsets = np.append(0, rng.integers(5, 21, rows).cumsum()).astype(np.int32)
        words = vocabulary.take(rng.choice(len(vocabulary), offsets[-1], p=shares / shares.sum()))
        yield {
            "id": np.arange(start, start + rows, dtype=np.int64),
            "caption": pc.binary_join(pa.ListArray.from_arrays(offsets, words), " "),
        }


def _caption_queries(rng: np.random.Generator) -> Batches:
    """One to four different words of a caption, so that common words are asked for as often as they are written."""
    generate("captions")
    captions = read("captions")["caption"]
    words = [sorted(set(captions[row].as_py().split())) for row in rng.integers(0, len(captions), QUERIES)]
    yield {"caption": [" ".join(rng.permutation(some)[: 1 + i % 4]) for i, some in enumerate(words)]}


def _fashion(_: np.random.Generator) -> Batches:
    folder = Path(os.environ.get("TQL_FASHION_MNIST") or "/usr/share/datasets/fashion-mnist")

    def idx(name: str, header: int) -> NDArray[np.uint8]:
        if (folder / name).exists():
            return np.fromfile(folder / name, np.uint8, offset=header)
        if (folder / f"{name}.gz").exists():
            return np.frombuffer(gzip.decompress((folder / f"{name}.gz").read_bytes()), np.uint8, offset=header)
        raise FileNotFoundError(f"no {name} in {folder}: install dataset-fashion-mnist, or set TQL_FASHION_MNIST")

    labels = idx("train-labels-idx1-ubyte", 8)
    yield {
        "id": np.arange(len(labels), dtype=np.int64),
        "image": _tensors(idx("train-images-idx3-ubyte", 16).reshape(len(labels), -1)),
        "label": labels.astype(np.int64),
    }


def _jpegs(rng: np.random.Generator) -> Batches:
    from PIL import Image  # only the environment that generates data has Pillow

    def noise() -> bytes:
        file = io.BytesIO()
        Image.frombytes("RGB", (250, 250), rng.bytes(250 * 250 * 3)).save(file, "JPEG", quality=75)
        return file.getvalue()

    rows = 1000
    for _ in range(0, 50_000, rows):
        files = [noise() for _ in range(rows)]
        yield {
            "image": files,
            "label": rng.integers(0, 1000, rows),
            "pixels_crc": [zlib.crc32(Image.open(io.BytesIO(f)).tobytes()) for f in files],
        }


def _classes(_: np.random.Generator) -> Batches:
    """The JPEGs, stored by class."""
    generate("jpegs")
    jpegs = read("jpegs")
    images = jpegs["image"]
    for rows in np.split(column("jpegs", "label").argsort(kind="stable"), 50):
        files = [images[row].as_py() for row in rows]
        yield {"image": files, "label": jpegs["label"].take(rows).to_numpy(), "pixels_crc": jpegs["pixels_crc"].take(rows).to_numpy()}


def _photos(_: np.random.Generator) -> Batches:
    """Real photos, over and over. A folder is a class."""
    corpus = Path(os.environ.get("TQL_CORPUS") or "corpus")
    paths = sorted(path for name in ("grocery", "coco") for path in (corpus / name).rglob("*.jpg"))
    if not paths:
        raise FileNotFoundError("set TQL_CORPUS to a folder whose grocery/ and coco/ hold JPEG photos")
    classes = sorted({path.parent for path in paths})
    for rows in np.split(np.arange(5000) % len(paths), 5):
        yield {"image": [paths[i].read_bytes() for i in rows], "label": [classes.index(paths[i].parent) for i in rows]}


def _frames(rng: np.random.Generator) -> Batches:
    # Writers go round a few arrays, so that their memory is the writer's and not the input's.
    yield {"frame": _tensors(rng.integers(0, 256, (16, 1024, 1024, 3), dtype=np.uint8))}


_GENERATORS: dict[str, Callable[[np.random.Generator], Batches]] = {
    "table": _table,
    "vectors": _vectors,
    "probe": _probe,
    "labels": _labels,
    "labels-queries": _label_queries,
    "embeddings": _embeddings,
    "embeddings-queries": _embedding_queries,
    "captions": _captions,
    "captions-queries": _caption_queries,
    "fashion": _fashion,
    "jpegs": _jpegs,
    "classes": _classes,
    "photos": _photos,
    "frames": _frames,
}
