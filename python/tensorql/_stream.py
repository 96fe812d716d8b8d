"""The socket on which the batches of one pass arrive. internal/bridge/loadwire.go has the format."""

from __future__ import annotations

import contextlib
import json
import socket
import struct
from collections.abc import Callable
from typing import Any

from ._batch import Batch
from ._errors import error_of
from ._leases import Leases
from ._line import send
from ._session import socket_pair
from ._unpack import Unpacker

_LENGTH = struct.Struct("<q")
_LEAD = struct.Struct("<2q")


class Stream:
    """The rest of an epoch, from a state on. After any exception it can only be closed."""

    def __init__(self, leases: Leases, state: dict[str, Any], unpacker: Callable[[list[dict[str, Any]]], Unpacker]) -> None:
        self.session = leases.loader.session
        self._leases, self._new_unpacker = leases, unpacker
        self._taken = 0
        self._socket, theirs = socket_pair()
        try:
            with theirs:
                leases.loader.call("load.pass", {"State": state, "Ended": leases.ended()}, [theirs.fileno()])
        except BaseException:
            self.close()
            raise

    def next(self) -> tuple[Batch, int] | None:
        """Returns a batch and the rows that all ranks have consumed with it, or None at the end."""
        try:
            while (length := _LENGTH.unpack(self._read(8))[0]) < 0:
                event = json.loads(self._read(-length))
                if "error" in event:
                    raise error_of(event["error"])
                if "layout" not in event:
                    return None
                self._unpack = self._new_unpacker(event["layout"]).unpack
            notes = self._read(length)
            self._taken += 1  # from here on its blocks are ours to give back
            wants_reply, consumed = _LEAD.unpack_from(notes)
            if wants_reply:
                self._reply(leaving=False)
        except ConnectionError:
            raise self.session._lost() from None
        return self._unpack(notes), consumed

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        count = got = self._socket.recv_into(data)
        while count < size:
            if got == 0:
                raise ConnectionResetError
            got = self._socket.recv_into(memoryview(data)[count:])
            count += got
        return data

    def _reply(self, leaving: bool) -> None:
        ended = self._leases.ended()
        try:
            send(self._socket, struct.pack(f"<{3 + len(ended)}q", self._taken, leaving, len(ended), *ended))
        except BaseException:
            self._socket.close()  # half a reply may have gone, and another would be misread
            raise

    def close(self) -> None:
        """Stops the pass, and gives back the batches that were sent but not taken."""
        with self._socket, contextlib.suppress(OSError):
            if self.session.alive and self._socket.fileno() >= 0:  # a forked child must not speak for its parent
                self._reply(leaving=True)
                self._socket.shutdown(socket.SHUT_RDWR)
