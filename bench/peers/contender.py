"""What the Python contenders share: the worker loop, the clock, and a stored copy of a source."""

import shutil
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from harness.protocol import Message, answer_requests
from reference import sources


@dataclass(frozen=True)
class Phrasing:
    """One way to do a workload. Of a peer's phrasings, the fastest that answers rightly is the one measured."""

    run: Callable[[], object]
    answer: Callable[[], ArrayLike]  # the same work, giving the numbers that the judge expects
    tidy: Callable[[], None] = lambda: None  # follows each of those, off the clock
    prepare: Callable[[], None] = lambda: None  # comes before each timed run, off the clock


Phrasings = dict[str, Phrasing]


def query(run: Callable[[], Any], numbers: Callable[[Any], ArrayLike] = np.asarray) -> Phrasing:
    """A phrasing whose result is turned into numbers only for the judge."""
    return Phrasing(run, lambda: numbers(run()))


def process(*command: str) -> Phrasing:
    """A phrasing that is a whole process, from its start to its exit, and prints a number last."""
    return query(lambda: subprocess.check_output(command, stdin=subprocess.DEVNULL), lambda output: [int(output.split()[-1])])


def columns_of(table: pa.Table) -> ArrayLike:
    return [column.to_numpy() for column in table.columns]


def stored(peer: str, version: str, source: str, write: Callable[[str], object]) -> str:
    """Returns the location of a peer's copy of a source, which is written the first time."""
    location = Path(f"{peer}-{version}", source).resolve()
    if not location.exists():
        partial = location.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        location.parent.mkdir(exist_ok=True)
        write(str(partial))
        partial.rename(location)
    return str(location)


def serve(version: str, workloads: Mapping[str, Callable[[], Phrasings]]) -> None:
    phrasings: Phrasings = {}

    def handle(request: Message) -> Message:
        nonlocal phrasings
        if request["op"] == "load":
            phrasings = workloads[request["workload"]]()
            return {"version": version, "phrasings": list(phrasings)}
        phrasing = phrasings[request["phrasing"]]
        try:
            if request["op"] == "answer":
                np.asarray(phrasing.answer(), "<f8").tofile(sources.ANSWER)
                return {}
            phrasing.prepare()
            start = time.perf_counter()
            _result = phrasing.run()  # held, so that it is freed off the clock
            return {"seconds": time.perf_counter() - start}
        finally:
            phrasing.tidy()

    answer_requests(handle)
