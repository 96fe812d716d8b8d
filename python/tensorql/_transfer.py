"""An import or an export: a long call that shows its progress, and may be fed rows. internal/bridge/transfer.go is the other end."""

from __future__ import annotations

import contextlib
import datetime
import socket
import struct
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ._errors import TensorQLWarning
from ._line import send
from ._session import Handle, session, socket_pair

# A function of the rows so far and the share that is done, if known; or whether to draw a line, which None does for a person.
Progress = Callable[[int, float | None], object] | bool | None

_TICK_SECONDS = 0.2
_GAUGE = struct.Struct("<qd")
_PART = struct.Struct("<2q")


def run(
    op: str,
    args: dict[str, Any],
    progress: Progress,
    verb: str,
    *,
    subject: Handle | None = None,
    parts: Iterable[tuple[Any, int]] | None = None,
    measured: bool = True,
) -> Any:
    """Makes the call, and sends it the parts, each an IPC stream and its number of rows. Any exception cancels it."""
    engine = subject.session if subject else session()
    engine.follow()
    with _watcher(progress, verb) as watch, contextlib.ExitStack() as stack:
        ours, theirs = map(stack.enter_context, socket_pair())
        line = engine.line()
        stack.callback(line.cancel)
        at, gauge = line.outbox.reserve(_GAUGE.size)
        due = time.monotonic() + _TICK_SECONDS

        def tick() -> None:
            nonlocal due
            if time.monotonic() >= due:
                rows, fraction = _GAUGE.unpack(gauge.tobytes())
                watch(rows, fraction if measured else None)
                due = time.monotonic() + _TICK_SECONDS / 2

        line.send(op, {**args, "Gauge": (at, _GAUGE.size)}, subject.id if subject else 0, fds=[theirs.fileno()])
        theirs.close()
        if parts is not None:
            _feed(ours, parts, tick)
        ours.settimeout(_TICK_SECONDS)
        while not _has_closed(ours):
            tick()
        result = line.receive().result
        if callable(progress):
            progress(result["Rows"] + result.get("EarlierRows", 0), 1.0)
        return result


def _feed(connection: socket.socket, parts: Iterable[tuple[Any, int]], tick: Callable[[], None]) -> None:
    def sent(*pieces: Any) -> bool:
        try:
            for piece in pieces:
                send(connection, piece)
        except OSError:  # the engine has stopped, and its reply says why
            return False
        return True

    for data, rows in parts:
        if not sent(_PART.pack(len(data), rows), data):
            return
        tick()
    sent(_PART.pack(0, 0))


def _has_closed(connection: socket.socket) -> bool:
    try:
        return not connection.recv(1)
    except TimeoutError:
        return False
    except ConnectionError:
        return True


@contextlib.contextmanager
def _watcher(progress: Progress, verb: str) -> Iterator[Callable[[int, float | None], object]]:
    if callable(progress):
        yield progress
        return
    if progress is None:
        progress = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    if not isinstance(progress, bool):
        raise TypeError(f"progress is True, False or a function of the rows and the fraction done, not {progress!r}")
    display = _Display(verb)
    try:
        yield display.draw if progress else lambda *_: None
    finally:
        display.erase()


class _Display:
    """One line on standard error. Its estimate counts from the start of a pass, since a resumed import starts part of the way in."""

    def __init__(self, verb: str) -> None:
        self._verb = verb
        self._width = 0
        self._start = (0.0, 0.0)  # a time and a fraction
        self._last = 0.0

    def draw(self, rows: int, fraction: float | None) -> None:
        text = f"{self._verb}: {rows:,} rows" if rows else f"{self._verb}: scanning"
        if fraction:
            now = time.monotonic()
            if not 0 < self._last <= fraction:
                self._start = (now, fraction)
            self._last = fraction
            text += f", {int(100 * fraction)}%"
            if (gained := fraction - self._start[1]) > 0:
                text += f", {datetime.timedelta(seconds=round((now - self._start[0]) * (1 - fraction) / gained))} left"
        self._width = max(self._width, len(text))
        print("\r" + text.ljust(self._width), end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        if self._width:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)


def warn(messages: Iterable[str], stacklevel: int) -> tuple[str, ...]:
    """Raises a report's warnings, and returns them."""
    told = tuple(messages)
    for message in told:
        warnings.warn(message, TensorQLWarning, stacklevel=stacklevel)
    return told
