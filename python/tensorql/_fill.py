"""Writing the values of a column back, batch by batch."""

from __future__ import annotations

import contextlib
import functools
import sys
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._encode import Encoder, as_array, as_column, renamed
from ._errors import EngineError
from ._line import Outbox
from ._results import SetResult
from ._schema import Tensor
from ._session import Handle

_PIECE_BYTES = 16 << 20

Piece = tuple[NDArray[Any] | None, Any]  # positions, and a value for each


class _Disorder(threading.local):
    """Counts the batches that loaders have handed this thread, and whose rows are not simply the view's next."""

    batches = 0


disorder = _Disorder()


def pieces_of(values: Any, positions: Any) -> Iterator[Piece]:
    """Takes set_column's arguments. Whole columns are checked at once, and an iterator's batches as they come."""
    if not isinstance(values, Iterator):
        return _cut(_positions(positions), as_column(values))
    if positions is not None:
        raise TypeError("with an iterator, positions come with each batch: yield (positions, values)")
    return _streamed(values)


def _streamed(batches: Iterator[Any]) -> Iterator[Piece]:
    before = disorder.batches
    for positions, values in map(_batch, batches):
        if positions is None and disorder.batches != before:
            raise ValueError(
                "the iterator reads a loader that shuffles, shards or has substituted rows, so values would go to the wrong rows; "
                "yield (batch.positions, values)"
            )
        yield from _cut(positions, values)


def _batch(batch: Any) -> Piece:
    positions = None
    if isinstance(batch, tuple):
        if len(batch) != 2:
            raise TypeError(f"a batch that is a tuple is (positions, values), but this one has {len(batch)} items")
        positions, batch = batch
    pa = sys.modules.get("pyarrow")
    if pa is not None and isinstance(batch, pa.RecordBatch | pa.Table):
        if batch.num_columns != 1:
            raise ValueError(f"an Arrow batch must have one column, not {batch.num_columns}")
        from ._arrow import of_field

        batch = of_field(batch.column(0), batch.schema.field(0))
    try:
        return _positions(positions), as_column(batch)
    except TypeError as e:
        raise renamed(e, "an iterator yields batches of rows") from None


def _positions(given: Any) -> NDArray[Any] | None:
    if given is None:
        return None
    positions = as_array(given)
    if positions.ndim != 1 or (positions.size > 0 and positions.dtype.kind not in "iu") or np.ma.is_masked(positions):
        raise TypeError("positions are a list or a one-dimensional array of integers")
    return positions


def _cut(positions: NDArray[Any] | None, values: Any) -> Iterator[Piece]:
    """Keeps a large array, which may be a mapped file, from being copied whole."""
    rows, size = len(values), getattr(values, "nbytes", 0)
    if size <= _PIECE_BYTES or rows == 0 or (positions is not None and len(positions) != rows):
        yield positions, values
        return
    step = max(1, rows * _PIECE_BYTES // size)
    for at in range(0, rows, step):
        yield None if positions is None else positions[at : at + step], values[at : at + step]


def fill(writer: Handle, view: Handle, name: str, tensor: Tensor | None, pieces: Iterator[Piece]) -> SetResult:
    """Sets all of the pieces, or after an error none."""

    def args(positions: NDArray[Any] | None, values: Any, first: int, outbox: Outbox) -> dict[str, Any]:
        encoder = Encoder(outbox)
        where = None if positions is None else encoder.put(positions, np.dtype(np.int64))
        return {"Values": encoder.column(values, tensor, first), "Positions": where}

    try:
        writer.call("writer.begin_column", {"View": view.id, "Tensor": name})
        given = 0
        for positions, values in pieces:
            writer.call("writer.put", functools.partial(args, positions, values, given))
            given += len(values)
    except Exception:  # any other ends the whole transaction
        with contextlib.suppress(EngineError):
            writer.call("writer.end_column", {"Keep": False})
        raise
    r = writer.call("writer.end_column", {"Keep": True}).result
    return SetResult(r["Set"], r["Gone"], tuple(r["NewClasses"] or ()))
