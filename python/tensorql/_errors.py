"""The exceptions. Each carries the engine's own message."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Conflict:
    """Changes that cannot both stand. `tensor` is empty if they are about whole rows; `row_ids` has the first few."""

    tensor: str
    reason: str
    rows: int
    row_ids: tuple[str, ...]


class Error(Exception):
    """The base of all that TensorQL raises, and itself an error of no special kind, such as a refused value."""


class BadQueryError(Error):
    """A query that cannot run as written."""


class NotFoundError(Error):
    """A missing dataset, column, ref or saved view, or a version that has expired."""


class ConflictError(Error):
    """A write that what is already stored rules out."""

    conflicts: tuple[Conflict, ...] = ()


class CorruptError(Error):
    """A damaged object or image."""


class LimitError(Error):
    """Input past a documented limit, or a query past its memory budget."""


class ClosedError(Error):
    """The use of a closed dataset, or of a writer that has ended."""


class EngineError(Error):
    """The engine's process cannot be started, or has died."""


class TensorQLWarning(UserWarning):
    """Trouble that fails no call, such as a full disk under the cache."""


class _MissingInQueryError(BadQueryError, NotFoundError):
    pass


class _LimitInQueryError(BadQueryError, LimitError):
    pass


class _ArgumentError(Error, TypeError):
    pass


class _UsageError(Error, ValueError):
    pass


_KINDS: dict[tuple[str, ...], type[Error]] = {
    ("bad_query",): BadQueryError,
    ("not_found",): NotFoundError,
    ("conflict",): ConflictError,
    ("corrupt",): CorruptError,
    ("limit",): LimitError,
    ("closed",): ClosedError,
    ("argument",): _ArgumentError,
    ("usage",): _UsageError,
    ("not_found", "bad_query"): _MissingInQueryError,
    ("limit", "bad_query"): _LimitInQueryError,
}


# So that a traceback names them as a program catches them.
for _public in (Error, BadQueryError, NotFoundError, ConflictError, CorruptError, LimitError, ClosedError, EngineError, TensorQLWarning):
    _public.__module__ = "tensorql"


def conflicts_of(listed: list[dict[str, Any]] | None) -> tuple[Conflict, ...]:
    return tuple(Conflict(c["Tensor"], c["Reason"], c["Rows"], tuple(c["RowIDs"] or ())) for c in listed or ())


def error_of(failure: dict[str, Any]) -> Error:
    kinds = tuple(failure.get("kinds", ()))
    error = _KINDS.get(kinds, _KINDS.get(kinds[:1], Error))(failure["message"])
    if isinstance(error, ConflictError):
        error.conflicts = conflicts_of(failure.get("conflicts"))
    return error
