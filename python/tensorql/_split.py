"""Pieces of a query's result that other processes can read. split.go in the Go package has the rules."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from . import _decode
from ._dataset import Dataset
from ._encode import Encoder
from ._line import Outbox, Reply
from ._options import ReadOptions, options_to_wire, query_to_wire
from ._schema import Tensor, schema_from_wire
from ._session import session
from ._view import View


@dataclass(frozen=True)
class Part:
    """It can be pickled, and brings along where its dataset is and the storage options."""

    rows: int  # at most
    exact: bool  # it has just that many
    size: int  # roughly, in stored bytes
    dataset: Dataset | None = field(repr=False)
    storage: dict[str, Any] = field(repr=False)
    options: dict[str, Any] = field(repr=False)
    plan: bytes = field(repr=False)
    share: bytes = field(repr=False)

    def view(self, threads: int | None = None) -> View:
        """Opens the part in this process. A row-wise filter runs now, on the given number of threads unless the query had its own."""

        def args(outbox: Outbox) -> dict[str, Any]:
            encoder = Encoder(outbox)
            plan, share = (encoder.put(np.frombuffer(data, np.uint8)) for data in (self.plan, self.share))
            return {"Plan": plan, "Share": share, "Options": {"Threads": threads, **self.options}, "Open": self.storage}

        session().follow()
        home = None if self.dataset is None else self.dataset._handle
        return View(session().make("dataset.part" if home else "part", args, subject=home), self.dataset, self.storage)


class Split(NamedTuple):
    schema: dict[str, Tensor]
    parts: list[Part]


def split(
    source: Dataset | View,
    query: str | None,
    params: Sequence[Any],
    options: ReadOptions,
    *,
    part_bytes: int | None = None,
    min_parts: int | None = None,
) -> Split:
    """One or more parts, whose views, end to end, are the query's result. With no query they are all of the source."""
    sizing = {"PartBytes": part_bytes, "MinParts": min_parts}
    text = "SELECT *" if query is None else query
    session().follow()
    if isinstance(source, Dataset):
        reply = source._handle.call("dataset.split", lambda outbox: {**query_to_wire(outbox, text, params, options), "Split": sizing})
        return _parts(reply, source, source._storage, options)
    if query is not None or params:
        source = source.query(text, *params, **options, read_only=True)
    return _parts(source._handle.call("view.split", sizing), source._dataset, source._storage, options)


def _parts(reply: Reply, dataset: Dataset | None, storage: dict[str, Any], options: ReadOptions) -> Split:
    def data(span: list[int]) -> bytes:
        return _decode.part(reply.data, span).tobytes()

    dataset = copy.copy(dataset)  # which stays open if the caller's is closed
    plan, limits = data(reply.result["Plan"]), options_to_wire(options, ReadOptions)
    parts = [Part(p["Rows"], p["Exact"], p["Bytes"], dataset, storage, limits, plan, data(p["Share"])) for p in reply.result["Parts"]]
    return Split(schema_from_wire(reply.result["Schema"]), parts)
