"""The description of a column."""

from __future__ import annotations

import dataclasses
import datetime
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

Shape = Sequence[int | None]

UNITS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_SPELLING = re.compile(r"\s*(\w+)\s*(?:\[([\d?,\s]*)\])?\s*")
_PYTHON_TYPES: dict[object, str] = {str: "text", bytes: "bytes", dict: "json", datetime.datetime: "timestamp"}


@dataclasses.dataclass(frozen=True, init=False, repr=False)
class Tensor:
    """A column of a dataset or a view.

    `dtype` is a NumPy type, `str`, `bytes`, `dict`, `datetime` or a name, which may carry the shape: "float32[?,4]".
    `shape` is that of one sample, with None for an axis whose length varies.
    """

    dtype: str
    shape: tuple[int | None, ...]
    kind: str  # generic, image, mask, class_label, bbox, embedding, audio or video
    encoded: bool  # samples are kept as the image files they came in
    upright: bool  # those files are turned by their EXIF orientation as they are decoded
    linked: bool  # samples stay where they are, and their addresses are stored
    classes: tuple[str, ...]  # a label's names, by id
    box_format: str | None
    unit: str | None  # of a timestamp: s, ms, us or ns
    zone: str | None

    def __init__(
        self,
        dtype: DTypeLike,
        shape: Shape | None = None,
        *,
        kind: str = "generic",
        encoded: bool = False,
        upright: bool = False,
        linked: bool = False,
        classes: Sequence[str] = (),
        box_format: str | None = None,
        unit: str | None = None,
        zone: str | None = None,
    ) -> None:
        if isinstance(dtype, str):
            spelled = _SPELLING.fullmatch(dtype)
            if not spelled or (spelled[2] is not None and shape is not None):
                raise ValueError(f'{dtype!r} is not a type such as "int64" or "float32[?,4]", or has a second shape beside it')
            name = spelled[1]
            if spelled[2]:
                shape = [None if n.strip() == "?" else int(n) for n in spelled[2].split(",")]
        elif dtype is None:
            raise TypeError("a tensor needs a dtype")
        else:
            name = _PYTHON_TYPES.get(dtype) or np.dtype(dtype).name
            if name.startswith("datetime64"):
                name, unit = "timestamp", unit or name[len("datetime64[") : -1] or None
        if unit is not None and unit not in UNITS:
            raise ValueError(f"the unit of a timestamp is one of {', '.join(UNITS)}, not {unit!r}")
        if isinstance(classes, str):
            raise TypeError("classes is a list of names, not one string")
        axes = tuple(None if n is None or n == -1 else int(n) for n in shape or ())
        values = (name, axes, kind, encoded, upright, linked, tuple(map(str, classes)), box_format, unit, zone)
        for field, value in zip(dataclasses.fields(self), values, strict=True):
            object.__setattr__(self, field.name, value)

    @classmethod
    def image(
        cls,
        shape: Shape = (None, None, None),
        *,
        dtype: DTypeLike = "uint8",
        encoded: bool = True,
        upright: bool = False,
        linked: bool = False,
    ) -> Tensor:
        """Height x width x channels: image files, or with encoded=False arrays of pixels. upright=True applies EXIF orientation."""
        return cls(dtype, shape, kind="image", encoded=encoded, upright=upright, linked=linked)

    @classmethod
    def mask(
        cls,
        shape: Shape = (None, None, 1),
        *,
        dtype: DTypeLike = "uint8",
        encoded: bool = True,
        upright: bool = False,
        linked: bool = False,
    ) -> Tensor:
        """Like an image, but its pixels are class ids, which transforms do not blend."""
        return cls(dtype, shape, kind="mask", encoded=encoded, upright=upright, linked=linked)

    @classmethod
    def label(cls, classes: Sequence[str] = (), *, shape: Shape = (), dtype: DTypeLike = "int64") -> Tensor:
        """A class label, written as an id or a name. A new name gets the next id."""
        return cls(dtype, shape, kind="class_label", classes=classes)

    @classmethod
    def boxes(cls, box_format: str = "xywh", *, dtype: DTypeLike = "float32") -> Tensor:
        """Any number of bounding boxes, as xywh, xyxy or cxcywh."""
        return cls(dtype, (None, 4), kind="bbox", box_format=box_format)

    @classmethod
    def embedding(cls, size: int, *, dtype: DTypeLike = "float32") -> Tensor:
        return cls(dtype, (size,), kind="embedding")

    def __repr__(self) -> str:
        axes = ",".join("?" if n is None else str(n) for n in self.shape)
        parts = [repr(f"{self.dtype}[{axes}]" if axes else self.dtype)]
        for field in dataclasses.fields(self)[2:]:
            value = getattr(self, field.name)
            if value and value != "generic":
                parts.append(f"{field.name}={value!r}")
        return f"Tensor({', '.join(parts)})"


TensorLike = Tensor | DTypeLike


def as_tensor(spelled: TensorLike) -> Tensor:
    return spelled if isinstance(spelled, Tensor) else Tensor(spelled)


def schema_to_wire(schema: Mapping[str, TensorLike]) -> list[dict[str, Any]]:
    if not isinstance(schema, Mapping):
        raise TypeError(f'a schema maps names to types, as in {{"id": int}}, and cannot be a {type(schema).__name__}')
    return [tensor_to_wire(name, tensor) for name, tensor in schema.items()]


def tensor_to_wire(name: str, spelled: TensorLike) -> dict[str, Any]:
    t = as_tensor(spelled)
    return {
        "Name": name,
        "DType": t.dtype,
        "Shape": [-1 if n is None else n for n in t.shape] or None,
        "Kind": t.kind,
        "Encoded": t.encoded,
        "Upright": t.upright,
        "Linked": t.linked,
        "Classes": t.classes or None,
        "BoxFormat": t.box_format,
        "Unit": UNITS[t.unit] if t.unit else 0,
        "Zone": t.zone,
    }


def schema_from_wire(tensors: Sequence[Mapping[str, Any]]) -> dict[str, Tensor]:
    units = {ticks: name for name, ticks in UNITS.items()}
    return {
        t["Name"]: Tensor(
            t["DType"],
            t["Shape"],
            kind=t["Kind"],
            encoded=t["Encoded"],
            upright=t["Upright"],
            linked=t["Linked"],
            classes=t["Classes"] or (),
            box_format=t["BoxFormat"] or None,
            unit=units.get(t["Unit"]),
            zone=t["Zone"] or None,
        )
        for t in tensors
    }
