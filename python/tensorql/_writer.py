"""A transaction."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Unpack

from . import _fill
from ._encode import Encoder, as_column, renamed
from ._errors import ClosedError, EngineError, Error, TensorQLWarning
from ._options import QueryOptions, query_to_wire
from ._results import SetResult
from ._schema import Tensor, TensorLike, schema_from_wire, tensor_to_wire

if TYPE_CHECKING:
    from ._dataset import Dataset
    from ._view import View

_BATCH_BYTES = 2 << 20
_BATCH_ROWS = 2048  # of single rows


class Writer:
    """The rows that it appends and the edits that it makes become one commit, or none. It serves one thread.

    Appended rows are copied at once, and stored while the program goes on. So the error for a row that the engine refuses
    may come from a later call; it names the row, and ends the transaction. With buffered=False each call waits,
    and one that is refused changes nothing and leaves the writer usable.
    """

    def __init__(self, dataset: Dataset, message: str, buffered: bool) -> None:
        self._ended = "it could not be started"
        self._dataset = dataset
        self._message = message
        self._buffered = buffered
        self._handle, reply = dataset._handle.make("dataset.writer")
        self._schema = schema_from_wire(reply.result)
        # One line's memory is filled while the engine stores the other's.
        self._filling, self._storing = self._handle.session.line(), self._handle.session.line()
        self._encoder = Encoder(self._filling.outbox)
        self._rows: list[list[Any]] = []
        self._sent_bytes = 0  # of the last batch
        self._changed = False
        self._setting = False  # a column, whose iterator is running
        self._settled = False  # the program has committed or aborted
        self._ended = ""

    @property
    def schema(self) -> dict[str, Tensor]:
        """The tensors as the transaction has them now."""
        with self._step():
            pass
        return dict(self._schema)

    def append(self, row: Mapping[str, Any]) -> None:
        """Adds a row, with a value or None for every tensor. An encoded image is its file's bytes or path."""
        self._check()
        if not hasattr(row, "keys"):
            raise TypeError(f"a row is a mapping of each tensor's name to its value, not {type(row).__name__}")
        if row.keys() != self._schema.keys():
            self._refuse(row)
        values: list[Any] = []
        try:
            for name, tensor in self._schema.items():
                values.append(self._encoder.sample(row[name], tensor))
        except (TypeError, ValueError) as e:
            raise renamed(e, f"tensor {name!r}") from None
        self._rows.append(values)
        self._changed = True
        if not self._buffered:
            self.flush()
        elif len(self._rows) >= _BATCH_ROWS or self._encoder.size >= _BATCH_BYTES:
            with self._ending_on_error():
                self._send_rows()

    def append_columns(self, columns: Any) -> None:
        """Adds many rows: a mapping of each tensor to a list or an array whose first axis is the rows,
        a pandas DataFrame, or an Arrow table or stream, such as a view."""
        self._check()
        if hasattr(columns, "items"):
            _check_distinct(list(columns))
            self._append_columns({name: as_column(values) for name, values in columns.items()})
            return
        if not hasattr(columns, "__arrow_c_stream__"):
            raise TypeError(f"columns are a mapping or an Arrow table, not {type(columns).__name__}")
        import pyarrow as pa

        from ._arrow import of_field

        batches = pa.RecordBatchReader.from_stream(columns)
        names = batches.schema.names
        _check_distinct(names)
        if set(names) != self._schema.keys():
            self._refuse(names)
        with self._ending_on_error():
            for batch in batches if self._buffered else [batches.read_all()]:
                self._append_columns(dict(zip(names, map(of_field, batch.columns, batch.schema), strict=True)))

    def _append_columns(self, columns: dict[str, Any]) -> None:
        if columns.keys() != self._schema.keys():
            self._refuse(columns)
        lengths = {name: len(values) for name, values in columns.items()}
        total = max(lengths.values())
        if min(lengths.values()) != total:
            raise ValueError(f"the columns differ in length: {lengths}")
        self._changed = True
        with self._ending_on_error():
            self._send_rows()
            at, step = 0, 1 if self._buffered else total
            while at < total:
                step = min(step, total - at)
                self._send({name: self._column(name, values[at : at + step], at) for name, values in columns.items()}, step)
                at += step
                step = max(1, min(64 * step, 1 << 16, step * _BATCH_BYTES // max(self._sent_bytes, 1)))
        if not self._buffered:
            self.flush()

    def _column(self, name: str, values: Any, first: int) -> Any:
        try:
            return self._encoder.column(values, self._schema[name], first)
        except (TypeError, ValueError) as e:
            raise renamed(e, f"tensor {name!r}") from None

    def _refuse(self, names: Any) -> None:
        """Has the engine say which name is unknown or missing."""
        with self._step():
            self._handle.call("writer.append", {"Columns": {str(name): [] for name in names}})
        raise TypeError("the name of a tensor is a string")

    def _send_rows(self) -> None:
        rows, self._rows = self._rows, []
        if rows:
            self._send(dict(zip(self._schema, zip(*rows, strict=True), strict=True)), len(rows))

    def _send(self, columns: dict[str, Any], rows: int) -> None:
        self._sent_bytes = self._encoder.size
        self._wait()
        args = {"Columns": columns, "Rows": rows, "Bytes": self._sent_bytes, "Partial": self._buffered}
        self._filling.send("writer.append", args, self._handle.id)
        self._filling, self._storing = self._storing, self._filling
        self._encoder = Encoder(self._filling.outbox)

    def _wait(self) -> None:
        if self._storing.busy:
            self._storing.receive()

    def flush(self) -> None:
        """Waits until the engine has taken the rows so far, and raises if it refused one. It commits nothing."""
        self._check()
        with self._ending_on_error():
            self._send_rows()
            self._wait()

    @contextlib.contextmanager
    def _ending_on_error(self) -> Iterator[None]:
        """Ends the transaction wherever it is no longer plain which rows it has."""
        try:
            yield
        except BaseException as e:
            if self._buffered or not isinstance(e, Exception) or isinstance(e, EngineError):
                self._end(f"an error ended it, and nothing was committed: {str(e) or type(e).__name__}")
            raise

    @contextlib.contextmanager
    def _step(self) -> Iterator[None]:
        """Surrounds a call that changes nothing if it is refused, and may otherwise change the tensors."""
        self.flush()
        try:
            yield
            self._schema = schema_from_wire(self._handle.call("writer.schema").result)
        except BaseException as e:
            if not isinstance(e, Error | TypeError | ValueError) or isinstance(e, EngineError):
                self._end(f"an error ended it, and nothing was committed: {str(e) or type(e).__name__}")
            raise

    def query(self, text: str, /, *params: Any, **options: Unpack[QueryOptions]) -> View:
        """Runs a statement on the transaction's own state. Edits wait for the commit, and the view can be read until then."""
        with self._step():
            self._handle.session.follow()
            made = self._handle.make("writer.query", lambda outbox: query_to_wire(outbox, text, params, options))
            self._changed = True
            return self._dataset._adopt(made)

    def add_column(self, name: str, tensor: TensorLike) -> None:
        """Adds a tensor that is NULL in every row."""
        with self._step():
            self._handle.call("writer.add_column", tensor_to_wire(name, tensor))
            self._changed = True

    def set_column(self, view: View, name: str, values: Any, *, positions: Any = None, tensor: TensorLike | None = None) -> SetResult:
        """Writes a value for each row of a view, in its order, or for some `positions` of the view's version, such as a loader's.

        Other rows stay as they are. Rows are found by identity, so the dataset may have been edited since the view was made.
        If a row comes twice its last value wins. If there is no such column and `tensor` is given, it is added first.

        `values` may be an iterator of batches, which together need not fit in memory. Each is the values of the view's next rows,
        or a tuple (positions, values), which is what a shuffled loader needs. The iterator must not use this writer.
        """
        if not hasattr(view, "positions"):
            raise TypeError(f"set_column takes a view, as a query returns it, not {type(view).__name__}")
        pieces = _fill.pieces_of(values, positions)
        if tensor is not None and name not in self._schema:
            self.add_column(name, tensor)
        with self._step():
            self._setting = True
            try:
                result = _fill.fill(self._handle, view._handle, name, self._schema.get(name), pieces)
            finally:
                self._setting = False
            self._changed = True
            return result

    def commit(self, message: str | None = None) -> str:
        """Makes the changes durable and visible, all or none, ends the writer, and returns the dataset's new version."""
        self.flush()
        try:
            self._handle.call("writer.commit", {"Message": self._message if message is None else message})
        except BaseException:
            self._end("its commit failed or was interrupted")
            raise
        self._end("it has been committed")
        self._settled = True
        return self._dataset.version

    def _stage(self) -> str:
        """Ends the writer, and returns its work for another to include. stage.go in the Go package has the rules."""
        self.flush()
        try:
            return str(self._handle.call("writer.stage").result)
        finally:
            self._end("it has been staged")
            self._settled = True

    def _include(self, staged: list[str]) -> None:
        with self._step():
            self._handle.call("writer.include", lambda outbox: {"Staged": Encoder(outbox).value(" ".join(staged).encode())["bytes"]})

    def abort(self) -> None:
        """Drops the changes and ends the writer. After a commit it does nothing."""
        self._end("it has been aborted")
        self._settled = True

    def _end(self, why: str) -> None:
        if self._ended:
            return
        self._ended = why
        self._filling.cancel()
        self._storing.cancel()
        with contextlib.suppress(EngineError):  # which has dropped the changes too
            self._handle.call("writer.abort")
        self._handle.free()

    def _check(self) -> None:
        if self._ended:
            raise ClosedError(f"the writer cannot be used: {self._ended}")
        if self._setting:
            raise Error("the iterator that set_column is reading cannot use the same writer")
        if self._handle.session.inherited:
            raise EngineError("a writer belongs to the process that started it; call writer() again in this one")

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is not None:
            self.abort()
        elif not self._settled:
            self.commit()  # which raises if an error has ended the transaction, and the block passed over it

    def __del__(self) -> None:
        if not self._ended and self._changed and not self._handle.session.inherited:
            warnings.warn("a writer was dropped without commit(), so its changes are lost", TensorQLWarning, stacklevel=2)

    def __reduce__(self) -> str:
        raise TypeError("a writer cannot be pickled; pickle the dataset, and call writer() in the other process")


def _check_distinct(names: list[str]) -> None:
    if len(set(names)) < len(names):
        raise ValueError(f"two of the columns have the same name: {names}")
