"""The engine's vectors as Python values. internal/bridge/read.go has their form."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._line import Bytes
from ._schema import Tensor

Wire = dict[str, Any]

_STRINGS: dict[str, Callable[[bytes], Any]] = {"text": lambda b: b.decode(errors="replace"), "bytes": bytes, "json": json.loads}


def part(data: Bytes, span: list[int], dtype: Any = np.uint8) -> NDArray[Any]:
    return np.asarray(data[span[0] : span[0] + span[1]].view(dtype))


def numpy_dtype(tensor: Tensor) -> np.dtype[Any]:
    if tensor.dtype in _STRINGS or tensor.dtype == "null":
        return np.dtype(object)
    return np.dtype({"bfloat16": "float32", "timestamp": f"datetime64[{tensor.unit}]"}.get(tensor.dtype, tensor.dtype))


def nulls_of(vector: Wire, data: Bytes) -> NDArray[np.bool_] | None:
    if "Nulls" not in vector:
        return None
    return np.unpackbits(part(data, vector["Nulls"]), count=vector["Len"], bitorder="little").view(np.bool_)


def _objects(values: list[Any]) -> NDArray[Any]:
    return np.fromiter(values, object, len(values))


def _scalars(vector: Wire, data: Bytes, tensor: Tensor) -> NDArray[Any]:
    """Numbers are masked where NULL, and objects are None."""
    name, nulls = vector["DType"], nulls_of(vector, data)
    if name == "null":
        return np.full(vector["Len"], None)
    if name in _STRINGS:
        convert, whole, ends = _STRINGS[name], part(data, vector["Data"]).tobytes(), part(data, vector["Ends"], np.int64).tolist()
        gone = [False] * len(ends) if nulls is None else nulls.tolist()
        return _objects([None if null else convert(whole[a:b]) for a, b, null in zip([0, *ends], ends, gone, strict=False)])
    if name == "bfloat16":
        values = (part(data, vector["Data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
    else:
        values = part(data, vector["Data"], numpy_dtype(tensor) if name == "timestamp" else name)
    return values if nulls is None else np.ma.MaskedArray(values, nulls)


def samples(vector: Wire, data: Bytes, tensor: Tensor) -> list[Any]:
    """A value for each row. Arrays have memory of their own, so keeping one does not keep its neighbours."""
    if "Elems" not in vector:
        values = _scalars(vector, data, tensor)
        if values.dtype.kind == "M":  # a datetime would lose nanoseconds
            return [None if value is np.ma.masked else value for value in values]
        return list(values.tolist())
    items, nulls = _scalars(vector["Elems"], data, tensor), nulls_of(vector, data)
    shapes = part(data, vector["Shapes"], np.int64).reshape(-1, vector["Rank"]).tolist()
    masked = isinstance(items, np.ma.MaskedArray)
    rows: list[Any] = []
    at = 0
    for row in range(vector["Len"]):
        shape = shapes[row if len(shapes) > 1 else 0]
        sample = items[at : at + math.prod(shape)].reshape(shape)
        at += sample.size
        if masked and not np.ma.is_masked(sample):
            sample = np.asarray(sample)
        rows.append(None if nulls is not None and nulls[row] else sample.copy())
    return rows


def column(vector: Wire, data: Bytes, tensor: Tensor) -> NDArray[Any]:
    """One array whose first axis is the rows: of objects, if their shapes may differ or they are files."""
    if None in tensor.shape or (tensor.shape and "Elems" not in vector):
        return _objects(samples(vector, data, tensor))
    if not tensor.shape:
        return _scalars(vector, data, tensor)
    shape = [n or 0 for n in tensor.shape]
    items, nulls = _scalars(vector["Elems"], data, tensor), nulls_of(vector, data)
    if nulls is None:
        return items.reshape(vector["Len"], *shape)
    whole = (vector["Len"], *shape)
    out = np.full(whole, None) if items.dtype == object else np.ma.MaskedArray(np.zeros(whole, items.dtype), True)
    out[~nulls] = items.reshape(int((~nulls).sum()), *shape)
    return out
