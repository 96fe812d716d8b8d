"""Measures TensorQL beside its peers, and prints a Markdown table. Data, environments and results go under .bench."""

import argparse
import sys
import time
from contextlib import closing

from harness import report, setup
from harness.measure import Arena
from harness.workloads import OURS, PEERS, WORKLOADS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(WORKLOADS)} (default: all)")
    parser.add_argument("--peers", default=",".join(PEERS), metavar="A,B", help=f"of {', '.join(PEERS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="turns for each contender (default: 5)")
    arguments = parser.parse_args()
    workloads = [name.upper() for name in arguments.workloads] or list(WORKLOADS)
    peers = [name for name in arguments.peers.split(",") if name]
    for kind, given, known in (("workload", workloads, list(WORKLOADS)), ("peer", peers, PEERS)):
        for name in given:
            if name not in known:
                parser.error(f"no {kind} {name!r}; there are {', '.join(known)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    setup.launch(OURS)
    results: report.Results = {}
    with closing(Arena()) as arena:
        try:
            for workload in WORKLOADS.values():
                if workload.name in workloads:
                    chosen = [peer for peer in workload.peers if peer in peers]
                    results[workload.name] = arena.measure(workload, chosen, arguments.rounds)
        except KeyboardInterrupt:
            setup.progress("interrupted")
    if not results:
        return 1
    print(report.as_markdown(results))
    path = setup.DATA / time.strftime("results-%Y%m%d-%H%M%S.json")
    path.write_text(report.as_json(results))
    setup.progress(f"every run's time is in {path}")
    # A missed target is a finding. Only a wrong or missing answer of ours is a failure.
    return int(any(name not in results or results[name][OURS].failure for name in workloads))


if __name__ == "__main__":
    sys.exit(main())
