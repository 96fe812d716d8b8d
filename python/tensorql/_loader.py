"""Streaming a view into training."""

from __future__ import annotations

import functools
import json
import time
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _fill, _loadoptions, _ranks, _torch
from ._batch import Batch
from ._errors import ConflictError, Error, TensorQLWarning
from ._leases import Leases
from ._options import whole
from ._results import LoaderStats
from ._stream import Stream
from ._unpack import Style, Unpacker

if TYPE_CHECKING:
    from ._view import View

_CALLER = 3  # the stack level of whoever called View.loader, seen from Loader.__init__


@dataclass
class _Handed:
    """What has reached the trainer. The engine counts what it has sent, which is more."""

    rows: int = 0
    batches: int = 0
    substituted: int = 0
    training_seconds: float = 0
    stalled_seconds: float = 0


@dataclass
class _Cursor:
    epoch: int
    rows: int = 0  # consumed by all ranks together
    begun: bool = False  # a batch has been asked for, so the next pass is of the next epoch


class Loader:
    """What `View.loader` returns: one rank's batches. Each pass over it is the next epoch. docs/training.md explains the options."""

    def __init__(
        self,
        view: View,
        batch_size: int = 64,
        *,
        shuffle: bool = False,
        seed: int = 0,
        transform: str | Mapping[str, str] | None = None,
        dtype: Any = None,
        output: Literal["numpy", "torch"] = "numpy",
        pin_memory: bool = False,
        pad: bool = False,
        drop_last: bool = False,
        on_null: Literal["fail", "mask"] = "fail",
        on_damage: Literal["fail", "substitute"] = "fail",
        rank: int | None = None,
        world_size: int | None = None,
        window: int | Literal["all"] | None = None,
        lanes: int | None = None,
        read_ahead: int | None = None,
        workers: int | None = None,
    ) -> None:
        _loadoptions.one_of("output", output, "numpy", "torch")
        _loadoptions.one_of("on_null", on_null, "fail", "mask")
        _loadoptions.one_of("on_damage", on_damage, "fail", "substitute")
        if pin_memory and output != "torch":
            raise ValueError('pin_memory needs output="torch"')
        place = _ranks.find_place(rank, world_size)
        self._view = view
        self._options: dict[str, Any] = _loadoptions.transform_options(transform) | {
            "BatchSize": whole("batch_size", batch_size, 1),
            "Shuffle": _loadoptions.flag("shuffle", shuffle),
            "Seed": whole("seed", seed, 0, bits=64),
            "DType": _loadoptions.dtype_name(dtype),
            "Pad": _loadoptions.flag("pad", pad),
            "DropLast": _loadoptions.flag("drop_last", drop_last),
            "OnDamage": on_damage,
            "Rank": whole("rank", place.rank, 0),
            "WorldSize": whole("world_size", place.world_size, 1),
            "Window": -1 if window == "all" else _loadoptions.optional("window", window),
            "Lanes": _loadoptions.optional("lanes", lanes),
            "ReadAhead": _loadoptions.optional("read_ahead", read_ahead),
            "Workers": _loadoptions.optional("workers", workers),
        }
        self._style = Style(output == "torch", output == "torch" and _torch.check(pin_memory, _CALLER), on_null == "mask")
        self._whole_in_workers = not _torch.dataloader_workers()  # one that a worker makes may be that worker's share
        self._cursor, self._handed = _Cursor(0), _Handed()
        self._leases: Leases | None = None
        opened = self._open()[1]
        self._length: int = opened["batches"]
        self._state: dict[str, Any] = opened["state"]
        self._warned: set[str] = set()
        self._warn(opened["warnings"], _CALLER)
        if place.in_group and self.world_size > 1:
            self._compare_with_other_ranks(opened["fingerprint"])

    @property
    def view(self) -> View:
        return self._view

    @property
    def batch_size(self) -> int:
        return int(self._options["BatchSize"])

    @property
    def rank(self) -> int:
        return int(self._options["Rank"])

    @property
    def world_size(self) -> int:
        return int(self._options["WorldSize"])

    def _open(self) -> tuple[Leases, dict[str, Any]]:
        handle, reply = self.view._handle.make("load.open", self._options)
        self._leases = Leases(handle)
        return self._leases, reply.result

    def _engine(self) -> Leases:
        """This process's loader in the engine, which is opened again after a fork or unpickling."""
        leases = self._leases
        return leases if leases is not None and leases.loader.session.alive else self._open()[0]

    def _warn(self, messages: list[str] | None, stacklevel: int) -> None:
        for message in messages or ():
            if message not in self._warned:
                self._warned.add(message)
                warnings.warn(message, TensorQLWarning, stacklevel=stacklevel + 1)

    def _compare_with_other_ranks(self, fingerprint: str) -> None:
        first = json.loads(_ranks.first_claim(json.dumps({"rank": self.rank, "fingerprint": fingerprint, "state": self._state})))
        if first["fingerprint"] == fingerprint:
            return
        try:
            self._engine().loader.call("load.resume", {"State": first["state"]})
            reason = "their batch_size or drop_last differ"
        except ConflictError as error:
            reason = f"taking rank {first['rank']}'s state, {error}"
        raise ConflictError(
            f"ranks {first['rank']} and {self.rank} have different loaders, so they would not share out one epoch: {reason}. "
            "Give rank and world_size to a loader that not every rank makes"
        )

    def __len__(self) -> int:
        """The batches in a whole epoch, which is the same on every rank."""
        return self._length

    def __iter__(self) -> Iterator[Batch]:
        if self._whole_in_workers and _torch.dataloader_workers() > 1:
            advice = "iterate over the loader itself, or give the DataLoader view.dataset()"
            self._warn([f"each of this DataLoader's workers will yield every batch; {advice}"], 2)
        return Epoch(self, self._upcoming())

    def _upcoming(self) -> _Cursor:
        if self._cursor.begun:
            self._cursor = _Cursor(self._cursor.epoch + 1)
        return self._cursor

    @property
    def epoch(self) -> int:
        """The number of the epoch that was begun and has not ended, or else of the next."""
        return self._cursor.epoch

    def set_epoch(self, epoch: int) -> None:
        """Chooses the epoch of the next pass. If a state of that epoch was just loaded, the pass still resumes it."""
        epoch = whole("epoch", epoch, 0)
        if self._cursor.begun or epoch != self._cursor.epoch:
            self._cursor = _Cursor(epoch)

    def state_dict(self) -> dict[str, Any]:
        """Plain data that says how far the trainer has got. It is the same on all ranks that have taken as many batches."""
        state: dict[str, Any] = json.loads(json.dumps(self._state_at(self._cursor)))
        return state

    def _state_at(self, cursor: _Cursor) -> dict[str, Any]:
        return self._state | {"epoch": cursor.epoch, "rows": cursor.rows}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next pass continue from a state, under any world size and batch size."""
        if not isinstance(state, Mapping) or not {"view", "epoch", "rows"} <= state.keys():
            raise ValueError("this is not a loader's state, as state_dict returns it")
        cursor = _Cursor(whole("a state's epoch", state["epoch"], 0), whole("a state's rows", state["rows"], 0))
        self._warn(self._engine().loader.call("load.resume", {"State": dict(state)}).result, 2)
        self._cursor = cursor

    def stats(self) -> LoaderStats:
        """The totals so far, and whether storage, decoding or the trainer sets the pace."""
        handed = self._handed
        seen = {"Batches": handed.batches, "Training": round(handed.training_seconds * 1e9), "Stalled": round(handed.stalled_seconds * 1e9)}
        engine = self._engine().loader.call("load.stats", seen).result
        return LoaderStats(**vars(handed), **engine | {"bottleneck": engine["bottleneck"] or None})

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_leases": None, "_handed": _Handed(), "_cursor": _Cursor(**vars(self._cursor))}

    def __repr__(self) -> str:
        return f"<tensorql.Loader: {len(self)} batches of {self.batch_size}, rank {self.rank} of {self.world_size}, epoch {self.epoch}>"


class Epoch:
    """One pass. It goes on from the same batch after an interruption, and in a forked process."""

    _stream: Stream | None = None

    def __init__(self, loader: Loader, cursor: _Cursor) -> None:
        self._loader, self._cursor = loader, cursor
        self._begun = self._busy = self._ended = False
        self._left = 0.0  # when the trainer got the last batch
        self._connect()

    def _connect(self) -> Stream:
        self._disconnect()
        loader = self._loader
        leases = loader._engine()
        unpacker = functools.partial(Unpacker, style=loader._style, leases=leases, identify=functools.partial(_row_ids, loader.view))
        self._stream = Stream(leases, loader._state_at(self._cursor), unpacker)
        return self._stream

    def _disconnect(self) -> None:
        stream, self._stream = self._stream, None
        if stream is not None:
            stream.close()

    __del__ = _disconnect

    def __iter__(self) -> Epoch:
        return self

    def __next__(self) -> Batch:
        if self._ended:
            raise StopIteration
        if self._busy:  # not a lock, whose release a Ctrl-C could interrupt with a batch in hand
            raise Error("another thread is waiting for a batch of this pass; take batches on one thread, or under a lock")
        try:
            self._busy = True
            asked, stream = time.perf_counter(), self._stream
            if not self._begun:
                stream = self._begin()
            if stream is None or stream.session.inherited:
                stream = self._connect()
            if (got := stream.next()) is not None:
                self._count(got[0], asked)
                batch, self._cursor.rows = got  # last, so that a Ctrl-C before it skips no batch
                return batch
        except BaseException:
            self._left = 0
            self._disconnect()
            raise
        finally:
            self._busy = False
        if self._loader._cursor is self._cursor:
            self._loader._cursor = _Cursor(self._cursor.epoch + 1)
        self._ended = True
        self._disconnect()
        raise StopIteration

    def _begin(self) -> Stream | None:
        """Claims the epoch. iter() does not, as frameworks call it only to see that they can, which would use up a loaded state."""
        if self._cursor.begun:  # by another pass, since this one was made
            self._disconnect()
            self._cursor = self._loader._upcoming()
        self._cursor.begun = self._begun = True
        return self._stream

    def _count(self, batch: Batch, asked: float) -> None:
        loader, substituted = self._loader, int(np.count_nonzero(batch.substituted))
        if substituted or loader._options["Shuffle"] or loader._options["WorldSize"] > 1:
            _fill.disorder.batches += 1
        handed = loader._handed
        handed.batches += 1
        handed.rows += len(batch.positions) - batch.padding
        handed.substituted += substituted
        handed.training_seconds += asked - (self._left or asked)
        self._left = time.perf_counter()
        handed.stalled_seconds += self._left - asked


def _row_ids(view: View, indices: NDArray[np.int64]) -> list[str | None]:
    return [row_id or None for row_id in view._handle.call("load.row_ids", {"Indices": indices.tolist()}).result]
