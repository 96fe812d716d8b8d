"""Ray's blocks in the forms that the writer and the importer take. Neither knows Ray's own tensor types."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from .._arrow import from_arrow
from .._schema import Tensor

_FIXED = ("ray.data.arrow_tensor", "ray.data.arrow_tensor_v2")
_RAGGED = "ray.data.arrow_variable_shaped_tensor"


def _extension(column: Any) -> str:
    return str(getattr(column.type, "extension_name", ""))


def _storage(column: Any) -> Any:
    return pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)


def _standard(column: Any) -> Any:
    if _extension(column) not in _FIXED:
        return column
    element, shape = column.type.storage_type.value_type, column.type.shape
    kind = pa.fixed_shape_tensor(element, shape)
    lists = _storage(column).cast(pa.list_(element, math.prod(shape)))
    return pa.chunked_array([pa.ExtensionArray.from_storage(kind, chunk) for chunk in lists.chunks], kind)


def for_importer(table: Any) -> Any:
    """A table from which the importer can infer the tensors."""
    fields, columns = [], []
    for field, column in zip(table.schema, table.columns, strict=True):
        metadata = field.metadata
        if _extension(column) == _RAGGED:
            metadata = {"tensorql:shape": json.dumps([None] * column.type.ndim)}
            column = _storage(column)
            column = column.cast(pa.struct([column.type.field("data"), ("shape", pa.list_(pa.int32()))]))
        columns.append(_standard(column))
        fields.append(pa.field(field.name, columns[-1].type, metadata=metadata))
    return pa.Table.from_arrays(columns, schema=pa.schema(fields, table.schema.metadata))


def for_writer(table: Any, schema: Mapping[str, Tensor]) -> dict[str, Any]:
    """Columns for `Writer.append_columns`."""
    columns, left = {}, list(zip(table.column_names, table.columns, strict=True))
    for name, column in left:
        if pa.types.is_struct(column.type) and name not in schema:  # a group, as the importer makes of it
            left += [(f"{name}/{field.name}", member) for field, member in zip(column.type, column.flatten(), strict=True)]
        else:
            columns[name] = _values(name, column, schema.get(name))
    return columns


def _values(name: str, column: Any, tensor: Tensor | None) -> Any:
    if tensor is not None and tensor.encoded and _extension(column) in (*_FIXED, _RAGGED):
        raise TypeError(f"tensor {name!r} keeps image files, and the rows hold pixels; read with decode=False, or declare encoded=False")
    if _extension(column) == _RAGGED:
        samples = _storage(column).combine_chunks()
        shapes = zip(from_arrow(samples.field("data")), samples.field("shape").to_pylist(), samples.is_valid().to_pylist(), strict=True)
        return [data.reshape(shape) if present else None for data, shape, present in shapes]
    if tensor is not None and tensor.dtype == "json" and _holds_text(column.type, len(tensor.shape)):  # as `read` gives it
        return _parsed(column.to_pylist())
    return _standard(column)


def _holds_text(kind: Any, rank: int) -> bool:
    if rank > 0:
        return hasattr(kind, "value_type") and _holds_text(kind.value_type, rank - 1)
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _parsed(texts: Any) -> Any:
    if isinstance(texts, list):
        return [_parsed(text) for text in texts]
    try:
        return None if texts is None else json.loads(texts)
    except ValueError:
        raise ValueError(f"a column of text that goes to a JSON tensor must hold JSON, unlike {texts[:40]!r}") from None
