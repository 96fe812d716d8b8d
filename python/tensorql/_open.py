"""The ways in, for a program that has no dataset open yet."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Unpack

from ._dataset import Dataset
from ._options import AllOptions, Location, StorageOptions, absolute, options_to_wire, part_storage, query_to_wire
from ._results import VerifyResult, verified
from ._schema import TensorLike, schema_to_wire
from ._session import session
from ._view import View


def open(location: Location, *, at: str | None = None, **options: Unpack[StorageOptions]) -> Dataset:
    """Opens the dataset in a folder, at s3://bucket/prefix, or, to read only, at an http(s):// URL.

    `at` is a branch (by default main), a tag or a commit. Only a branch can be written to.
    """
    return Dataset(location, at, options_to_wire(options, StorageOptions))


def create(location: Location, schema: Mapping[str, TensorLike], **options: Unpack[StorageOptions]) -> Dataset:
    """Makes a dataset with no rows, in a folder or under an s3:// prefix that is missing or empty.

    The schema maps names to a `Tensor`, or to what its dtype may be: `{"id": int, "caption": str, "embedding": "float32[768]"}`.
    """
    return Dataset(location, None, options_to_wire(options, StorageOptions), schema_to_wire(schema))


def query(text: str, /, *params: Any, **options: Unpack[AllOptions]) -> View:
    """Runs a statement that names its datasets in FROM, or uses none."""
    given, own = part_storage(options, AllOptions)
    storage = options_to_wire(given, StorageOptions)
    session().follow()
    return View(session().make("query", lambda outbox: {**query_to_wire(outbox, text, params, own), "Open": storage}), None, storage)


def verify(location: Location, **options: Unpack[StorageOptions]) -> VerifyResult:
    """Checks every stored byte of a dataset, also of one that cannot be opened. Damage is in the result, and raises nothing."""
    session().follow()
    return verified(session().call("verify", {"Target": absolute(location), "Options": options_to_wire(options, StorageOptions)}))
