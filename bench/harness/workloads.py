"""What is measured, beside whom, and the speed that TensorQL must reach."""

from dataclasses import dataclass

from harness.streams import TENTH

OURS = "tensorql"
GO = "worker"  # the package of the contenders in Go


@dataclass(frozen=True)
class Target:
    ratio: float  # our speed over the fastest of the peers
    peers: tuple[str, ...] = ()  # all, if none is named


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    sources: tuple[str, ...]
    peers: tuple[str, ...]
    targets: tuple[Target, ...]
    amount: float = 0  # of work in a run, for a workload that is reported as a rate
    unit: str = ""
    ours_in: str = GO  # the package that has our contender
    peers_in: str = "peers"
    others: tuple[str, ...] = ()  # more peers, which get one round
    form: str = ""  # of an epoch's batches: decoded, augmented or raw. Every such run is a new process, and is judged
    labels: tuple[int, int] | None = None  # an epoch's subset is from the first of these up to the second

    @property
    def rounds(self) -> int:
        """By default. Runs of many seconds have fewer."""
        return 2 if self.sources[0] in ("jpegs", "photos", "frames") else 5

    def package_of(self, contender: str) -> str:
        return self.ours_in if contender == OURS else self.peers_in


def _query(name: str, title: str, sources: tuple[str, ...], ratio: float, *more: str) -> Workload:
    return Workload(name, title, sources, ("duckdb", "polars", "lance", "deeplake", *more), (Target(ratio),))


def _epoch(name: str, title: str, source: str, form: str, peers: tuple[str, ...], *targets: Target, subset: bool = False) -> Workload:
    everyone = ("tensordataset", "gather", *_FORMATS) if form == "raw" else (*_PYTORCH, *_FORMATS)
    others = tuple(peer for peer in everyone if peer not in peers)
    unit = "samples/s" if form == "raw" else "images/s"
    return Workload(name, title, (source,), peers, targets, 1, unit, "loaders", "loaders", others, form, TENTH if subset else None)


_DATALOADERS = ("imagefolder", "decode_jpeg")
_PYTORCH = (*_DATALOADERS, "threads")
_FORMATS = ("ffcv", "deeplake", "deeplake3", "squirrel", "webdataset", "litdata", "mosaic", "lance")
_AUGMENTED = (("threads", "ffcv"), Target(2, _PYTORCH), Target(1, ("ffcv",)))
_FRAMES_MB = 500 * 1024 * 1024 * 3 / 1e6
_STORES = (*_FORMATS, "zarr", "tensorstore_zarr", "tensorstore_n5")

LOCAL = {
    w.name: w
    for w in (
        Workload("L1", "50,000 JPEGs, shuffled", ("jpegs",), ("libjpeg-turbo",), (Target(0.9),), 50_000, "images/s", peers_in=GO),
        Workload("L3", "a tenth of them, by label", ("jpegs",), (), (), 1, "images/s", form="decoded", labels=TENTH),
        Workload("L4", "Fashion-MNIST, shuffled", ("fashion",), ("numpy",), (Target(2),), 60_000, "samples/s"),
        Workload("W1", "500 raw arrays, durable", ("frames",), ("file",), (Target(0.8),), _FRAMES_MB, "MB/s", peers_in="writers"),
        Workload("W2", "a folder of 50,000 JPEGs", ("jpegs",), ("tar",), (Target(1 / 1.5),), 50_000, "files/s", "writers", "writers"),
        _query("Q1", "`label = 3`", ("table",), 3),
        _query("Q2", "`score > 0.9 AND split = 'train'`", ("table",), 3),
        _query("Q3", "`ORDER BY score DESC LIMIT 100`", ("table",), 5),
        _query("Q4", "`ORDER BY score`", ("table",), 2),
        _query("Q5", "`COUNT(*), AVG(score) GROUP BY label`", ("table",), 1.5),
        _query("Q6", "`caption LIKE '%word%'`", ("table",), 2),
        _query("Q7", "exact cosine top 10", ("vectors", "probe"), 1, "faiss", "numpy"),
        _query("Q8", "`AVG(image) > 100`", ("fashion",), 3, "numpy"),
        Workload("Q9", "Q1's count, as a process", ("table",), ("duckdb",), (Target(1),), ours_in="peers"),
        _epoch("L1-PY", "50,000 JPEGs, shuffled", "jpegs", "decoded", ("decode_jpeg", "ffcv"), Target(1.5, _DATALOADERS), Target(1)),
        _epoch("L2-PY", "the same, augmented", "jpegs", "augmented", *_AUGMENTED),
        _epoch("L2-PHOTOS", "5,000 photos, augmented", "photos", "augmented", *_AUGMENTED),
        _epoch("L3-PY", "a tenth of the JPEGs, by label", "jpegs", "decoded", ("decode_jpeg", "lance"), Target(1), subset=True),
        _epoch("L4-PY", "Fashion-MNIST, shuffled", "fashion", "raw", ("tensordataset", "gather"), Target(10, ("tensordataset",))),
        Workload(
            "W1-PY",
            "500 raw arrays, durable",
            ("frames",),
            ("file", "lance", "tensorstore_zarr"),
            (Target(0.8, ("file",)), Target(1, _STORES)),
            _FRAMES_MB,
            "MB/s",
            "writers",
            "writers",
            tuple(peer for peer in _STORES if peer not in ("lance", "tensorstore_zarr")),
        ),
    )
}

PEERS = list(dict.fromkeys(peer for w in LOCAL.values() for peer in (*w.peers, *w.others)))
