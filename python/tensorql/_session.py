"""The engine's process, of which each Python process has its own."""

from __future__ import annotations

import atexit
import contextlib
import itertools
import os
import shutil
import socket
import struct
import subprocess
import sysconfig
import threading
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ._errors import EngineError
from ._line import Line, Outbox, Reply, send

PROTOCOL = 2  # must equal `protocol` in internal/bridge

_IDLE_LINES = 8
_IDLE_BYTES = 64 << 20

# A call's arguments, or a function that returns them once it has put their bulk data in the outbox.
Args = dict[str, Any] | Callable[[Outbox], dict[str, Any]] | None


def find_binary() -> str:
    """The tql command: TQL_BINARY, else the one installed with this package, else the one on the path."""
    site = Path(__file__).resolve().parent.parent
    # Where commands are after pip's --target, in a checkout, under a prefix or --user, and after an editable install.
    folders = [site / "bin", site.parent / "bin", site.parent.parent.parent / "bin", sysconfig.get_path("scripts")]
    found = os.environ.get("TQL_BINARY") or shutil.which("tql", path=os.pathsep.join(map(str, folders))) or shutil.which("tql")
    if not found:
        raise EngineError("the tql command is neither beside this package nor on the path; install the wheel, or set TQL_BINARY")
    return found


class Handle:
    """An object in the engine, which is freed when this one is."""

    def __init__(self, session: Session, number: int) -> None:
        self.session = session
        self.id = number
        self.free = weakref.finalize(self, session.free, number)
        self.free.atexit = False

    def call(self, op: str, args: Args = None, fds: Sequence[int] = ()) -> Reply:
        return self.session.call(op, args, subject=self, fds=fds)

    def make(self, op: str, args: Args = None, fds: Sequence[int] = ()) -> tuple[Handle, Reply]:
        return self.session.make(op, args, subject=self, fds=fds)


class Session:
    """Safe for use by several threads, and by finalisers: calls take no locks."""

    def __init__(self) -> None:
        if os.name != "posix":
            raise EngineError("the Python package needs Linux or macOS; on Windows, use WSL")
        binary = find_binary()
        self.inherited = False  # through a fork, so the engine is another process's
        self.opening = threading.Lock()  # held while a dataset is opened again
        self._numbers = itertools.count(1)
        self._idle: list[Line] = []
        self._lines: weakref.WeakSet[Line] = weakref.WeakSet()
        self._followed: dict[str, Any] = {}
        self._control, theirs = socket_pair()
        with theirs:
            try:
                # In a session of its own it gets no signal from the terminal.
                self.process = subprocess.Popen(
                    [binary, "bridge"], stdin=theirs.fileno(), stdout=subprocess.DEVNULL, start_new_session=True
                )
            except OSError as e:
                self._control.close()
                raise EngineError(f"cannot start {binary}: {e.strerror}") from None
        try:
            self._greet(binary)
        except BaseException:
            self.close()
            raise

    def _greet(self, binary: str) -> None:
        advice = "use the command that came with this Python package (is TQL_BINARY set?)"
        try:
            protocol = self.call("hello").result
        except EngineError:
            raise EngineError(f"{binary} ended without answering; {advice}") from None
        if protocol != PROTOCOL:
            raise EngineError(f"{binary} speaks protocol {protocol} and this package {PROTOCOL}; {advice}")

    @property
    def alive(self) -> bool:
        return not self.inherited and self.process.returncode is None

    def line(self) -> Line:
        """A new line, for the caller alone."""
        self._check()
        ours, theirs = socket_pair()
        line = Line(ours, self._lost)
        self._lines.add(line)
        with theirs:
            try:
                send(self._control, bytes(8), [theirs.fileno()])
            except OSError:
                raise self._lost() from None
        return line

    def call(self, op: str, args: Args = None, *, subject: Handle | None = None, fds: Sequence[int] = (), made: int = 0) -> Reply:
        self._check()
        try:
            line = self._idle.pop()
        except IndexError:
            line = self.line()
        try:
            line.outbox.used = 0
            line.send(op, args(line.outbox) if callable(args) else args or {}, subject.id if subject else 0, made, fds)
            return line.receive()
        finally:
            if line.busy or line.closed or line.shared_bytes > _IDLE_BYTES or len(self._idle) >= _IDLE_LINES:
                line.cancel()
            else:
                self._idle.append(line)

    def make(self, op: str, args: Args = None, *, subject: Handle | None = None, fds: Sequence[int] = ()) -> tuple[Handle, Reply]:
        """Calls an operation that keeps an object."""
        handle = Handle(self, next(self._numbers))
        try:
            return handle, self.call(op, args, subject=subject, fds=fds, made=handle.id)
        except BaseException:
            handle.free()
            raise

    def follow(self) -> None:
        """Gives the engine this process's working directory and environment, for the paths and credentials of the next call."""
        try:
            folder = os.getcwd()
        except FileNotFoundError:
            folder = ""
        state = {"Dir": folder if _is_text(folder) else "", "Env": {k: v for k, v in os.environ.items() if _is_text(k + v)}}
        if state != self._followed:
            self.call("follow", state)
            self._followed = state

    def free(self, number: int) -> None:
        with contextlib.suppress(OSError):  # the engine has gone, and the object with it
            send(self._control, struct.pack("<Q", number))

    def _check(self) -> None:
        if self.inherited:
            raise EngineError("this object belongs to the process that made it, and does not survive a fork")
        if self.process.returncode is not None:
            raise self._lost()

    def _lost(self) -> EngineError:
        try:
            status = self.process.wait(1)
        except subprocess.TimeoutExpired:
            return EngineError("the engine has dropped a connection; it may have too many open files")
        how = f"was killed by signal {-status}" if status < 0 else f"has ended with status {status}"
        cause = ", perhaps for lack of memory" if status == -9 else ""
        return EngineError(f"the engine's process {how}{cause}; what was not committed is lost")

    def close(self) -> None:
        self._control.close()
        if not self.inherited:
            try:
                self.process.wait(3)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()

    def disown(self) -> None:
        """Closes a forked process's copies of the sockets, which would hide from the engine that the parent has closed them."""
        self.inherited = True
        self.process.returncode = 0  # not ours to wait for
        self._control.close()
        for line in list(self._lines):
            line.close()


def socket_pair() -> tuple[socket.socket, socket.socket]:
    ours, theirs = socket.socketpair()
    ours.settimeout(None)  # whatever socket.setdefaulttimeout says
    return ours, theirs


def _is_text(text: str) -> bool:
    return text.isascii() or not any("\ud800" <= c <= "\udfff" for c in text)


_current: Session | None = None
_starting = threading.Lock()


def session() -> Session:
    """This process's session. It is started on first use, and again if its engine has died."""
    global _current
    with _starting:
        if _current is None or not _current.alive:
            _current = Session()
        return _current


def _after_fork() -> None:
    global _current, _starting
    if _current is not None:
        _current.disown()
    _current, _starting = None, threading.Lock()


@atexit.register
def _at_exit() -> None:
    if _current is not None:
        _current.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
