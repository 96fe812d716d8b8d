"""Builds each contender's index once, finds its fastest setting with enough recall, and times those in turns."""

import bisect
import os
import shutil
import statistics
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from harness import setup
from harness.epochs import Plan
from harness.measure import PAUSE, RUN_LIMIT
from harness.protocol import LOAD_LIMIT, Worker, WorkerError
from harness.workloads import GO, OURS

RECALL = 0.95
PASS = 2.5  # seconds, after which a pass leaves out the remaining queries
SCAN = "none"  # the kind of index that a baseline has


@dataclass(frozen=True)
class Search:
    name: str
    title: str
    source: str
    indexes: tuple[tuple[str, str], ...]  # each one's contender and kind, with ours first
    target: float = 0  # our speed over the scan's
    exact: bool = True  # whether our answers must be


SEARCHES = {
    s.name: s
    for s in (
        Search(
            "Q1-INDEX",
            "`label = ?` in 10 million rows",
            "labels",
            ((OURS, "value"), ("polars", SCAN), ("lance", "BITMAP"), ("deeplake", "Inverted")),
            10,
        ),
        Search(
            "Q7-INDEX",
            "cosine top 10 of 200,000 x 768",
            "embeddings",
            (
                (OURS, "vector"),
                ("numpy", SCAN),
                ("faiss", "IVF,Flat"),
                *(("lance", kind) for kind in ("IVF_PQ", "IVF_RQ", "IVF_SQ")),
                *(("deeplake", kind) for kind in ("Clustered", "ClusteredQuantized")),
            ),
            10,
            exact=False,
        ),
        Search("BM25", "top 10 of a million captions", "captions", ((OURS, "text"), ("lance", "INVERTED"), ("deeplake", "BM25"))),
    )
}


@dataclass(frozen=True)
class Pass:
    """One run through the queries."""

    seconds: float  # the mean for a query
    queries: int
    recall: float


@dataclass
class Showing:
    contender: str
    kind: str
    version: str = ""
    build_seconds: float = 0
    size: int = 0
    trials: dict[str, Pass] = field(default_factory=dict)  # by setting
    setting: str = ""
    rounds: list[Pass] = field(default_factory=list)
    failure: str = ""

    def seconds(self) -> float:
        return statistics.median(run.seconds for run in self.rounds)

    def fullest(self) -> Pass:
        """The pass at the chosen setting that got through the most queries."""
        return max([*self.rounds, self.trials[self.setting]], key=lambda run: run.queries)


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


class _Entrant:
    """An index in a process of its own, so that a build that overruns ends no other."""

    def __init__(self, search: Search, showing: Showing, judge: Worker) -> None:
        self._search, self.showing, self._judge = search, showing, judge
        self._folder = setup.DATA / "indexed" / f"{showing.contender}-{showing.kind}"
        self._worker = Worker(setup.launch(showing.contender, GO if showing.contender == OURS else "indexes"))

    def close(self) -> None:
        self._worker.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def build(self, limit: float) -> None:
        staged = self._worker.ask(LOAD_LIMIT, op="stage", source=self._search.source, kind=self.showing.kind)
        self.showing.version = staged["version"]
        shutil.rmtree(self._folder, ignore_errors=True)
        if staged["location"]:
            shutil.copytree(staged["location"], self._folder)
            os.sync()
        before, start = _size(self._folder), time.perf_counter()
        try:
            built = self._worker.ask(limit, op="build", location=str(self._folder))
        except WorkerError as error:
            raise WorkerError(f"build: {error}") from None
        self.showing.build_seconds = time.perf_counter() - start
        self.showing.size = built.get("bytes") or _size(self._folder) - before
        setup.progress(f"  built in {self.showing.build_seconds:.1f} s")

    def tune(self) -> None:
        """Bisects each ladder of settings for the first with enough recall."""
        ladders = self._worker.ask(RUN_LIMIT, op="open", location=str(self._folder))["ladders"]
        trials = self.showing.trials

        def enough(setting: str) -> bool:
            trials[setting] = run = self.run(setting)
            setup.progress(f"  {setting}: {run.seconds * 1000:.3f} ms, recall {run.recall:.3f} in {run.queries} queries")
            return run.recall >= RECALL

        self.run(ladders[0][len(ladders[0]) // 2])  # the warm-up
        for ladder in ladders:
            bisect.bisect_left(ladder, True, key=enough)
        self.showing.setting = min(trials, key=lambda setting: (-min(trials[setting].recall, RECALL), trials[setting].seconds))

    def run(self, setting: str) -> Pass:
        seconds = self._worker.ask(RUN_LIMIT, op="search", setting=setting, limit=PASS)["seconds"]
        verdict = self._judge.ask(LOAD_LIMIT, op="recall", source=self._search.source)
        if self.showing.contender == OURS and self._search.exact and not verdict["exact"]:
            raise WorkerError(f"wrong answer, with a recall of {verdict['recall']:.3f}")
        return Pass(statistics.mean(seconds), len(seconds), verdict["recall"])


def measure(search: Search, peers: list[str], plan: Plan) -> list[Showing]:
    showings = [Showing(name, kind) for name, kind in search.indexes if name in (OURS, *peers)]
    with ExitStack() as stack:
        judge = stack.enter_context(closing(Worker(setup.launch(*setup.JUDGE))))
        for source in (search.source, f"{search.source}-queries"):
            judge.ask(LOAD_LIMIT, op="generate", source=source)
        entrants = []
        for showing in showings:
            setup.progress(f"{search.name}: {showing.contender}, {showing.kind}")
            try:
                entrant = stack.enter_context(closing(_Entrant(search, showing, judge)))
                entrant.build(plan.limit)
                entrant.tune()
                entrants.append(entrant)
            except WorkerError as error:
                showing.failure = str(error)
        for number in range(plan.rounds):
            setup.progress(f"{search.name}: round {number + 1} of {plan.rounds}")
            for entrant in (e for e in entrants if not e.showing.failure):
                try:
                    if number == 0:  # the system may have dropped its files from the cache during the others' builds
                        entrant.run(entrant.showing.setting)
                    time.sleep(PAUSE)
                    entrant.showing.rounds.append(entrant.run(entrant.showing.setting))
                except WorkerError as error:
                    entrant.showing.failure = str(error)
    return showings
