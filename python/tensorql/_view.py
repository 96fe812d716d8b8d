"""The result of a query."""

from __future__ import annotations

import contextlib
import operator
import pickle
import shutil
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, SupportsIndex, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from . import _decode, _html, _transfer
from ._encode import Encoder
from ._errors import EngineError, Error, NotFoundError
from ._line import Outbox, Reply
from ._loader import Loader
from ._mapstyle import MapDataset, RowTransform
from ._options import Location, QueryOptions, absolute, query_to_wire
from ._results import ExportResult, Positions, WarmResult
from ._schema import Tensor, schema_from_wire
from ._session import Handle, session

if TYPE_CHECKING:
    from ._dataset import Dataset

Row = dict[str, Any]
_Options = ParamSpec("_Options")


def _as_method(make: Callable[Concatenate[View, _Options], Loader]) -> Callable[Concatenate[View, _Options], Loader]:
    """Gives View.loader the constructor's signature, so that the options are listed once."""

    def loader(view: View, /, *args: _Options.args, **options: _Options.kwargs) -> Loader:
        """Streams the view as batches for training. docs/training.md explains the options."""
        return make(view, *args, **options)

    vars(loader)["__wrapped__"] = make  # for help() and completion
    return loader


class View:
    """What a query returns: some rows of a version, in some order, with columns that are computed when read.

    It never changes, whatever is committed later, and is the same view after a fork or in a pickle.
    """

    def __init__(self, made: tuple[Handle, Reply], dataset: Dataset | None, storage: dict[str, Any]) -> None:
        handle, (info, recipe, _) = made
        self._live: Handle | None = handle
        self._dataset = dataset
        self._storage = storage
        self._rows: int = info["Rows"]
        self._seed: int | None = info["Seed"]
        self._names: list[str] = [t["Name"] for t in info["Schema"]]
        self._tensors = [schema_from_wire([t])[t["Name"]] for t in info["Schema"]]
        self._recipe = recipe.tobytes()
        self._no_recipe: str = info["NoRecipe"]
        self._pinned = False

    @property
    def _handle(self) -> Handle:
        """The view in this process's engine, where it is made again if need be."""
        home = None if self._dataset is None else self._dataset._handle
        if self._live is None or not self._live.session.alive:
            if self._no_recipe:
                raise EngineError(self._no_recipe)

            def args(outbox: Outbox) -> dict[str, Any]:
                return {"Recipe": Encoder(outbox).put(np.frombuffer(self._recipe, np.uint8)), "Open": self._storage}

            session().follow()
            self._live, _ = session().make("dataset.remake" if home else "remake", args, subject=home)
        return self._live

    def _pin(self) -> None:
        """Adds the list of rows to the recipe, so that other processes need not run the query again."""
        if not (self._pinned or self._no_recipe):
            self._recipe, self._pinned = self._handle.call("view.recipe").data.tobytes(), True

    def __getstate__(self) -> dict[str, Any]:
        if self._no_recipe:
            raise pickle.PicklingError(self._no_recipe)
        self._pin()
        return {**self.__dict__, "_live": None}

    def __len__(self) -> int:
        return self._rows

    @property
    def schema(self) -> dict[str, Tensor]:
        """The columns. An axis on which all rows of the version agree has that length."""
        return dict(zip(self._names, self._tensors, strict=True))

    @property
    def seed(self) -> int | None:
        """The seed that gives this view again, or None if nothing in it is random."""
        return self._seed

    def query(self, text: str, /, *params: Any, **options: Unpack[QueryOptions]) -> View:
        """Runs a query over this view, which takes the place of the dataset."""
        handle = self._handle
        handle.session.follow()
        made = handle.make("view.query", lambda outbox: query_to_wire(outbox, text, params, options))
        return View(made, None, self._storage) if self._dataset is None else self._dataset._adopt(made)

    @overload
    def __getitem__(self, key: SupportsIndex) -> Row: ...
    @overload
    def __getitem__(self, key: slice) -> View: ...
    @overload
    def __getitem__(self, key: str) -> NDArray[Any]: ...

    def __getitem__(self, key: SupportsIndex | slice | str) -> Row | View | NDArray[Any]:
        """A row by index, a view by slice, or a column by name."""
        if isinstance(key, str):
            return self.column(key)
        if isinstance(key, slice):
            return self._slice(range(self._rows)[key])
        if not hasattr(key, "__index__") or len(getattr(key, "shape", ())) > 0:
            raise TypeError(f"a view takes an index, a slice or a column's name, not {type(key).__name__}; rows() reads several rows")
        return self.rows([key])[0]

    def __contains__(self, name: object) -> bool:
        """Whether there is such a column."""
        return name in self._names

    def _slice(self, rows: range) -> View:
        first, last = sorted((rows[0], rows[-1])) if rows else (0, -1)
        run = self.query(f"SELECT * LIMIT {last - first + 1} OFFSET {first}")
        if rows.step == 1 or len(rows) < 2:
            return run
        return run.query(f"SELECT * WHERE ROW_NUMBER() % {abs(rows.step)} = 0" + (" ORDER BY ROW_NUMBER() DESC" if rows.step < 0 else ""))

    def rows(self, indices: Iterable[SupportsIndex], *, decode: bool = True) -> list[Row]:
        """Reads the rows at some indices, in one call and on all cores. With decode=False images come as their files' bytes."""
        wanted = [_index(i) for i in indices]
        for i in wanted:
            if not -self._rows <= i < self._rows:
                raise IndexError(f"no row {i} in a view of {self._rows} rows")
        if not wanted:
            return []
        return self._rows_of(self._handle.call("view.rows", {"Indexes": [i % self._rows for i in wanted], "Decode": decode}))

    def _rows_of(self, reply: Reply) -> list[Row]:
        columns = [_decode.samples(vector, reply.data, tensor) for vector, tensor in zip(reply.result, self._tensors, strict=True)]
        return [dict(zip(self._names, values, strict=True)) for values in zip(*columns, strict=True)]

    def __iter__(self) -> Iterator[Row]:
        for reply in self._chunks(None, True):
            yield from self._rows_of(reply)

    def _chunks(self, column: int | None, decode: bool) -> Iterator[Reply]:
        at = 0
        while at < self._rows:
            reply = self._handle.call("view.chunk", {"From": at, "Column": column, "Decode": decode})
            at += reply.result[0]["Len"]
            yield reply

    def column(self, name: str, *, decode: bool = True) -> NDArray[Any]:
        """One column as an array whose first axis is the rows.

        Numbers with NULLs among them come as a masked array. Text, bytes, JSON and samples whose shape varies come as objects.
        """
        if name not in self._names:
            raise NotFoundError(f"no column {name!r}; the view has {', '.join(map(repr, self._names))}")
        index = self._names.index(name)
        tensor = self._tensors[index]
        if None in tensor.shape or (tensor.encoded and not decode):
            out = np.empty(self._rows, object)
        else:
            out = np.empty((self._rows, *(n or 0 for n in tensor.shape)), _decode.numpy_dtype(tensor))
        at = 0
        for reply in self._chunks(index, decode):
            piece = _decode.column(reply.result[0], reply.data, tensor)
            if isinstance(piece, np.ma.MaskedArray) and not isinstance(out, np.ma.MaskedArray):
                out = np.ma.MaskedArray(out, False)
            out[at : at + len(piece)] = piece
            at += len(piece)
        return out

    def positions(self) -> Positions:
        """Where each row stands in its dataset version, or -1 for a computed row such as a group."""
        reply = self._handle.call("view.positions")
        return _decode.part(reply.data, reply.result, np.int64)

    def to_batches(self) -> Any:
        """A pyarrow.RecordBatchReader that reads a few megabytes at a time. Encoded images come as their files."""
        import pyarrow as pa

        def read(at: int) -> Any:
            return pa.ipc.open_stream(pa.py_buffer(self._handle.call("view.arrow", {"From": at}).data))

        def batches() -> Iterator[Any]:
            at = 0
            while at < self._rows:
                batch = read(at).read_next_batch()
                at += batch.num_rows
                yield batch

        return pa.RecordBatchReader.from_batches(read(self._rows).schema, batches())

    def to_arrow(self) -> Any:
        """All rows as a pyarrow.Table."""
        return self.to_batches().read_all()

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self.to_batches().__arrow_c_stream__(requested_schema)

    def to_pandas(self) -> Any:
        """All rows as a pandas.DataFrame. A sample with axes is an array of its shape, and an encoded image its file's bytes."""
        import pandas as pd

        plain = [i for i, t in enumerate(self._tensors) if not t.shape and t.dtype != "json"]
        series = {}
        if plain:
            table = self.query("SELECT " + ", ".join(_quoted(self._names[i]) for i in plain)).to_arrow()
            for i, values in zip(plain, table.columns, strict=True):
                # Left to itself, Arrow turns integers with NULLs among them into floats.
                exact = values.null_count > 0 and str(values.type).startswith(("int", "uint"))
                series[i] = values.to_pandas(types_mapper=pd.ArrowDtype if exact else None)
        for i, tensor in enumerate(self._tensors):
            if i not in series:
                values = [v for reply in self._chunks(i, False) for v in _decode.samples(reply.result[0], reply.data, tensor)]
                series[i] = pd.Series(np.fromiter(values, object, len(values)), dtype=object)
        return pd.DataFrame({name: series[i] for i, name in enumerate(self._names)})

    loader = _as_method(Loader)

    def dataset(self, transform: RowTransform | None = None) -> MapDataset:
        """The rows as a map-style dataset, for a DataLoader and Python transforms of one's own."""
        return MapDataset(self, transform)

    def save(self, name: str, *, replace: bool = False) -> None:
        """Stores the view in its dataset under a name. It gives the same samples whatever is committed later."""
        self._handle.call("view.save", {"Target": name, "Options": {"Replace": replace}})

    def export(
        self,
        target: Location,
        *,
        format: str | None = None,
        shard_size: int | None = None,
        keep_formulas: bool = False,
        embed: bool = False,
        message: str = "",
        progress: _transfer.Progress = None,
    ) -> ExportResult:
        """Streams the rows to a file or a folder, on disk or in S3, which appears only when it is complete.

        The format is dataset, parquet, arrow, webdataset, imagefolder, npz, jsonl or csv, and by default goes by the extension.
        With none it is a new dataset, in which embed=True stores linked samples.
        """
        options = {"Format": format, "ShardSize": shard_size, "KeepFormulas": keep_formulas, "Embed": embed, "Message": message}
        r = _transfer.run("view.export", {"Target": absolute(target), "Options": options}, progress, "exporting", subject=self._handle)
        return ExportResult(r["Format"], r["Rows"], _transfer.warn(r["Warnings"] or (), 3))

    def warm(self) -> WarmResult:
        """Fills the disk cache with the view's samples, in order until it is full, and pins them."""
        r = self._handle.call("view.warm").result
        return WarmResult(r["Rows"], r["TotalRows"], r["Bytes"], r["TotalBytes"])

    def __repr__(self) -> str:
        with contextlib.suppress(Error):  # a debugger must be able to show a closed view
            width = shutil.get_terminal_size((120, 0)).columns
            return str(self._handle.call("view.table", {"MaxRows": 10, "Width": width}).result).rstrip("\n")
        return f"<tensorql.View of {self._rows} rows, which cannot be read now>"

    def _repr_html_(self) -> str:
        return _html.table(self._names, self._handle.call("view.preview").result, self._rows)


def _index(value: Any) -> int:
    if type(value) is int:
        return value
    if isinstance(value, bool) or str(getattr(value, "dtype", "")).endswith("bool"):  # which would read rows 0 and 1
        raise TypeError("rows are chosen by index, not by booleans; for a mask, give np.flatnonzero(mask)")
    return operator.index(value)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
