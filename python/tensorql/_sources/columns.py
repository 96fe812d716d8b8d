"""Samples as Arrow columns, in the form and with the metadata from which the engine's importer makes a given tensor."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .._line import to_json
from .._schema import UNITS, Tensor, TensorLike, as_tensor
from .feed import Feed, in_steps

_NUMBERS = {"bool", "float16", "float32", "float64", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))}
_OTHERS = {"bfloat16": pa.float32(), "text": pa.large_string(), "json": pa.large_string(), "bytes": pa.large_binary()}
_JSON = {"ARROW:extension:name": "arrow.json", "ARROW:extension:metadata": ""}


@dataclass
class Column:
    name: str
    tensor: Tensor
    # Gives the rows from one place to another: an array whose first axis is the rows, or a list of samples and None.
    read: Callable[[int, int], Any]


def feed_of(format: str, rows: int, columns: Sequence[Column], notes: list[str]) -> Feed:
    if not columns:
        raise ValueError("the source has no columns")
    schema = pa.schema([_field(c.name, c.tensor) for c in columns])

    def read(start: int, stop: int) -> Any:
        arrays = []
        for column, field in zip(columns, schema, strict=True):
            values = column.read(start, stop) if stop > start else []
            try:
                if len(values) != stop - start:
                    raise ValueError(f"reading them gave {len(values)}")
                arrays.append(_array(values, column.tensor, field.type))
            except (TypeError, ValueError, OverflowError, pa.ArrowException) as e:
                raise ValueError(f"column {column.name!r}, rows {start} to {stop - 1}, as {column.tensor}: {e}") from None
        return pa.Table.from_arrays(arrays, schema=schema)

    even = all(None not in c.tensor.shape and c.tensor.dtype not in ("bytes", "json") for c in columns)
    return Feed(format, rows, in_steps(rows, read, 1 << 16 if even else 256), notes)


def chosen(names: Iterable[str], wanted: Sequence[str] | None) -> list[str]:
    """The wanted names, once they are known to exist, or else all."""
    names = list(names)
    for name in (picked := names if wanted is None else [wanted] if isinstance(wanted, str) else list(wanted)):
        if name not in names:
            raise ValueError(f"there is no column {name!r} among {', '.join(map(repr, names))}")
    return picked


def declared(names: Iterable[str], tensors: Mapping[str, TensorLike]) -> dict[str, Tensor]:
    return {name: as_tensor(tensors[name]) for name in chosen(names, list(tensors))}


def _element(name: str, t: Tensor) -> Any:
    if t.dtype == "timestamp":
        return pa.timestamp(t.unit or "us", t.zone)
    if t.dtype in _NUMBERS:
        return pa.from_numpy_dtype(np.dtype(t.dtype))
    if t.dtype not in _OTHERS:
        raise TypeError(f"column {name!r} is {t.dtype}, which no tensor holds; leave it out")
    return _OTHERS[t.dtype]


def _field(name: str, t: Tensor) -> Any:
    if t.linked:
        raise ValueError(f"column {name!r} cannot be declared linked; for a column of addresses, pass image= and link=True")
    keys = {
        "kind": t.kind,
        "dtype": t.dtype,
        "shape": t.shape and json.dumps(t.shape),
        "classes": t.classes and json.dumps(t.classes),
        "box_format": t.box_format,
        "encoded": t.encoded and "true",
        "upright": t.upright and "true",
    }
    metadata = {f"tensorql:{key}": value for key, value in keys.items() if value}
    item = pa.field("item", _element(name, t), metadata=_JSON if t.dtype == "json" else None)
    if t.encoded:
        return pa.field(name, pa.large_binary(), metadata=metadata)
    if not t.shape:
        return pa.field(name, item.type, metadata=metadata | (_JSON if t.dtype == "json" else {}))
    return pa.field(name, pa.struct([("data", pa.large_list(item)), ("shape", pa.list_(pa.int32()))]), metadata=metadata)


def _array(values: Any, t: Tensor, stored: Any) -> Any:
    if t.encoded or t.dtype == "bytes" and not t.shape:
        return pa.array([_file(value) for value in values], stored)
    if not t.shape:
        return _elements(values, t, stored)
    lists, rank = stored.field("data").type, len(t.shape)
    nulls = np.zeros(len(values), bool)
    if isinstance(values, np.ndarray) and values.ndim > 1:
        shapes = np.broadcast_to(_shape(values[0], rank), (len(values), rank))
        flat: Any = values.reshape(-1)
    else:
        strings = t.dtype in ("text", "bytes", "json")
        nulls[:] = [value is None for value in values]
        samples = [np.asarray(value, object if strings else None) for value in values if value is not None]
        shapes = np.zeros((len(values), rank), np.int64)
        shapes[~nulls] = np.reshape([_shape(sample, rank) for sample in samples], (-1, rank))
        filled = [sample.reshape(-1) for sample in samples if sample.size]
        flat = np.concatenate(filled) if filled else []
    ends = np.concatenate([[0], np.cumsum(shapes.prod(axis=1))])
    data = pa.LargeListArray.from_arrays(ends, _elements(flat, t, lists.value_type), lists)
    lengths = pa.ListArray.from_arrays(np.arange(len(values) + 1, dtype=np.int32) * rank, pa.array(shapes.reshape(-1), pa.int32()))
    return pa.StructArray.from_arrays([data, lengths], fields=list(stored), mask=pa.array(nulls))


def _shape(sample: NDArray[Any], rank: int) -> tuple[int, ...]:
    if sample.ndim != rank:
        raise ValueError(f"a sample has the shape {sample.shape}")
    return sample.shape


def _file(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype == np.uint8 or isinstance(value, np.void):
        return value.tobytes()
    if not isinstance(value, bytes | str | None):
        raise TypeError("a sample is not a file's bytes; for pixels, declare encoded=False")
    return value


def _elements(values: Any, t: Tensor, stored: Any) -> Any:
    """Converts what is safe to convert: a float may be rounded, but is never made an integer that it is not."""
    if t.dtype == "json":
        return pa.array([None if value is None else to_json(value) for value in values], stored)
    if not isinstance(values, np.ndarray):
        values = [value.item() if isinstance(value, np.ndarray) else value for value in values]
        return pa.array(values, stored) if t.dtype in ("text", "bytes", "uint64") else pa.array(values).cast(stored)
    if values.ndim != 1:
        raise ValueError(f"a sample has the shape {values.shape[1:]}")
    if values.dtype.name == "bfloat16":
        values = values.astype(np.float32)
    elif values.dtype.kind in "OSUTV":
        if t.dtype not in ("text", "bytes"):
            return _elements(values.tolist(), t, stored)
        return pa.array(values.tolist(), stored)
    elif values.dtype.kind == "M" and np.datetime_data(values.dtype) not in [(unit, 1) for unit in UNITS]:
        values = values.astype(f"datetime64[{t.unit or 'us'}]")
    elif not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    return pa.array(values).cast(stored)
