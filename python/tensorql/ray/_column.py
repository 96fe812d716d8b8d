"""Computing a tensor across workers."""

from __future__ import annotations

import base64
import functools
import inspect
import itertools
import pickle
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import ray

from .._batch import Batch
from .._dataset import Dataset
from .._encode import as_column
from .._loader import Loader
from .._schema import Tensor, TensorLike, as_tensor
from .._split import Part
from ._commit import Target, check_writable
from ._read import Options, Source, parts_of, task_threads

Model = Callable[[Batch], Any]


def add_column(
    source: Source,
    name: str,
    compute: Model | type,
    query: str | None = None,
    *params: Any,
    tensor: TensorLike | None = None,
    batch_size: int = 64,
    loader_options: Mapping[str, Any] | None = None,
    message: str = "",
    at: str | None = None,
    part_bytes: int | None = None,
    min_parts: int | None = None,
    ray_options: Mapping[str, Any] | None = None,
    **options: Unpack[Options],
) -> str:
    """Gives each row of a query a value in the tensor `name`, which is added if need be, and returns the one commit's id.

    `compute` takes a loader's batch of the query's columns, and returns a value for each row. A class is made once in each actor,
    and then called. `loader_options`, such as transform or output, go to `View.loader`, and `ray_options`, such as num_gpus,
    compute or fn_constructor_args, to ray.data.Dataset.map. Without `tensor`, a new one's type is that of the values.
    """
    if not callable(compute):
        raise TypeError(f"compute is a function or a class, not {type(compute).__name__}")
    loading = _loading(batch_size, loader_options or {})
    _, parts = parts_of(source, query, params, at, part_bytes, min_parts, options)
    dataset = parts[0].dataset
    if dataset is None:
        raise ValueError("the view was not made from an open dataset, so there is none to write to")
    check_writable(dataset)
    declared = None if tensor is None else as_tensor(tensor)
    stored = dataset.schema.get(name)
    if declared is not None and stored is not None and not _agree(declared, stored):
        raise ValueError(f"there is already a tensor {name!r}, which is {stored} and not {declared}")
    job = _Job(name, stored or declared, loading)

    items = [{"place": place, "part": base64.b64encode(pickle.dumps(part)).decode()} for place, part in enumerate(parts)]
    worker = _actor(job, compute) if isinstance(compute, type) else functools.partial(job.run, compute)
    done = ray.data.from_items(items, override_num_blocks=len(items)).map(worker, **(ray_options or {})).take_all()
    if len(done) != len(parts):
        raise RuntimeError(f"Ray passed over {len(parts) - len(done)} parts that failed, so nothing was committed")
    staged = [row["staged"] for row in sorted(done, key=lambda row: row["place"]) if row["staged"]]
    if stored is None and not staged:
        if declared is None:
            raise ValueError(f"the query has no rows to take the type of {name!r} from; give tensor=")
        with dataset.writer() as writer:
            writer.add_column(name, declared)
            staged = [writer._stage()]

    version, _ = Target(dataset._location, dataset.branch, dataset._storage).commit(staged, message or f"Set {name} with Ray")
    if isinstance(source, Dataset):
        source.refresh()
    return version


def _loading(batch_size: int, given: Mapping[str, Any]) -> dict[str, Any]:
    """A misspelt keyword is refused now, and not once every actor has loaded its model."""
    for name in given:
        if name in ("drop_last", "rank", "world_size"):
            raise TypeError(f"loader_options cannot have {name}, since every row must get a value")
        if name == "view" or name not in inspect.signature(Loader).parameters:
            raise TypeError(f"loader_options has {name!r}, which is no keyword of View.loader")
    return {"batch_size": batch_size, **given, "rank": 0, "world_size": 1}


def _agree(declared: Tensor, stored: Tensor) -> bool:
    same_ids = declared.classes == stored.classes[: len(declared.classes)]
    return same_ids and (declared.dtype, declared.shape) == (stored.dtype, stored.shape)


@dataclass(frozen=True)
class _Job:
    name: str
    tensor: Tensor | None
    loader_options: dict[str, Any]

    def run(self, model: Model, item: dict[str, Any]) -> dict[str, Any]:
        return {"place": item["place"], "staged": self._stage(model, pickle.loads(base64.b64decode(item["part"])))}

    def _stage(self, model: Model, part: Part) -> str:
        assert part.dataset is not None
        with part.dataset as dataset:  # an actor lives on, and would keep every part's caches
            view = part.view(task_threads())
            if len(view) == 0:
                return ""
            batches: Iterator[tuple[Any, Any]] = ((_positions(batch), model(batch)) for batch in view.loader(**self.loader_options))
            first = next(batches)
            with dataset.writer() as writer:
                writer.set_column(view, self.name, itertools.chain([first], batches), tensor=self.tensor or _inferred(first[1]))
                return writer._stage()


def _positions(batch: Batch) -> Any:
    if batch.positions.min() < 0:
        raise ValueError("the query's rows are computed, as groups are, so there are no stored rows to give the values to")
    return batch.positions


def _actor(job: _Job, model: type) -> type:
    class AddColumn:
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            self._model = model(*args, **kwargs)

        def __call__(self, item: dict[str, Any]) -> dict[str, Any]:
            return job.run(self._model, item)

    return AddColumn


def _inferred(values: Any) -> Tensor:
    column = as_column(values)
    if isinstance(column, list | tuple):
        column = [value for value in column if value is not None]
    if len(column) > 0 and all(isinstance(value, str) for value in column):
        return Tensor(str)
    try:
        array = np.asarray(column)
    except ValueError:  # rows of several shapes
        array = np.empty(0, object)
    if len(array) == 0 or array.dtype.kind not in "biuf":
        raise TypeError("the first batch's values are neither text nor numbers of one shape, so their type must be given, as tensor=")
    return Tensor(array.dtype, array.shape[1:])
