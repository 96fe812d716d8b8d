"""The keywords of the importers. They are the flags of `tql import`, which the engine's messages name."""

from __future__ import annotations

import datetime
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from ._options import Location, StorageOptions, absolute, check_keywords, nanoseconds, options_to_wire
from ._transfer import Progress


class ColumnOptions(TypedDict, total=False):
    label: str | Sequence[str]  # columns of text or integers to make class labels of
    image: str | Sequence[str]  # columns of paths, URLs or files' bytes to make images of
    image_root: Location | None
    resize: int | None
    resize_mode: Literal["shorter", "longer", "crop", "pad"] | None
    quality: int | None
    max_pixels: int | None
    max_size: int | None  # of a download, in bytes
    timeout: float | datetime.timedelta | None  # a number is seconds
    attempts: int | None
    connections: int | None
    per_host: int | None
    allow_private: bool
    ignore_robots: bool


class _TextOptions(TypedDict, total=False):
    delimiter: str | None
    encoding: str | None
    decimal: Literal["point", "comma"] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    skip_rows: int | None
    header: bool | None  # False is --no-header
    no_quotes: bool
    pad_rows: bool
    keep_spaces: bool
    null: str | Sequence[str]
    type: Mapping[str, str]


class SourceOptions(StorageOptions, ColumnOptions, total=False):
    """What every importer takes."""

    append: bool
    at: str | None  # the branch to append to
    message: str
    class_names: Sequence[str]
    link: bool
    upright: bool
    on_error: Literal["fail", "skip"]
    report: Location | None  # a file in which to list what is skipped
    progress: Progress


class FileOptions(SourceOptions, _TextOptions, total=False):
    format: str | None
    commit_every: int | datetime.timedelta | None  # a number is rows
    resume: bool
    max_expansion: int | None


_LISTS = {"label": "Labels", "image": "Images", "null": "Nulls"}
_RENAMED = {"max_size": "MaxBytes", "report": "ReportFile"}


def import_to_wire(given: Mapping[str, Any], known: Any) -> dict[str, Any]:
    """Gives the fields of Go's ImportOptions."""
    check_keywords(given, known)
    wire: dict[str, Any] = {"Open": {}, "Text": {}, "Columns": {}}
    for name, value in given.items():
        if name in StorageOptions.__annotations__:
            wire["Open"] |= options_to_wire({name: value}, StorageOptions)
        elif value is not None and name != "progress":
            group = "Text" if name in _TextOptions.__annotations__ else "Columns" if name in ColumnOptions.__annotations__ else None
            field, value = _field(name, value)
            (wire["Open"] if name == "at" else wire[group] if group else wire)[field] = value
    return wire


def _field(name: str, value: Any) -> tuple[str, Any]:
    if name in _LISTS:
        return _LISTS[name], [value] if isinstance(value, str) else list(value)
    if name == "type":
        return "Types", dict(value)
    if name == "header":
        return "Header" if value else "NoHeader", True
    if name == "on_error":
        if value not in ("fail", "skip"):
            raise ValueError(f"on_error is 'fail' or 'skip', not {value!r}")
        return "SkipErrors", value == "skip"
    if name == "commit_every":
        return ("CommitInterval", nanoseconds(value)) if isinstance(value, datetime.timedelta) else ("CommitRows", value)
    if name == "timeout":
        value = nanoseconds(value if isinstance(value, datetime.timedelta) else datetime.timedelta(seconds=value))
    elif name in ("report", "image_root"):
        value = absolute(value)
    return _RENAMED.get(name, name.title().replace("_", "")), value
