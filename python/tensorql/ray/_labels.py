"""Ray's rows hold a label as its id, which another dataset may give to another class.

A column's metadata does not outlast Ray's steps, so what the ids stand for is kept on the source, and in the rows' context.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from .._errors import ConflictError
from .._schema import Tensor

_KEY = "tensorql_classes"


def note(rows: Any, source: Any, schema: Mapping[str, Tensor]) -> None:
    classes = {name: tensor.classes for name, tensor in schema.items() if tensor.classes}
    rows.context.set_config(_KEY, classes)
    setattr(source, _KEY, classes)


def _noted(rows: Any) -> Iterator[tuple[str, Sequence[str]]]:
    """A union keeps only its first input's context, and materialising keeps no source."""
    yield from rows.context.get_config(_KEY, {}).items()
    if plan := getattr(rows, "_logical_plan", None):  # Ray has no public way to a dataset's sources
        for step in plan.sources():
            yield from getattr(getattr(step, "datasource", None), _KEY, {}).items()


def clashes(rows: Any, schema: Mapping[str, Tensor]) -> dict[str, str]:
    """The labels that were read under one numbering and would be written under another, each with a class that would change."""
    found = {}
    for name, read in _noted(rows):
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
