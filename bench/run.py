"""Measures TensorQL beside its peers, and prints Markdown tables. Data, environments and results go under .bench."""

import argparse
import json
import sys
import time
from contextlib import closing
from dataclasses import asdict
from itertools import groupby

from harness import chart, index_report, indexes, remote, report, setup
from harness.counts import COUNTS
from harness.epochs import Plan
from harness.indexes import SEARCHES, Showing
from harness.measure import Arena
from harness.protocol import WorkerError
from harness.remote_report import Remote
from harness.streams import LOADERS, STREAMS
from harness.workloads import GO, LOCAL, OURS, PEERS

REMOTE = [*dict.fromkeys(stream.workload for stream in STREAMS), *COUNTS]


def parse() -> argparse.Namespace:
    workloads, peers = [*LOCAL, *SEARCHES, *REMOTE], list(dict.fromkeys([*PEERS, *LOADERS]))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(workloads)} (default: all)")
    parser.add_argument("--peers", default=",".join(peers), metavar="A,B", help=f"of {', '.join(peers)} (default: all)")
    parser.add_argument("--rounds", type=int, metavar="N", help="turns for each contender (default: 2 to 5, by their length)")
    parser.add_argument("--limit", type=float, metavar="SECONDS", help="when to stop an epoch or a build (default: 60; locally, 15)")
    parser.add_argument("--tune", action="store_true", help="in epochs, try each of a peer's phrasings, and measure the fastest")
    arguments = parser.parse_args()
    arguments.workloads = list(dict.fromkeys(name.upper() for name in arguments.workloads)) or workloads
    arguments.peers = [name for name in arguments.peers.split(",") if name]
    for kind, given, known in (("workload", arguments.workloads, workloads), ("peer", arguments.peers, peers)):
        for name in given:
            if name not in known:
                parser.error(f"no {kind} {name!r}; there are {', '.join(known)}")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.limit is not None and not 0 < arguments.limit <= 86400:
        parser.error("--limit must be more than 0, and at most a day")
    return arguments


def plan_of(arguments: argparse.Namespace, rounds: int, limit: float) -> Plan:
    return Plan(arguments.rounds or rounds, arguments.limit or limit, arguments.tune)


def run_local(arguments: argparse.Namespace, results: report.Results) -> None:
    with closing(Arena()) as arena:
        for workload in (LOCAL[name] for name in arguments.workloads if name in LOCAL):
            chosen = [peer for peer in (*workload.peers, *workload.others) if peer in arguments.peers]
            results[workload.name] = arena.measure(workload, chosen, plan_of(arguments, workload.rounds, 15))


def run_searches(arguments: argparse.Namespace, results: dict[str, list[Showing]]) -> None:
    for search in (SEARCHES[name] for name in arguments.workloads if name in SEARCHES):
        results[search.name] = indexes.measure(search, arguments.peers, plan_of(arguments, 3, 60))


def run_remote(arguments: argparse.Namespace, results: Remote) -> None:
    names = [OURS, *(peer for peer in LOADERS if peer in arguments.peers)]
    with closing(remote.Rig()) as rig:
        results.server = rig.version
        for source, streams in groupby((s for s in STREAMS if s.workload in arguments.workloads), lambda s: s.source):
            for stream in streams:
                results.streams[stream] = showings = remote.measure(rig, stream, names, plan_of(arguments, 3, 60))
                if showings[OURS].failure:
                    results.failures.append(f"{stream.workload} {stream.title}: {showings[OURS].failure}")
            rig.take_down(source)
        for workload, count in COUNTS.items():
            if workload in arguments.workloads:
                results.counts += count(rig)


def main() -> int:
    arguments = parse()
    setup.launch(OURS, GO)
    near: report.Results = {}
    searched: dict[str, list[Showing]] = {}
    far = Remote()
    try:
        run_local(arguments, near)
        run_searches(arguments, searched)
        if set(REMOTE) & set(arguments.workloads):
            run_remote(arguments, far)
    except WorkerError as error:
        far.failures.append(str(error))
    except KeyboardInterrupt:
        far.failures.append("interrupted")
    searchers = {s.contender: s.version for row in searched.values() for s in row if s.version}
    versions, hardware = report.versions(near, far.versions() | searchers), report.hardware()
    tables = [*report.as_markdown(near), *(index_report.as_markdown(SEARCHES[name], row) for name, row in searched.items())]
    setting = [", ".join(f"{name} {version}" for name, version in versions.items()), hardware]
    print("\n\n".join(filter(None, [*tables, *far.as_markdown(), *(f"{line}." for line in setting if line)])))
    path = setup.DATA / time.strftime("results-%Y%m%d-%H%M%S.json")
    runs = {"workloads": report.as_json(near), "indexes": {name: [asdict(s) for s in row] for name, row in searched.items()}}
    path.write_text(json.dumps({"hardware": hardware, "versions": versions, **runs, **far.as_json()}, indent=1))
    bars = [*report.bars(near), *(bar for name, row in searched.items() for bar in index_report.bars(SEARCHES[name], row)), *far.bars()]
    path.with_suffix(".svg").write_text(chart.as_svg(bars))
    setup.progress(f"every run's time is in {path}, and a chart beside it")
    # A missed target is a finding. Only a wrong or missing answer of ours is a failure.
    return int(bool(far.failures) or any(row[OURS].failure for row in near.values()) or any(row[0].failure for row in searched.values()))


if __name__ == "__main__":
    sys.exit(main())
