"""Writes the results of the workloads with an index as Markdown."""

from harness.chart import Bar
from harness.indexes import RECALL, SCAN, Search, Showing
from harness.report import literal, markdown_table


def as_markdown(search: Search, showings: list[Showing]) -> str:
    table = [
        [f"{search.name} {search.title}", "Index", "ms a query", "Recall", "Our speed over it", "Build, s", "Size, MB", "Setting", "Notes"],
        ["---", "---", "--:", "--:", "---", "--:", "--:", "---", "---"],
    ]
    ours = showings[0]
    for showing in showings:
        built = showing.kind != SCAN and showing.build_seconds > 0
        cost = [_figure(showing.build_seconds), _figure(showing.size / 1e6)] if built else ["", ""]
        if showing.failure:
            cells = ["failed", "", "", *cost, "", literal(showing.failure)]
        else:
            speed = [_figure(showing.seconds() * 1000), f"{showing.fullest().recall:.3f}", _ratio(ours, showing)]
            cells = [*speed, *cost, literal(showing.setting), _notes(search, ours, showing)]
        table.append([showing.contender, literal(showing.kind), *cells])
    return markdown_table(table)


def bars(search: Search, showings: list[Showing]) -> list[Bar]:
    ours, title = showings[0], f"{search.name} {search.title.replace('`', '')}"
    scans = [showing for showing in showings if showing.kind == SCAN and not showing.failure and not ours.failure]
    return [Bar(title, scan.contender, scan.seconds() / ours.seconds(), search.target) for scan in scans]


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.5 else f"{value:#.3g}"


def _ratio(ours: Showing, peer: Showing) -> str:
    if peer is ours or ours.failure:
        return ""
    by_round = [theirs.seconds / mine.seconds for theirs, mine in zip(peer.rounds, ours.rounds, strict=True)]
    return f"{peer.seconds() / ours.seconds():.2f}x ({min(by_round):.2f} to {max(by_round):.2f})"


def _notes(search: Search, ours: Showing, showing: Showing) -> str:
    notes, fullest = [], showing.fullest()
    if showing.kind == SCAN and not ours.failure:
        met = showing.seconds() / ours.seconds() >= search.target and ours.fullest().recall >= RECALL
        notes.append(f"target {search.target:g}x, {'met' if met else '**missed**'}")
    if not search.exact and fullest.recall < RECALL:
        notes.append(f"the best recall found, which is below {RECALL}")
    if not ours.failure and fullest.queries < ours.fullest().queries:
        notes.append(f"the first {fullest.queries} queries only")
    if showing is ours and showing.setting != "default":
        default = showing.trials["default"]
        notes.append(f"by default {_figure(default.seconds * 1000)} ms at {default.recall:.3f}, in one pass")
    return "; ".join(notes)
