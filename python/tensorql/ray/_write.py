"""The sink."""

from __future__ import annotations

import collections
import dataclasses
import itertools
import pathlib
import tempfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Unpack

import ray
from ray.data.block import BlockAccessor

from .. import _transfer
from .._errors import ConflictError, Error
from .._importoptions import ColumnOptions, import_to_wire
from .._options import Location, StorageOptions, absolute
from .._results import ImportResult
from .._schema import Tensor, TensorLike, schema_from_wire, schema_to_wire
from .._sources.feed import Feed
from . import _labels, _report, _tables
from ._commit import Target, check_writable, schema_of

_LISTED_SKIPS = 100


class WriteOptions(StorageOptions, ColumnOptions, total=False):
    """Those of the importers that mean the same on every worker."""

    class_names: Sequence[str]
    link: bool
    upright: bool
    on_error: Literal["fail", "skip"]
    report: Location | None


def write(
    rows: Any,
    location: Location,
    schema: Mapping[str, TensorLike] | None = None,
    *,
    append: bool = False,
    at: str | None = None,
    message: str = "",
    ray_options: Mapping[str, Any] | None = None,
    **options: Unpack[WriteOptions],
) -> ImportResult:
    """Writes a ray.data.Dataset to a new dataset, or appends it to a branch, as one commit. If the job fails nothing has changed.

    Without a schema the types are inferred as in an import, whose keywords such as `image` and `label` also work here.
    `ray_options`, such as concurrency or num_cpus, hold for the tasks that write.
    """
    if not isinstance(rows, ray.data.Dataset):
        raise TypeError(f"write takes a ray.data.Dataset, not {type(rows).__name__}")
    sink = TensorQLDatasink(location, schema, append, at, message, options)
    sink.guard_labels(rows)
    remote = dict(ray_options or {})
    rows.write_datasink(sink, concurrency=remote.pop("concurrency", None), ray_remote_args=remote)
    assert sink.result is not None
    _transfer.warn(sink.result.warnings, 3)
    return sink.result


@dataclasses.dataclass
class _Share:
    """What one task did."""

    task: int
    given: int  # rows, the skipped included
    staged: str
    imported: dict[str, Any] = dataclasses.field(default_factory=dict)  # the importer's result
    report: bytes = zlib.compress(b"")


class TensorQLDatasink(ray.data.Datasink):  # type: ignore[misc]
    """Each task stages its rows. Ray hands over one result for each, so whatever other attempts staged is never committed."""

    def __init__(
        self, location: Location, schema: Mapping[str, TensorLike] | None, append: bool, at: str | None, message: str, options: WriteOptions
    ) -> None:
        self._options = import_to_wire({**options, "append": append, "at": at}, _AllOptions)
        self._report: str | None = self._options.pop("ReportFile", None)
        importing = [name for name, value in options.items() if name not in StorageOptions.__annotations__ and value is not None]
        self._schema = None if schema is None else schema_to_wire(schema)
        if schema is not None and importing:
            raise TypeError(f"{importing[0]} is for rows whose types are inferred, so it cannot go with a schema")
        if self._report is not None:
            _report.check(self._report)
        self._target = Target(absolute(location), at, {name: value for name, value in self._options["Open"].items() if name != "At"})
        self._append, self._message = append, message
        self._existing = self._target.find()
        self._check_target()
        self._inferred = bool(importing) or self._existing is None and schema is None
        self._clashing: dict[str, str] = {}
        self.result: ImportResult | None = None

    def _check_target(self) -> None:
        """Fails before the job where the commit would."""
        if self._existing is None:
            self._target.prepare(self._schema or schema_to_wire({"any": int})).close()
        elif not self._append:
            raise ConflictError(f"there is already a dataset at {self._existing.location!r}; pass append=True to add to it")
        else:
            check_writable(self._existing)
            if self._schema is not None:
                _check_same(schema_from_wire(self._schema), self._existing.schema)

    def guard_labels(self, rows: Any) -> None:
        schema = schema_from_wire(self._schema or []) if self._existing is None else self._existing.schema
        self._clashing = _labels.clashes(rows, schema)

    def get_name(self) -> str:
        return "TensorQL"

    def write(self, blocks: Iterable[Any], ctx: Any) -> _Share | None:
        tables = [table for block in blocks if len(table := BlockAccessor.for_block(block).to_arrow())]
        if not tables:
            return None
        for table in tables:
            _labels.refuse_ids(table, self._clashing)
        given = sum(map(len, tables))
        if self._inferred:
            return self._import(ctx.task_idx, given, tables)
        dataset = self._target.prepare(self._schema or []) if self._existing is None else self._existing
        with dataset.writer() as writer:
            schema = writer.schema
            for table in tables:
                writer.append_columns(_tables.for_writer(table, schema))
            return _Share(ctx.task_idx, given, writer._stage())

    def _import(self, task: int, given: int, tables: list[Any]) -> _Share:
        feed = Feed("ray", given, map(_tables.for_importer, tables))
        args = {"Target": self._target.location, "Sources": ["ray"], "Feed": {"Format": "ray", "Rows": given}, "Stage": True}
        with tempfile.TemporaryDirectory() as folder:
            report = pathlib.Path(folder, "report.csv" if _report.is_csv(self._report or "") else "report")
            options = self._options | ({"ReportFile": str(report)} if self._report else {})
            imported = _transfer.run("import", {**args, "Options": options}, False, "importing", parts=feed.parts())
            return _Share(task, given, imported.pop("Staged"), imported, zlib.compress(report.read_bytes() if self._report else b""))

    def on_write_complete(self, write_result: Any) -> None:
        shares = sorted((share for share in write_result.write_returns if share is not None), key=lambda share: share.task)
        placed = list(zip(shares, itertools.accumulate((share.given for share in shares), initial=0), strict=False))
        causes: collections.Counter[str] = collections.Counter()
        skipped: list[tuple[str, str]] = []
        for share, before in placed:
            causes.update(share.imported.get("SkipCauses") or {})
            listed = (share.imported.get("Skipped") or [])[: _LISTED_SKIPS - len(skipped)]
            skipped += [(skip["path"], _report.shifted(skip["reason"], before)) for skip in listed]
        if self._report is not None:
            _report.write(self._report, ((share.report, before) for share, before in placed))

        # A task that was left with no rows had nothing to infer its types from.
        shares = [share for share in shares if share.imported.get("Rows", share.given)]
        rows = sum(share.imported.get("Rows", share.given) for share in shares)
        if skipped and not shares:
            raise Error(f"no row could be imported; the first, {skipped[0][0]!r}: {skipped[0][1]}")
        schema = None
        if self._existing is None:
            if not shares and self._schema is None:
                raise Error("there are no rows to infer the tensors from; give a schema")
            schema = self._schema or schema_of(shares[0].staged)
        message = self._message or f"Write {rows:,} rows with Ray"
        version, total = self._target.commit([share.staged for share in shares], message, schema=schema, append=self._append)
        warnings = tuple(dict.fromkeys(warning for share in shares for warning in share.imported.get("Warnings") or ()))
        self.result = ImportResult("ray", rows, 0, total, 1, version, 0, causes.total(), tuple(skipped), dict(causes), warnings)


class _AllOptions(WriteOptions, total=False):
    append: bool
    at: str | None


def _check_same(ours: dict[str, Tensor], theirs: dict[str, Tensor]) -> None:
    """Rows are fitted to the dataset's own tensors, so a schema that says otherwise would be passed over in silence."""
    for name in {**ours, **theirs}:
        a, b = ours.get(name), theirs.get(name)
        if a is None or b is None or dataclasses.replace(a, classes=b.classes, unit=a.unit or b.unit) != b:
            raise ConflictError(f"cannot append: tensor {name!r} is {a} in the schema, and {b} in the dataset")
        if a.classes != b.classes[: len(a.classes)]:
            raise ConflictError(f"cannot append: the schema numbers the classes of {name!r} otherwise than the dataset; leave them out")
