"""Ray's rows hold a label as its id, which another dataset may give to another class.

What the ids stand for travels in the rows' context, which outlasts Ray's steps as a column's metadata does not.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from .._errors import ConflictError
from .._schema import Tensor

_KEY = "tensorql_classes"


def note(rows: Any, schema: Mapping[str, Tensor]) -> None:
    rows.context.set_config(_KEY, {name: tensor.classes for name, tensor in schema.items() if tensor.classes})


def clashes(rows: Any, schema: Mapping[str, Tensor]) -> dict[str, str]:
    """The labels that were read under one numbering and would be written under another, each with a class that would change."""
    found = {}
    for name, read in rows.context.get_config(_KEY, {}).items():
        pairs = zip(read, schema[name].classes if name in schema else (), strict=False)
        if changed := next(((was, becomes) for was, becomes in pairs if was != becomes), None):
            found[name] = "{!r} would become {!r}".format(*changed)
    return found


def refuse_ids(table: Any, clashing: Mapping[str, str]) -> None:
    for name in clashing.keys() & table.column_names:
        if _holds_numbers(table[name].type) and table[name].null_count < len(table):
            raise ConflictError(
                f"column {name!r} was read as class ids, and the dataset numbers its classes otherwise, so {clashing[name]}; "
                "select the names instead, with CLASS_NAME"
            )


def _holds_numbers(kind: Any) -> bool:
    kind = getattr(kind, "storage_type", kind)
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind.num_fields and _holds_numbers(kind.field(0).type))
