"""Runs epochs against MinIO, each in a new process, and has every one judged."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness import setup
from harness.epochs import GRACE, TRIAL, Plan, Run, warm
from harness.protocol import LOAD_LIMIT, Message, Worker, WorkerError
from harness.streams import BATCH, Stream
from harness.workloads import OURS


@dataclass(frozen=True)
class Place:
    location: str
    folder: str  # where the loader or the server finds its files


@dataclass(frozen=True)
class Copy:
    """A contender's copy of a source."""

    version: str
    phrasings: list[str]
    local: Place
    remote: Place
    bytes: int


@dataclass
class Showing:
    """One contender's epochs of one stream."""

    version: str = ""
    phrasing: str = ""
    needed: int = 0  # the stored bytes, or for a subset those of its files
    trials: dict[str, float] = field(default_factory=dict)  # rows a second, by phrasing
    local: list[Run] = field(default_factory=list)
    remote: list[Run] = field(default_factory=list)
    failure: str = ""


class Rig:
    """The server and the proxy on the last core, and the loaders on the first, all in one network namespace."""

    def __init__(self) -> None:
        cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
        if len(cores) < 2:
            raise WorkerError("the remote workloads need Linux and two cores")
        self._core = cores[0]
        self._server = Worker(setup.launch_server(cores[-1]))
        self._judge = Worker(setup.launch(*setup.JUDGE))
        self._copies: dict[tuple[str, str], Copy] = {}
        # The reply also shows that the namespace is there to be entered.
        self.version: str = self._server.ask(LOAD_LIMIT, op="version")["version"]

    def close(self) -> None:
        self._server.close()
        self._judge.close()

    def _loader(self, name: str, pinned: bool) -> closing[Worker]:
        launch = setup.launch_loader(name, self._server.pid)
        return closing(Worker(replace(launch, command=["taskset", "-c", str(self._core), *launch.command]) if pinned else launch))

    def copy(self, name: str, source: str) -> Copy:
        if (name, source) not in self._copies:
            setup.progress(f"preparing {source} for {name}")
            self._judge.ask(LOAD_LIMIT, op="generate", source=source)
            with self._loader(name, pinned=False) as worker:
                made = worker.ask(LOAD_LIMIT, op="copy", source=source)
            sent = self._server.ask(LOAD_LIMIT, op="upload", folder=made["location"])
            local, remote = Place(made["location"], made["location"]), Place(sent["location"], sent["folder"])
            self._copies[name, source] = Copy(made["version"], made["phrasings"], local, remote, sent["bytes"])
        return self._copies[name, source]

    def take_down(self, source: str) -> None:
        """Frees the disk that the peers' copies of a source take on the server."""
        for key in [key for key in self._copies if key[0] != OURS and key[1] == source]:
            self._server.ask(LOAD_LIMIT, op="remove", folder=self._copies.pop(key).local.folder)

    def size(self, stream: Stream) -> Message:
        """Returns the rows of an epoch, and the bytes of their files."""
        return self._judge.ask(LOAD_LIMIT, op="size", source=stream.source, labels=stream.labels)

    def timed(self, name: str, stream: Stream, place: Place, phrasing: str, epoch: int, limit: float, **options: float) -> Run:
        """Checks the pixels of one image in each batch, which costs too little to show in the time."""
        warm(Path(place.folder))
        return self._epoch(name, stream, place, limit, [{"phrasing": phrasing, "epoch": epoch, "checksums": 1, **options}], pinned=True)

    def counted(self, stream: Stream, ranks: list[Message]) -> Run:
        """Runs our loader from the server on all cores, once with each rank's options, and checks every image."""
        place = self.copy(OURS, stream.source).remote
        return self._epoch(OURS, stream, place, LOAD_LIMIT, [{**options, "checksums": BATCH} for options in ranks], pinned=False)

    def _epoch(self, name: str, stream: Stream, place: Place, limit: float, ranks: list[Message], pinned: bool) -> Run:
        self._server.ask(GRACE, op="latency", milliseconds=stream.latency)
        answer, replies, rows = setup.DATA / "answer", [], b""
        for options in ranks:
            with self._loader(name, pinned) as worker:
                replies.append(worker.ask(limit + GRACE, op="epoch", location=place.location, labels=stream.labels, limit=limit, **options))
            rows += answer.read_bytes()
        answer.write_bytes(rows)
        counts = self._server.ask(GRACE, op="counts")
        totals: Message = {figure: sum(reply[figure] for reply in replies) for figure in ("seconds", "rows")}
        run = Run(**(replies[0] | counts | totals))
        self._judge.ask(LOAD_LIMIT, op="judge epoch", source=stream.source, labels=stream.labels, whole=not run.stopped, pixels="decoded")
        where = "folder" if place.location == place.folder else "server"
        setup.progress(
            f"{stream.workload} {stream.title}, {name} from the {where}: {run.rows:,} rows in {run.seconds:.2f} s, "
            f"first batch in {run.first_batch_seconds:.2f} s, {run.bytes / 1e6:,.1f} MB in {run.requests:,} requests"
        )
        return run


def measure(rig: Rig, stream: Stream, names: list[str], plan: Plan) -> dict[str, Showing]:
    """Ours, the first, has every round. The others have one, spread among those."""
    showings = {name: Showing() for name in names}
    rounds = plan.rounds if stream.beside_local else 1
    for name, showing in showings.items():
        with _noting_failure(showing):
            _prepare(rig, stream, name, showing, plan)
    os.sync()
    for epoch in range(rounds):
        for name in (name for name in (OURS, *names[1:][epoch::rounds]) if not showings[name].failure):
            showing, copy = showings[name], rig.copy(name, stream.source)
            places = [(copy.remote, showing.remote)]
            if stream.beside_local and (name == OURS or not stream.labels):
                places.insert(epoch % 2, (copy.local, showing.local))  # so that a drift in the machine's speed favours neither
            with _noting_failure(showing):
                for place, runs in places:
                    runs.append(rig.timed(name, stream, place, showing.phrasing, epoch, plan.limit))
    return showings


@contextmanager
def _noting_failure(showing: Showing) -> Iterator[None]:
    try:
        yield
    except WorkerError as error:
        showing.failure = str(error)


def _prepare(rig: Rig, stream: Stream, name: str, showing: Showing, plan: Plan) -> None:
    copy = rig.copy(name, stream.source)
    showing.version, showing.phrasing = copy.version, copy.phrasings[0]
    showing.needed = rig.size(stream)["bytes"] if stream.labels else copy.bytes
    if plan.tune and len(copy.phrasings) > 1:
        showing.trials = {phrasing: _trial(rig, stream, name, copy, phrasing) for phrasing in copy.phrasings}
        showing.phrasing = max(showing.trials, key=showing.trials.__getitem__)


def _trial(rig: Rig, stream: Stream, name: str, copy: Copy, phrasing: str) -> float:
    setup.progress(f"trying {name}: {phrasing}")
    try:
        return rig.timed(name, stream, copy.remote, phrasing, 0, TRIAL).rate
    except WorkerError as error:
        setup.progress(str(error))
        return 0
