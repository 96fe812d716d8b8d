"""Writes results as Markdown and as JSON."""

import itertools
import math
import os
import platform
import re
from dataclasses import asdict
from pathlib import Path

from harness.chart import Bar
from harness.epochs import median
from harness.measure import Result
from harness.setup import output_of
from harness.workloads import LOCAL, OURS, Target, Workload

Results = dict[str, dict[str, Result]]  # by workload, then contender

DISTURBED = 0.1


def as_json(results: Results) -> dict[str, object]:
    return {
        name: {
            "targets": [{"target": t.ratio, "baseline": _baseline(row, t), "ratio": _ratio(row, t)} for t in LOCAL[name].targets],
            "contenders": {contender: asdict(result) for contender, result in row.items()},
        }
        for name, row in results.items()
    }


def bars(results: Results) -> list[Bar]:
    return [
        Bar(f"{name} {LOCAL[name].title.replace('`', '')}", baseline, ratio, target.ratio)
        for name, row in results.items()
        for target in LOCAL[name].targets
        if (baseline := _baseline(row, target)) and (ratio := _ratio(row, target))
    ]


def markdown_table(rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def as_markdown(results: Results) -> list[str]:
    crowded = {name: row for name, row in results.items() if LOCAL[name].others}
    few = {name: row for name, row in results.items() if name not in crowded}
    return [*_side_by_side(few), *(part for name, row in crowded.items() for part in _ranked(LOCAL[name], row))]


def _side_by_side(results: Results) -> list[str]:
    """One table, with a line for each workload."""
    if not results:
        return []
    names = list(dict.fromkeys(name for row in results.values() for name in row))
    table = [["Workload", *names, "Our speed over the best peer's", "Target", "Met"]]
    table.append(["---", *["--:"] * len(names), "---", "--:", "---"])
    for name, row in results.items():
        workload = LOCAL[name]
        cells = [_figure(workload, row[n]) if n in row else "" for n in names]
        verdict = _verdict(workload, row, workload.targets[0]) if workload.targets else [""] * 3
        table.append([f"{name} {workload.title} ({workload.unit or 'ms'})", *cells, *verdict])
    notes = [
        f"- {workload}, {name}: {literal(text)}"
        for workload, row in results.items()
        for name, result in row.items()
        if (text := _remark(result, max(len(r.rounds) for r in row.values())))
    ]
    return [markdown_table(table), "\n".join(notes)]


def _ranked(workload: Workload, row: dict[str, Result]) -> list[str]:
    """A table for one workload, with a line for each contender."""
    table = [[f"{workload.name} {workload.title}", workload.unit, "Rounds", "Setting", "Notes"], ["---", "--:", "--:", "---", "---"]]
    for name, result in sorted(row.items(), key=lambda item: math.inf if item[1].failure else item[1].seconds()):
        table.append([name, _figure(workload, result), str(len(result.rounds)), literal(result.phrasing), literal(_remark(result, 0))])
    verdicts = ["- {}; target {}, met: {}".format(*_verdict(workload, row, target)) for target in workload.targets]
    return [markdown_table(table), "\n".join(verdicts)]


def _baseline(row: dict[str, Result], target: Target) -> str | None:
    peers = [name for name, result in row.items() if name != OURS and name in (target.peers or row) and not result.failure]
    return min(peers, key=lambda name: row[name].seconds(), default=None)


def _ratio(row: dict[str, Result], target: Target) -> float | None:
    baseline = _baseline(row, target)
    return None if baseline is None or row[OURS].failure else row[baseline].seconds() / row[OURS].seconds()


def _verdict(workload: Workload, row: dict[str, Result], target: Target) -> list[str]:
    ratio, baseline, wanted = _ratio(row, target), _baseline(row, target), f"{target.ratio:.2g}x"
    if ratio is None or baseline is None:
        return ["", wanted, "unknown"]
    # A peer's only round is set against each of ours.
    by_round = [theirs / ours for theirs, ours in zip(itertools.cycle(row[baseline].medians()), row[OURS].medians())]
    met = "yes" if ratio >= target.ratio else "**no**"
    if met == "yes" and any(name not in row or row[name].failure for name in target.peers or (*workload.peers, *workload.others)):
        met = "yes, of those run"
    return [f"{ratio:.2f}x {baseline} ({min(by_round):.2f} to {max(by_round):.2f})", wanted, met]


def _figure(workload: Workload, result: Result) -> str:
    if result.failure:
        return "failed"
    value = workload.amount / result.seconds() if workload.amount else result.seconds() * 1000
    return f"{value:,.0f}" if value >= 99.5 else f"{value:#.3g}"


def _remark(result: Result, rounds: int) -> str:
    if result.failure:
        return result.failure
    remarks = [result.note, "one round only" if len(result.rounds) < rounds else ""]
    if result.epochs:
        first, later = median(result.epochs, "first_batch_seconds"), median(result.epochs, "later_rate")
        remarks.append(f"first batch in {first:.3f} s, then {later:,.0f} a second")
        remarks += [f"stopped after {run.seconds:.0f} s" for run in result.epochs if run.stopped]
        remarks += [f"others took {run.disturbance:.0%} of the cores" for run in result.epochs if run.disturbance > DISTURBED]
    remarks += [f"phrasing {name} left out, {why}" for name, why in result.rejected.items()]
    return "; ".join(filter(None, remarks))


def literal(text: str) -> str:
    """Fits a peer's message on one line, where it is neither markup nor a terminal's control codes."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return re.sub(r"[\\`*_<>\[\]&|]", r"\\\g<0>", line[:300])


def versions(results: Results, others: dict[str, str]) -> dict[str, str]:
    found = {name: result.version for row in results.values() for name, result in row.items() if result.version} | others
    # The Go worker knows only its compiler's version.
    for name, command in {
        OURS: ("git", "describe", "--always", "--dirty"),
        "libjpeg-turbo": ("dpkg-query", "--show", "--showformat=${Version}", "libturbojpeg0"),
    }.items():
        if name in found:
            found[name] = f"{output_of(*command) or 'of unknown version'} ({found[name]})"
    return found


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{cores} cores of {model[1] if model else platform.machine()}, {memory:.0f} GiB, "
        f"{platform.system()} {platform.release()}, Python {platform.python_version()}"
    )
