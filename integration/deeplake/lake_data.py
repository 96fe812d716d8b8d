"""The small seeded tables that both engines are given."""

import random
from typing import Any

import numpy as np
from numpy.typing import NDArray

Row = dict[str, Any]

CLASSES = ["cat", "dog", "bird", "catfish"]

# A column is (dtype, rank). The dtype "label" is an int32 with the names in CLASSES.
SCHEMAS: dict[str, dict[str, tuple[str, int]]] = {
    "items": {
        "id": ("int64", 0),
        "label": ("label", 0),
        "n": ("int32", 0),
        "byte": ("uint8", 0),
        "score": ("float32", 0),
        "price": ("float64", 0),
        "flag": ("bool", 0),
        "part": ("text", 0),
        "caption": ("text", 0),
        "meta": ("json", 0),
        "vec": ("float32", 1),
        "bits": ("uint8", 1),
        "tags": ("int32", 1),
        "image": ("uint8", 2),
        "tokens": ("float32", 2),
    },
    "photos": {"id": ("int64", 0), "labels": ("label", 1), "areas": ("int32", 1), "boxes": ("float32", 2)},
    "frames": {"id": ("int64", 0), "video": ("int32", 0), "pixels": ("int32", 1)},
    "extra": {"id": ("int64", 0), "video": ("int32", 0), "pixels": ("int32", 1)},
    "owners": {"item": ("int64", 0), "owner name": ("text", 0), "age": ("int32", 0)},
    "gaps": {"id": ("int64", 0), "x": ("float64", 0), "k": ("int32", 0), "vec": ("float32", 1)},
}

CAPTIONS = [
    "a red fox runs",
    "the quick brown fox",
    "Red sky at night",
    "foxes and hounds",
    "a slow green turtle",
    "red red wine",
    "night train to the coast",
    "the fox and the red hen",
    "100% cotton",
    "green tea",
    "it's a quiet night",
    "brown bread",
]


def _items(rng: random.Random) -> list[Row]:
    def ints(count: int, low: int, high: int) -> list[int]:
        return [low + int(rng.random() * (high - low + 1)) for _ in range(count)]

    def eighths(count: int) -> list[float]:  # exact in float32
        return [value / 8 for value in ints(count, -16, 16)]

    return [
        {
            "id": i,
            "label": ints(1, 0, 3)[0],
            "n": ints(1, -9, 9)[0],
            "byte": ints(1, 100, 255)[0],
            "score": (i * 5 % 12) / 16,
            "price": ints(1, 1, 9999)[0] / 100,
            "flag": rng.random() < 0.5,
            "part": ["train", "val", "train", "test"][i % 4],
            "caption": caption,
            "meta": {"city": ["Oslo", "Lima", "Pune"][i % 3], "size": {"w": i * 7 % 12}, "year": 2020 + i % 5}
            | ({"zoom": i / 2} if i % 2 else {}),
            "vec": eighths(4),
            "bits": ints(4, 0, 3),
            "tags": ints(1 + i % 4, 0, 5),
            "image": [ints(4, 0, 255) for _ in range(3)],
            "tokens": [eighths(2) for _ in range(1 + i % 3)],
        }
        for i, caption in enumerate(CAPTIONS)
    ]


def _photos(rng: random.Random) -> list[Row]:
    rows = []
    for i, count in enumerate([2, 1, 3, 0, 2, 3, 1, 2]):
        boxes = [[1 + int(rng.random() * 9) for _ in range(4)] for _ in range(count)]
        labels = [int(rng.random() * 4) for _ in range(count)]
        rows.append({"id": i, "labels": labels, "areas": [w * h for _, _, w, h in boxes], "boxes": boxes})
    return rows


def _frames(first: int, videos: list[int]) -> list[Row]:
    return [{"id": i, "video": video, "pixels": [i, 10 * i]} for i, video in enumerate(videos, first)]


def array(value: Any, kind: str, rank: int) -> NDArray[Any]:
    """A numeric sample. Only boxes are both empty and of rank 2."""
    sample = np.array(value, "int32" if kind == "label" else kind)
    return sample if sample.ndim == rank else sample.reshape(0, 4)


def tables() -> dict[str, list[Row]]:
    """Only Random.random is drawn from, as Python keeps its sequence the same in every release."""
    rng = random.Random(3)
    owners = [(1, "north", 30), (4, "south", 41), (4, "east", 25), (7, "west", 52), (99, "centre", 19)]
    gaps = [(2.0, 1, [1, 0]), (float("nan"), None, [0, 0]), (-1.0, 0, [1, 1]), (None, 3, [-1, 0]), (0.0, None, [1, 3])]
    return {
        "items": _items(rng),
        "photos": _photos(rng),
        "frames": _frames(0, [7, 7, 3, 3, 7, 5, 5, 3, 5]),
        "extra": _frames(20, [3, 9, 9]),
        "owners": [dict(zip(SCHEMAS["owners"], owner, strict=True)) for owner in owners],
        "gaps": [dict(zip(SCHEMAS["gaps"], (i, *gap), strict=True)) for i, gap in enumerate(gaps)],
    }
