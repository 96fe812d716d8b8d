"""What operations report."""

from __future__ import annotations

import datetime
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._decode import part
from ._errors import Conflict
from ._line import Reply

Positions = NDArray[np.int64]


@dataclass(frozen=True)
class Commit:
    id: str
    parents: tuple[str, ...]
    time: datetime.datetime
    message: str
    rows: int
    expired: bool  # gc has removed some of its data


@dataclass(frozen=True, eq=False)
class TensorDiff:
    before: str | None  # its names; None in the version that lacks it
    after: str | None
    changed: Positions  # in the new version
    added_classes: tuple[str, ...]
    removed_classes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Diff:
    old: str  # the commit ids
    new: str
    added: Positions  # in the new version
    removed: Positions  # in the old version
    changed: Positions  # in the new version
    tensors: tuple[TensorDiff, ...]


@dataclass(frozen=True)
class MergeResult:
    up_to_date: bool  # so nothing was committed
    base: str
    settled: tuple[Conflict, ...]  # in favour of the preferred side


@dataclass(frozen=True)
class CompactResult:
    segments_before: int
    segments_after: int
    rows_purged: int
    bytes_written: int


@dataclass(frozen=True)
class GCResult:
    objects: tuple[str, ...]  # removed, or in a dry run to be removed
    bytes: int
    expired: tuple[str, ...]  # the commits that can no longer be read
    versions_kept: int


@dataclass(frozen=True)
class CopyResult:
    objects: int
    bytes: int


@dataclass(frozen=True)
class WarmResult:
    rows: int  # the view's first so many are pinned
    total_rows: int
    bytes: int
    total_bytes: int


@dataclass(frozen=True)
class SetResult:
    set: int
    gone: int  # values dropped because their row has been deleted since the view was made
    new_classes: tuple[str, ...]


@dataclass(frozen=True)
class ImportResult:
    format: str
    rows: int  # committed by this call
    earlier_rows: int  # committed by the runs that it resumed
    total_rows: int  # in the dataset afterwards
    commits: int  # 0 if the import had already finished
    version: str
    ignored: int  # hidden files, files of another format and the like
    skip_count: int  # files and rows left out, in earlier runs too
    skipped: tuple[tuple[str, str], ...]  # the path and the reason of the first 100 that this call left out
    skip_causes: dict[str, int]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class ExportResult:
    format: str
    rows: int
    warnings: tuple[str, ...]  # of text and names that were changed to be safe


@dataclass(frozen=True, eq=False)
class Affected:
    version: str
    names: tuple[str, ...]  # such as "branch main"
    tensor: str | None  # None for all
    rows: Positions
    index: str | None  # its kind, if only an index on the tensor is hit and no row is lost


@dataclass(frozen=True)
class Damage:
    object: str
    cause: str
    affects: tuple[Affected, ...]
    harmless: bool  # nothing is lost without the object


@dataclass(frozen=True)
class VerifyResult:
    objects: int
    versions: int
    bytes: int
    damage: tuple[Damage, ...]  # empty if the dataset is sound


@dataclass(frozen=True)
class LoaderStats:
    """A loader's totals in this process. docs/training.md explains each."""

    bottleneck: Literal["storage", "decoding", "trainer"] | None
    rows: int
    batches: int
    substituted: int
    training_seconds: float
    stalled_seconds: float
    reading_seconds: float
    decoding_seconds: float
    wait_seconds: float
    peak_bytes: int
    peak_shared_bytes: int
    bytes_read: int
    requests: int
    retries: int
    cache_hits: int
    cache_misses: int
    cache_bytes: int
    memory_hits: int


def commit_of(c: dict[str, Any]) -> Commit:
    time = datetime.datetime.fromtimestamp(0, datetime.UTC) + datetime.timedelta(microseconds=c["Time"])
    return Commit(c["ID"], tuple(c["Parents"] or ()), time, c["Message"], c["Rows"], c["Expired"])


def imported(r: dict[str, Any], warnings: tuple[str, ...]) -> ImportResult:
    counts = r["Rows"], r["EarlierRows"], r["TotalRows"], r["Commits"]
    skipped = tuple((skip["path"], skip["reason"]) for skip in r["Skipped"] or ())
    return ImportResult(r["Format"], *counts, r["Version"], r["Ignored"], r["SkipCount"], skipped, r["SkipCauses"] or {}, warnings)


def _positions(reply: Reply, span: list[int] | None) -> Positions:
    return part(reply.data, span or [0, 0], np.int64)


def diff_of(reply: Reply) -> Diff:
    d = reply.result
    tensors = tuple(
        TensorDiff(
            t["Before"] or None,
            t["After"] or None,
            _positions(reply, t["Changed"]),
            tuple(t["AddedClasses"] or ()),
            tuple(t["RemovedClasses"] or ()),
        )
        for t in d["Tensors"] or ()
    )
    added, removed, changed = (_positions(reply, d[key]) for key in ("Added", "Removed", "Changed"))
    return Diff(d["From"], d["To"], added, removed, changed, tensors)


def verified(reply: Reply) -> VerifyResult:
    def affected(a: dict[str, Any]) -> Affected:
        return Affected(a["Version"], tuple(a["Names"] or ()), a["Tensor"] or None, _positions(reply, a["Rows"]), a["Index"] or None)

    r = reply.result
    damage = tuple(Damage(d["Object"], d["Cause"], tuple(map(affected, d["Affects"] or ())), d["Harmless"]) for d in r["Damage"] or ())
    return VerifyResult(r["Objects"], r["Versions"], r["Bytes"], damage)
