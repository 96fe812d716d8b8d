"""Checks the contenders' answers, and then times them in turns."""

import statistics
import time
from dataclasses import dataclass, field

from harness import epochs, setup
from harness.epochs import Plan, Run
from harness.protocol import LOAD_LIMIT, Message, Worker, WorkerError
from harness.workloads import OURS, Workload

RUN_LIMIT = 60  # seconds
PAUSE = 0.2  # lets the last contender's spinning threads go idle
TURN = 0.3  # a short workload is repeated for this long
SLOW = 3  # a phrasing whose answer takes longer is not run again to rank it
HOPELESS = 5  # a peer that needs over a second, and is this many times slower than another, gets one round


@dataclass
class Result:
    """One contender's showing in one workload."""

    version: str = ""
    phrasing: str = ""
    trials: dict[str, float] = field(default_factory=dict)  # the warm-up's seconds, by phrasing
    rejected: dict[str, str] = field(default_factory=dict)  # why, by phrasing
    rounds: list[list[float]] = field(default_factory=list)  # the seconds of each run, or in an epoch of each row
    epochs: list[Run] = field(default_factory=list)
    note: str = ""
    failure: str = ""

    def medians(self) -> list[float]:
        return [statistics.median(runs) for runs in self.rounds]

    def seconds(self) -> float:
        return statistics.median(self.medians())


class Arena:
    """Keeps workers alive for as long as the workloads share their data."""

    def __init__(self) -> None:
        self._workers: dict[tuple[str, str], Worker] = {}  # by name and package
        self._loaded: dict[str, Message] = {}
        self._sources: tuple[str, ...] = ()

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()

    def measure(self, workload: Workload, peers: list[str], plan: Plan) -> dict[str, Result]:
        results = {name: Result() for name in (OURS, *peers)}
        try:
            self._prepare(workload)
        except WorkerError as error:
            return {name: Result(failure=f"no data: {error}") for name in results}
        for name, result in results.items():
            try:
                if not workload.form:
                    self._qualify(name, workload, result)
                elif plan.tune:
                    self._tune(name, workload, result)
            except WorkerError as error:
                result.failure = str(error)
        for number in range(plan.rounds):
            setup.progress(f"{workload.name}: round {number + 1} of {plan.rounds}")
            for name in _still_running(workload, results, number, plan.rounds):
                result = results[name]
                try:
                    if workload.form:
                        result.rounds.append(self._epoch(name, workload, result, plan.limit))
                    else:
                        result.rounds.append(self._turn(name, workload, result.phrasing, result))
                except WorkerError as error:
                    result.failure = str(error)
        return results

    def _prepare(self, workload: Workload) -> None:
        self._loaded.clear()
        if workload.sources != self._sources:
            self.close()
            self._sources = workload.sources
        for source in workload.sources:
            setup.progress(f"{workload.name}: preparing {source}")
            self._worker(*setup.JUDGE).ask(LOAD_LIMIT, op="generate", source=source)

    def _worker(self, name: str, package: str) -> Worker:
        if (name, package) not in self._workers or not self._workers[name, package].alive():
            self._workers[name, package] = Worker(setup.launch(name, package))
            self._loaded.pop(name, None)
        return self._workers[name, package]

    def _load(self, name: str, workload: Workload) -> Message:
        worker = self._worker(name, workload.package_of(name))
        if name not in self._loaded:
            self._loaded[name] = worker.ask(LOAD_LIMIT, op="load", workload=workload.name)
        return self._loaded[name]

    def _ask(self, name: str, workload: Workload, op: str, phrasing: str) -> Message:
        self._load(name, workload)
        return self._worker(name, workload.package_of(name)).ask(RUN_LIMIT, op=op, phrasing=phrasing)

    def _qualify(self, name: str, workload: Workload, result: Result) -> None:
        """Picks the fastest phrasing of those that give the right answer. This is also the warm-up."""
        setup.progress(f"{workload.name}: checking {name}")
        loaded = self._load(name, workload)
        result.version = loaded["version"]
        right = []
        for phrasing in loaded["phrasings"]:
            try:
                start = time.monotonic()
                self._ask(name, workload, "answer", phrasing)
                took = time.monotonic() - start
                self._worker(*setup.JUDGE).ask(LOAD_LIMIT, op="judge", workload=workload.name)
                if len(loaded["phrasings"]) > 1:
                    result.trials[phrasing] = took if took > SLOW else statistics.median(self._turn(name, workload, phrasing, result))
                right.append(phrasing)
            except WorkerError as error:
                result.rejected[phrasing] = str(error)
        if not right:
            raise WorkerError("; ".join(dict.fromkeys(result.rejected.values())))
        result.phrasing = min(right, key=lambda phrasing: result.trials.get(phrasing, 0))

    def _turn(self, name: str, workload: Workload, phrasing: str, result: Result) -> list[float]:
        time.sleep(PAUSE)
        runs: list[float] = []
        while sum(runs) < TURN:
            reply = self._ask(name, workload, "time", phrasing)
            runs.append(reply["seconds"])
            result.note = reply.get("note", "")
        return runs

    def _epoch(self, name: str, workload: Workload, result: Result, limit: float) -> list[float]:
        copy, run = epochs.local(self._worker(*setup.JUDGE), workload, name, result.phrasing, len(result.epochs), limit)
        result.version, result.phrasing = copy["version"], result.phrasing or copy["phrasings"][0]
        result.epochs.append(run)
        if not run.stopped:
            return [1 / run.rate]
        # The wait for the first batch is spread over a whole epoch, or stopping would count against a slow start.
        size = self._worker(*setup.JUDGE).ask(LOAD_LIMIT, op="count", source=workload.sources[0], labels=workload.labels)
        return [run.first_batch_seconds / size["rows"] + 1 / run.later_rate]

    def _tune(self, name: str, workload: Workload, result: Result) -> None:
        judge = self._worker(*setup.JUDGE)
        copy, run = epochs.local(judge, workload, name, "", 0, epochs.TRIAL)
        result.trials[copy["phrasings"][0]] = 1 / run.rate
        for phrasing in copy["phrasings"][1:]:
            try:
                result.trials[phrasing] = 1 / epochs.local(judge, workload, name, phrasing, 0, epochs.TRIAL)[1].rate
            except WorkerError as error:
                result.rejected[phrasing] = str(error)
        result.phrasing = min(result.trials, key=result.trials.__getitem__)


def _still_running(workload: Workload, results: dict[str, Result], number: int, rounds: int) -> list[str]:
    """Who has a turn in a round. Those with only one are spread over the rounds, so that none runs long after ours."""
    working = {name: result for name, result in results.items() if not result.failure}
    peers = {name: result.seconds() for name, result in working.items() if name != OURS and result.rounds}
    bound = max(1, HOPELESS * min(peers.values(), default=0))
    waiting = set(workload.others) - set(workload.others[number::rounds])
    return [name for name in working if name not in waiting and peers.get(name, 0) <= bound]
