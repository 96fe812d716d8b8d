"""A view's rows as Ray's blocks: Arrow tables with Ray's own tensor types, which its batches show as NumPy arrays.

A column's type follows from the schema alone, so that all blocks agree.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from ray.data.extensions import ArrowTensorArray, ArrowVariableShapedTensorArray

from .. import _decode
from .._errors import Error
from .._line import Bytes
from .._schema import Tensor
from .._view import View

_OBJECTS = {"text": pa.string(), "json": pa.string(), "bytes": pa.binary(), "null": pa.null()}


def blocks(view: View, decode: bool) -> Iterator[Any]:
    """Tables of a few megabytes each. An empty view has one, for its columns."""
    names, tensors = view._names, view._tensors
    if len(view) == 0:
        yield pa.table([_array(name, t, np.empty(0, object), decode)[:0] for name, t in zip(names, tensors, strict=True)], names)
    for reply in view._chunks(None, decode):
        yield pa.table([_column(*column, reply.data, decode) for column in zip(names, tensors, reply.result, strict=True)], names)


def _column(name: str, tensor: Tensor, vector: _decode.Wire, data: Bytes, decode: bool) -> Any:
    values, nulls = _decode.column(_json_as_text(vector), data, tensor), _decode.nulls_of(vector, data)
    if nulls is None:
        return _array(name, tensor, values, decode)
    return _array(name, tensor, values[~nulls], decode).take(pa.array(np.cumsum(~nulls) - 1, mask=nulls))


def _json_as_text(vector: _decode.Wire) -> _decode.Wire:
    if "Elems" in vector:
        return {**vector, "Elems": _json_as_text(vector["Elems"])}
    return {**vector, "DType": "text"} if vector["DType"] == "json" else vector


def _array(name: str, tensor: Tensor, values: NDArray[Any], decode: bool) -> Any:
    """None of the values is NULL. If there are none the result may have a row all the same, from which Ray takes the type."""
    if tensor.encoded and not decode:
        return pa.array(values, pa.binary())
    if tensor.dtype in _OBJECTS:
        kind = _OBJECTS[tensor.dtype]
        for _ in tensor.shape:
            kind = pa.list_(kind)
        return pa.array([sample.tolist() for sample in values] if tensor.shape else values, kind)
    dtype = _decode.numpy_dtype(tensor)
    if len(values) == 0:
        values = np.zeros([1, *(1 if n is None else n for n in tensor.shape)], dtype)
    if None in tensor.shape:
        return ArrowVariableShapedTensorArray.from_numpy([_filled(name, sample) for sample in values])
    if tensor.shape:
        return ArrowTensorArray.from_numpy(_filled(name, values))
    return pa.array(np.ma.getdata(values), pa.timestamp(tensor.unit, tensor.zone or None) if tensor.dtype == "timestamp" else None)


def _filled(name: str, values: NDArray[Any]) -> NDArray[Any]:
    """Ray's tensors have no NULL elements. It shows a NULL float as NaN elsewhere too."""
    if np.ma.is_masked(values) and values.dtype.kind != "f":
        raise Error(f"column {name!r} has a sample with NULL elements, which Ray's tensors cannot hold; CAST it to FLOAT to get NaN")
    return np.asarray(np.ma.filled(values, np.nan) if np.ma.is_masked(values) else values)
