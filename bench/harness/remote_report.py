"""Writes the results of the remote workloads as Markdown and as JSON."""

from dataclasses import asdict, dataclass, field

from harness.chart import Bar
from harness.counts import Count
from harness.epochs import median
from harness.remote import Showing
from harness.report import literal, markdown_table
from harness.streams import Stream
from harness.workloads import OURS


@dataclass
class Remote:
    server: str = ""  # its version
    streams: dict[Stream, dict[str, Showing]] = field(default_factory=dict)
    counts: list[Count] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # ours, and the server's

    def versions(self) -> dict[str, str]:
        loaders = {name: showing.version for row in self.streams.values() for name, showing in row.items() if showing.version}
        return loaders | ({"MinIO": self.server} if self.server else {})

    def as_json(self) -> dict[str, object]:
        streams = [
            {**asdict(stream), "contenders": {name: asdict(showing) for name, showing in row.items()}}
            for stream, row in self.streams.items()
        ]
        return {"streams": streams, "counts": [asdict(count) for count in self.counts], "failures": self.failures}

    def bars(self) -> list[Bar]:
        return [
            Bar(f"{stream.workload} from S3, {stream.title}", "our own disk", 1 / _slowdown(row[OURS]), 1 / stream.max_time)
            for stream, row in self.streams.items()
            if stream.max_time and not row[OURS].failure
        ]

    def as_markdown(self) -> list[str]:
        heading = ["Workload", "Loader", "Images/s", "Local", "Time over local", "Bytes over needed", "Requests", "First batch, s", "Notes"]
        streams = [
            [f"{stream.workload} {stream.title}", name, *_cells(stream, name, showing)]
            for stream, row in self.streams.items()
            for name, showing in row.items()
        ]
        counts = [[count.title, count.figure, count.target, "yes" if count.met else "**no**"] for count in self.counts]
        return [
            markdown_table([heading, ["---", "---", *["--:"] * 6, "---"], *streams]) if streams else "",
            markdown_table([["On L5's data", "TensorQL", "Target", "Met"], ["---"] * 4, *counts]) if counts else "",
            "\n".join(f"- {literal(failure)}" for failure in self.failures),
        ]


def _slowdown(showing: Showing) -> float:
    """Goes by rates, which unlike times can be compared for epochs that were stopped."""
    return median(showing.local, "rate") / median(showing.remote, "rate") if showing.local else 0


def _cells(stream: Stream, name: str, showing: Showing) -> list[str]:
    if showing.failure:
        return ["failed", *[""] * 5, literal(showing.failure)]
    remote, local = showing.remote, showing.local
    slowdowns = sorted(here.rate / there.rate for here, there in zip(local, remote, strict=False))
    slowdown = _slowdown(showing)
    fetched, first = median(remote, "bytes") / showing.needed, median(remote, "first_batch_seconds")
    stopped = [
        f"stopped {where} after {run.rows:,} rows"
        for where, runs in (("remotely", remote), ("locally", local))
        for run in runs
        if run.stopped
    ]
    notes = [showing.phrasing]
    if name == OURS:
        figures = (
            ("time", slowdown, stream.max_time),
            ("bytes", fetched, stream.max_bytes),
            ("first batch", first, stream.max_first_batch),
        )
        verdicts = [f"{what} at most {most:g}: {'met' if value <= most else '**missed**'}" for what, value, most in figures if most]
        notes = [] if stopped else verdicts
    spread = f" ({slowdowns[0]:.2f} to {slowdowns[-1]:.2f})" if len(slowdowns) > 1 else ""
    return [
        f"{median(remote, 'rate'):,.0f}",
        f"{median(local, 'rate'):,.0f}" if local else "",
        f"{slowdown:.2f}x{spread}" if local else "",
        f"{fetched:.3f}x{' so far' if any(run.stopped for run in remote) else ''}",
        f"{median(remote, 'requests'):,.0f}",
        f"{first:.2f}",
        "; ".join(notes + stopped),
    ]
