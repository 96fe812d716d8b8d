"""W1's baseline: the same bytes in a plain file, with one fsync at the end."""

import os
import platform
import zlib
from pathlib import Path

from peers.contender import Phrasing, Phrasings, serve
from reference import sources


def _write_frames() -> Phrasings:
    frames, path = sources.column("frames", "frame"), Path("written.raw")

    def write() -> None:
        with path.open("wb") as file:
            for i in range(sources.FRAMES_WRITTEN):
                file.write(frames[i % len(frames)].data)
            file.flush()
            os.fsync(file.fileno())

    def checksums() -> list[int]:
        write()
        with path.open("rb") as file:
            return [zlib.crc32(frame) for frame in iter(lambda: file.read(frames[0].nbytes), b"")]

    def discard() -> None:
        path.unlink(missing_ok=True)
        os.sync()

    discard()
    return {"write and fsync": Phrasing(write, checksums, discard)}


if __name__ == "__main__":
    serve(f"on {platform.system()}", {"W1": _write_frames})
