"""An open dataset."""

from __future__ import annotations

import datetime
from typing import Any, Literal, Unpack

from . import _results
from ._errors import ClosedError, NotFoundError, conflicts_of
from ._line import Reply
from ._options import Location, QueryOptions, absolute, nanoseconds, query_to_wire
from ._results import Commit, CompactResult, CopyResult, Diff, GCResult, MergeResult, SetResult, VerifyResult
from ._schema import Tensor, TensorLike, schema_from_wire
from ._session import Handle, session
from ._view import View
from ._writer import Writer


class Dataset:
    """What `open` and `create` return: a dataset at one version, which on a branch moves on with its own commits and with `refresh`.

    After a fork or in a pickle it stands at the same version, on the same branch. Several threads may use it.
    A ref is a branch, a tag, a commit id or HEAD, perhaps with ~N after it.
    """

    def __init__(self, location: Location, at: str | None, storage: dict[str, Any], schema: list[dict[str, Any]] | None = None) -> None:
        self._location = absolute(location)
        self._storage = storage
        self._closed = False
        self._live: Handle | None = None
        self._version = ""
        self._open(at, schema)

    def _open(self, at: str | None, schema: list[dict[str, Any]] | None = None) -> Handle:
        session().follow()
        args = {"Location": self._location, "Options": {**self._storage, "At": at}, "Schema": schema, "Version": self._version}
        self._live, (state, _, _) = session().make("open", args)
        self._version = state["Version"]
        self._branch: str = state["Branch"]
        self._shown: str = state["Location"]  # without a URL's secrets
        return self._live

    @property
    def _handle(self) -> Handle:
        """The dataset in this process's engine, where it is opened again if need be."""
        if self._closed:
            raise ClosedError("the dataset is closed")
        if self._live is not None and self._live.session.alive:
            return self._live
        with session().opening:  # two handles would close each other's views
            if self._live is not None and self._live.session.alive:
                return self._live
            try:
                return self._open(self._branch or self._version)
            except NotFoundError:  # the version may have outlived its branch
                return self._open(self._version)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_live": None}

    def _state(self) -> Any:
        state = self._handle.call("dataset.state").result
        self._version = state["Version"]
        return state

    def _move(self, op: str, args: dict[str, Any] | None = None) -> Any:
        """Calls an operation that may change the version."""
        result = self._handle.call(op, args).result
        self._state()
        return result

    def _adopt(self, made: tuple[Handle, Reply]) -> View:
        self._version = made[1].result["Version"]
        return View(made, self, self._storage)

    def __len__(self) -> int:
        return int(self._state()["Rows"])

    @property
    def location(self) -> str:
        return self._shown

    @property
    def version(self) -> str:
        """The id of the commit that the dataset stands at."""
        return str(self._state()["Version"])

    @property
    def branch(self) -> str | None:
        """The branch that commits go to, or None at a tag or a commit."""
        return self._branch or None

    @property
    def schema(self) -> dict[str, Tensor]:
        """The tensors as they were declared."""
        return schema_from_wire(self._handle.call("dataset.schema").result)

    @property
    def origin(self) -> dict[str, Any] | None:
        """The "sources" and "queries" that a materialised dataset came from."""
        origin: dict[str, Any] | None = self._handle.call("dataset.origin").result
        return origin

    def query(self, text: str, /, *params: Any, **options: Unpack[QueryOptions]) -> View:
        """Runs a statement, with a parameter for each ?. An edit is one commit, and gives one row: "rows" and "version"."""
        handle = self._handle
        handle.session.follow()
        return self._adopt(handle.make("dataset.query", lambda outbox: query_to_wire(outbox, text, params, options)))

    def view(self, name: str) -> View:
        """A saved view. The query "SHOW VIEWS" lists them, and "DROP VIEW name" removes one."""
        return self._adopt(self._handle.make("dataset.view", {"Name": name}))

    def writer(self, message: str = "", *, buffered: bool = True) -> Writer:
        """Starts a transaction, which a `with` block commits under the message."""
        return Writer(self, message, buffered)

    def set_column(
        self, view: View, name: str, values: Any, *, positions: Any = None, tensor: TensorLike | None = None, message: str = ""
    ) -> SetResult:
        """`Writer.set_column` as one commit."""
        with self.writer(message or f"Set {name}") as writer:
            return writer.set_column(view, name, values, positions=positions, tensor=tensor)

    def refresh(self) -> None:
        """Moves to the branch's newest version, to see what others have committed."""
        self._move("dataset.refresh")

    def log(self, limit: int | None = None) -> list[Commit]:
        """This version and its ancestors, newest first."""
        return [_results.commit_of(c) for c in self._handle.call("dataset.log", {"Limit": limit}).result]

    def resolve(self, ref: str) -> str:
        """The id of the commit that a ref stands for now."""
        return str(self._handle.call("dataset.resolve", {"At": _ref(ref)}).result)

    def diff(self, old: str, new: str = "HEAD") -> Diff:
        """Compares two versions. Rows are matched by identity, so compaction is no change."""
        return _results.diff_of(self._handle.call("dataset.diff", {"From": _ref(old), "To": _ref(new)}))

    def branches(self) -> dict[str, str]:
        """Each branch's commit id."""
        return {n["Name"]: n["Commit"] for n in self._handle.call("dataset.branches").result}

    def tags(self) -> dict[str, str]:
        """Each tag's commit id."""
        return {n["Name"]: n["Commit"] for n in self._handle.call("dataset.tags").result}

    def create_branch(self, name: str, *, at: str = "HEAD") -> None:
        """Starts a branch. To write to it, open the dataset with at=name."""
        self._handle.call("dataset.create_branch", {"Name": name, "At": at})

    def create_tag(self, name: str, *, at: str = "HEAD") -> None:
        """Names a version, and keeps it from `gc`."""
        self._handle.call("dataset.create_tag", {"Name": name, "At": at})

    def delete_branch(self, name: str) -> None:
        self._handle.call("dataset.delete_branch", {"Name": name})

    def delete_tag(self, name: str) -> None:
        self._handle.call("dataset.delete_tag", {"Name": name})

    def merge(self, ref: str, *, prefer: Literal["ours", "theirs"] | None = None, message: str = "") -> MergeResult:
        """Brings in what a ref has changed, as one commit. Unless a side is preferred, conflicts raise ConflictError."""
        r = self._move("dataset.merge", {"Target": _ref(ref), "Options": {"Prefer": prefer, "Message": message}})
        return MergeResult(r["UpToDate"], r["Base"], conflicts_of(r["Settled"]))

    def revert(self, ref: str, *, message: str = "") -> None:
        """Makes a new commit with the contents of a ref. "HEAD~1" undoes the last commit."""
        self._move("dataset.revert", {"Target": _ref(ref), "Options": {"Message": message}})

    def compact(self, *, message: str = "") -> CompactResult:
        """Joins small segments and leaves out deleted rows."""
        r = self._move("dataset.compact", {"Message": message})
        return CompactResult(r["SegmentsBefore"], r["SegmentsAfter"], r["RowsPurged"], r["BytesWritten"])

    def gc(self, *, retention: datetime.timedelta | None = None, dry_run: bool = False) -> GCResult:
        """Removes the data that no branch, tag or saved view has used in the retention period, by default 7 days."""
        if not isinstance(retention, datetime.timedelta | None):
            raise TypeError(f"retention is a datetime.timedelta, not {retention!r}")
        r = self._handle.call("dataset.gc", {"Retention": None if retention is None else nanoseconds(retention), "DryRun": dry_run}).result
        return GCResult(tuple(o["Key"] for o in r["Objects"]), r["Bytes"], tuple(r["Expired"] or ()), r["VersionsKept"])

    def verify(self) -> VerifyResult:
        """Checks every stored byte. `tensorql.verify` also works where opening fails."""
        return _results.verified(self._handle.session.call("verify", {"Target": self._location, "Options": self._storage}))

    def copy(self, location: Location) -> CopyResult:
        """Writes the dataset, with its history, to a folder or an s3:// prefix that is missing or empty."""
        self._handle.session.follow()
        r = self._handle.call("dataset.copy", {"Target": absolute(location)}).result
        return CopyResult(r["Objects"], r["Bytes"])

    def close(self) -> None:
        """Frees the dataset, after which its views cannot be read. Garbage collection does the same."""
        live, self._live, self._closed = self._live, None, True
        if live is not None and live.session.alive:
            live.call("dataset.close")

    def __enter__(self) -> Dataset:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = "closed" if self._closed else f"at {self._branch!r} ({self._version[:8]})" if self._branch else f"at {self._version[:8]}"
        return f"<tensorql.Dataset {self._shown!r} {state}>"

    def _repr_html_(self) -> str:
        return self.query("SELECT *")._repr_html_()


def _ref(ref: object) -> str:
    """The engine would take a missing one for HEAD, so that reverting to it did nothing and said nothing."""
    if not isinstance(ref, str) or not ref:
        raise TypeError(f"a ref is the name of a branch or a tag, or a commit id, not {ref!r}")
    return ref
