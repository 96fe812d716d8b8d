"""Write the demo's sample: the first 200 images of each class of Fashion-MNIST's training set, in order.

Usage: python3 make_sample.py FOLDER, where FOLDER holds the training set's two gzipped IDX files.
"""

import gzip
import struct
import sys
from collections import Counter
from pathlib import Path

PER_CLASS = 200
IMAGES = "images-idx3-ubyte.gz"
LABELS = "labels-idx1-ubyte.gz"


def cut(idx: bytes, rows: list[int]) -> bytes:
    """Keep some rows of an IDX file of bytes."""
    start = 4 + 4 * idx[3]
    size = (len(idx) - start) // struct.unpack(">I", idx[4:8])[0]
    header = idx[:4] + struct.pack(">I", len(rows)) + idx[8:start]
    return header + b"".join(idx[start + row * size : start + (row + 1) * size] for row in rows)


def main(folder: Path) -> None:
    files = {name: gzip.decompress((folder / f"train-{name}").read_bytes()) for name in (IMAGES, LABELS)}
    seen: Counter[int] = Counter()
    rows = []
    for row, label in enumerate(files[LABELS][8:]):
        seen[label] += 1
        if seen[label] <= PER_CLASS:
            rows.append(row)
    for name, idx in files.items():
        (Path(__file__).parent / "sample" / name).write_bytes(gzip.compress(cut(idx, rows), mtime=0))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
