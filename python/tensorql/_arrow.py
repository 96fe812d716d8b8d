"""Arrow arrays as the values that the encoder takes. It is imported on first use, since importing pyarrow takes time."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def from_arrow(array: Any) -> NDArray[Any] | list[Any]:
    """Returns an array whose first axis is the rows, masked where NULL, or else a list of the rows' values."""
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return _from_extension(array)
    if pa.types.is_dictionary(kind):
        return from_arrow(array.dictionary_decode())
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return np.asarray(array.to_numpy(zero_copy_only=False))  # NaT stands for NULL
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return _numbers(array)
    if pa.types.is_fixed_size_list(kind):
        return _reshaped(array, (kind.list_size,))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        offsets = array.offsets.to_numpy()
        items = _items(array, offsets[0], offsets[-1] - offsets[0])
        ends = (offsets - offsets[0]).tolist()
        return [None if null else items[ends[i] : ends[i + 1]] for i, null in enumerate(_nulls(array))]
    return list(array.to_pylist())


def _items(lists: Any, start: int, count: int) -> NDArray[Any] | list[Any]:
    items = of_field(lists.values.slice(start, count), lists.type.value_field)
    return items if isinstance(items, list) else from_arrow(items)


def _nulls(array: Any) -> NDArray[np.bool_]:
    return np.asarray(array.is_null().to_numpy(zero_copy_only=False))


def _numbers(array: Any) -> NDArray[Any]:
    if array.null_count == 0:
        return np.asarray(array.to_numpy(zero_copy_only=False))
    present = array.drop_null().to_numpy(zero_copy_only=False)  # to_numpy would turn integers among NULLs into floats
    nulls, values = _nulls(array), np.zeros(len(array), present.dtype)
    values[~nulls] = present
    return np.ma.MaskedArray(values, nulls)


def _reshaped(array: Any, shape: tuple[int, ...]) -> NDArray[Any] | list[Any]:
    size = array.type.list_size
    items = _items(array, array.offset * size, len(array) * size)
    rows: NDArray[Any] | list[Any]
    if isinstance(items, np.ndarray):
        rows = items.reshape(len(array), *shape, *items.shape[1:])
    else:
        rows = [_shaped(items[i * size : (i + 1) * size], shape) for i in range(len(array))]
    return rows if array.null_count == 0 else [None if null else row for row, null in zip(rows, _nulls(array), strict=True)]


def _shaped(items: NDArray[Any] | list[Any], shape: Any) -> Any:
    if len(shape) == 1:
        return items
    return (items if isinstance(items, np.ndarray) else np.array(items, object)).reshape(shape)


def _from_extension(array: Any) -> NDArray[Any] | list[Any]:
    kind = array.type
    name = kind.extension_name
    if name not in (*_NEWER, "arrow.fixed_shape_tensor"):
        return list(array.to_pylist())
    _check_order(getattr(kind, "permutation", None), hidden=not hasattr(kind, "permutation") and "permutation" in str(kind))
    return _NEWER[name](array.storage) if name in _NEWER else _reshaped(array.storage, tuple(kind.shape))


def _check_order(order: Any, hidden: bool = False) -> None:
    if hidden or (order and list(order) != sorted(order)):
        raise ValueError("Arrow tensors with a permutation cannot be written; store them in row-major order")


def _json(storage: Any) -> list[Any]:
    return [None if text is None else json.loads(text) for text in storage.to_pylist()]


def _ragged(storage: Any) -> list[Any]:
    rows = zip(from_arrow(storage.field("data")), storage.field("shape").to_pylist(), _nulls(storage), strict=True)
    return [None if null else _shaped(items, shape) for items, shape, null in rows]


_NEWER = {"arrow.json": _json, "arrow.variable_shape_tensor": _ragged}


def of_field(array: Any, field: Any) -> Any:
    """The array, or its values if it has a standard extension type that an older pyarrow has left in the field's metadata."""
    said = field.metadata or {}
    convert = _NEWER.get(said.get(b"ARROW:extension:name", b"").decode(errors="replace"))
    if convert is None or isinstance(array.type, pa.BaseExtensionType):
        return array
    _check_order(json.loads(said.get(b"ARROW:extension:metadata") or "{}").get("permutation"))
    return convert(array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array)
