"""What is measured, beside whom, and the speed that TensorQL must reach."""

from dataclasses import dataclass

OURS = "tensorql"


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    sources: tuple[str, ...]
    peers: tuple[str, ...]
    target: float  # our speed over the fastest peer's
    amount: float = 0  # of work in a run, for a workload that is reported as a rate
    unit: str = ""


_ENGINES = ("duckdb", "polars", "lance", "deeplake")

WORKLOADS = {
    w.name: w
    for w in (
        Workload("L1", "50,000 JPEGs, shuffled", ("jpegs",), ("libjpeg-turbo",), 0.9, 50_000, "images/s"),
        Workload("L4", "Fashion-MNIST, shuffled", ("fashion",), ("numpy",), 2, 60_000, "samples/s"),
        Workload("W1", "500 raw arrays, durable", ("frames",), ("file",), 0.8, 500 * 1024 * 1024 * 3 / 1e6, "MB/s"),
        Workload("Q1", "`label = 3`", ("table",), _ENGINES, 3),
        Workload("Q2", "`score > 0.9 AND split = 'train'`", ("table",), _ENGINES, 3),
        Workload("Q3", "`ORDER BY score DESC LIMIT 100`", ("table",), _ENGINES, 5),
        Workload("Q4", "`ORDER BY score`", ("table",), _ENGINES, 2),
        Workload("Q5", "`COUNT(*), AVG(score) GROUP BY label`", ("table",), _ENGINES, 1.5),
        Workload("Q6", "`caption LIKE '%word%'`", ("table",), _ENGINES, 2),
        Workload("Q7", "exact cosine top 10", ("vectors", "probe"), (*_ENGINES, "faiss", "numpy"), 1),
        Workload("Q8", "`AVG(image) > 100`", ("fashion",), (*_ENGINES, "numpy"), 3),
    )
}

PEERS = list(dict.fromkeys(peer for w in WORKLOADS.values() for peer in w.peers))
