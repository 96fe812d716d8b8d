"""The source."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Unpack

import ray
from ray.data.block import BlockMetadata

from .._dataset import Dataset
from .._options import Location, ReadOptions, StorageOptions, options_to_wire, part_storage, whole
from .._split import Part, Split, split
from .._view import View
from . import _labels
from ._blocks import blocks

Source = Dataset | View | Location

_PARTS_PER_CPU = 2  # so that a slow part does not leave the others idle for long


class Options(StorageOptions, ReadOptions, total=False):
    pass


def read(
    source: Source,
    query: str | None = None,
    *params: Any,
    decode: bool = True,
    at: str | None = None,
    part_bytes: int | None = None,
    min_parts: int | None = None,
    ray_options: Mapping[str, Any] | None = None,
    **options: Unpack[Options],
) -> Any:
    """A ray.data.Dataset of a query's result, or of all of a dataset, a location or a view. The version and the seed are fixed now.

    A row-wise query over a dataset runs on the workers. Any other runs here, and the workers read its rows.
    With decode=False images come as their files' bytes. `ray_options`, such as num_cpus or concurrency, go to ray.data.read_datasource.
    """
    schema, parts = parts_of(source, query, params, at, part_bytes, min_parts, options)
    datasource = TensorQLDatasource(parts, decode)
    # Left to itself Ray would cut the blocks of a few parts into some hundreds.
    rows = ray.data.read_datasource(datasource, **{"override_num_blocks": len(parts), **(ray_options or {})})
    rows.context.execution_options.preserve_order = True  # or ORDER BY would mean nothing; the context is this dataset's own
    _labels.note(rows, datasource, schema)
    return rows


def parts_of(
    source: Source,
    query: str | None,
    params: Sequence[Any],
    at: str | None,
    part_bytes: int | None,
    min_parts: int | None,
    options: Options,
) -> Split:
    """Opens a source if it is a location, and splits a query over it into enough parts for the cluster."""
    storage, own = part_storage(options, Options)
    sizes = {
        "part_bytes": None if part_bytes is None else whole("part_bytes", part_bytes, 1),
        "min_parts": _enough_parts() if min_parts is None else whole("min_parts", min_parts, 1),
    }
    if isinstance(source, str | os.PathLike):
        with Dataset(source, at, options_to_wire(storage, StorageOptions)) as dataset:
            return split(dataset, query, params, own, **sizes)
    if not isinstance(source, Dataset | View):
        raise TypeError(f"the source is a tensorql.Dataset, a View or a location, not {type(source).__name__}")
    if storage or at is not None:
        raise TypeError(f"{next(iter(storage), 'at')} is only for a location; a dataset or a view keeps what it was opened with")
    return split(source, query, params, own, **sizes)


def _enough_parts() -> int:
    if not ray.is_initialized():
        ray.init()  # as Ray Data would in a moment
    return _PARTS_PER_CPU * max(1, int(ray.cluster_resources().get("CPU", 1)))


def task_threads() -> int:
    """The cores that Ray has given this task. An engine would otherwise use the whole node's, as would its neighbours."""
    return max(1, math.ceil(float(ray.get_runtime_context().get_assigned_resources().get("CPU", 1))))


def _read_part(part: Part, decode: bool) -> Iterator[Any]:
    return blocks(part.view(task_threads()), decode)


class TensorQLDatasource(ray.data.Datasource):  # type: ignore[misc]
    """A task for each part. It gives the same rows whenever it runs, so Ray may retry it."""

    def __init__(self, parts: list[Part], decode: bool) -> None:
        super().__init__()
        self._parts, self._decode = parts, decode

    def estimate_inmemory_data_size(self) -> int:
        return sum(part.size for part in self._parts)

    def get_read_tasks(self, parallelism: int, per_task_row_limit: int | None = None, data_context: Any = None) -> list[Any]:
        return [
            ray.data.ReadTask(
                functools.partial(_read_part, part, self._decode),
                # Ray answers count() from num_rows, so it must not be an estimate.
                BlockMetadata(num_rows=part.rows if part.exact else None, size_bytes=part.size, input_files=None, exec_stats=None),
                per_task_row_limit=per_task_row_limit,
            )
            for part in self._parts
        ]
