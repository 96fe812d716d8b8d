"""The workloads that stream from the server, and the limits that TensorQL must keep in them."""

from dataclasses import dataclass

BATCH = 64
RAW_BATCH = 256  # of Fashion-MNIST
TENTH = (300, 400)  # of the labels
BUCKET = "bench"
PROXY = "127.0.0.1:9001"  # in a network namespace of its own
LOADERS = ("deeplake", "webdataset", "litdata", "lance")


@dataclass(frozen=True)
class Stream:
    """One epoch, timed from the server and from a folder."""

    workload: str
    title: str
    source: str
    latency: int = 30  # milliseconds
    beside_local: bool = True
    labels: tuple[int, int] | None = None  # the subset is from the first of these up to the second
    max_time: float | None = None  # over the local time
    max_bytes: float | None = None  # over the stored bytes, or for a subset over those of its files
    max_first_batch: float | None = None  # seconds


STREAMS = (
    Stream("L5", "at 30 ms", "jpegs", max_time=1.08, max_bytes=1.05, max_first_batch=0.5),
    Stream("L5-FAR", "at 100 ms", "jpegs", latency=100, beside_local=False),
    Stream("L6", "scattered", "jpegs", labels=TENTH, max_bytes=1.3),
    Stream("L6", "stored by class", "classes", labels=TENTH, max_time=1.25, max_bytes=1.3),
)
