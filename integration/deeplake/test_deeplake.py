"""Holds tql to Deep Lake's recorded answers, and the manual to the differences. Deep Lake itself is not needed."""

import json
import math
import re
import subprocess
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import lake_cases
import lake_data
import lake_seed
import numpy as np
import pytest
from engine import Command
from lake_cases import Case

Answer = dict[str, Any]  # "columns" and "rows", or "error"
Runner = Callable[[Case], Answer]

CASES = lake_cases.load()
HEADER, *RECORDS = map(json.loads, lake_cases.ANSWERS.read_text(encoding="utf-8").splitlines())
RECORDED = {record["case"]: record for record in RECORDS}
MANUAL = lake_cases.HERE.parents[1] / "docs" / "deeplake.md"

AGREEING = [case for case in CASES if not case.differs and not case.only]
DIFFERING = [case for case in CASES if case.differs]
OURS_ONLY = [case for case in CASES if case.only]


def with_ids(value: Any) -> Any:
    """tql prints a label's name where Deep Lake gives its id. No other text in the data is a class name."""
    if isinstance(value, list):
        return [with_ids(item) for item in value]
    return lake_data.CLASSES.index(value) if value in lake_data.CLASSES else value


@pytest.fixture(scope="module")
def run(tql: Command, tmp_path_factory: pytest.TempPathFactory) -> Runner:
    folder = tmp_path_factory.mktemp("deeplake")
    lake_seed.write(folder)

    def answer(case: Case) -> Answer:
        params = [f"--param={json.dumps(argument)}" for argument in case.arguments]
        command = [Path(tql.path).resolve(), case.query, "-d", case.table, "--json", "--seed=1", *params]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60, check=False)
        if done.returncode:
            return {"error": done.stderr}
        rows = [json.loads(line) for line in done.stdout.splitlines()]
        return {"columns": list(rows[0]) if rows else [], "rows": [with_ids(list(row.values())) for row in rows]}

    return answer


def close(a: Any, b: Any) -> bool:
    """Equality, to float32's precision where either side is a float."""
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(close, a, b))
    if {type(a), type(b)} in ({float}, {float, int}):
        return math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-6)
    return type(a) is type(b) and bool(a == b)


def same(a: Answer, b: Answer, compare: str) -> bool:
    """Whether two answers are alike in the sense of a case's `compare`."""
    if "error" in a or "error" in b:
        return False
    left, right = (Counter(map(json.dumps, answer["rows"])) for answer in (a, b))
    match compare:
        case "rows":
            return close(a["rows"], b["rows"])
        case "names":
            return bool(a["columns"] == b["columns"]) and close(a["rows"], b["rows"])
        case "unordered":
            return left == right
        case "count":
            return left.total() == right.total()
        case "repeats":
            return left.total() == right.total() and (len(left) < left.total()) == (len(right) < right.total())
        case "shares":
            alike = all(abs(left[row] - right[row]) <= 0.07 * left.total() for row in left)
            return left.total() == right.total() and left.keys() == right.keys() and alike
    raise ValueError(f"unknown comparison {compare!r}")


def expected(case: Case) -> Answer:
    """Evaluates a case's `ours` over the source tables."""
    tables = {name: [SimpleNamespace(**row) for row in rows] for name, rows in lake_data.tables().items()}
    value = eval(case.ours, {"np": np, "error": lambda text: {"error": text}, **tables})
    if isinstance(value, dict):
        return value
    rows = [row if isinstance(row, tuple) else (row,) for row in value]
    return {"rows": json.loads(json.dumps(rows, default=lambda array: array.tolist()))}


def check_ours(run: Runner, case: Case) -> Answer:
    ours, want = run(case), expected(case)
    if "error" in want:
        assert want["error"] in ours.get("error", ""), ours
    else:
        assert same(ours, want, case.compare), f"got {ours}, want {want}"
    return ours


def each(cases: list[Case]) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


@each(AGREEING)
def test_agrees(run: Runner, case: Case) -> None:
    ours, theirs = run(case), RECORDED[case.name]
    assert same(ours, theirs, case.compare), f"got {ours}, Deep Lake {theirs}"


@each(DIFFERING)
def test_differs(run: Runner, case: Case) -> None:
    theirs = RECORDED[case.name]
    assert "rows" in theirs
    assert not same(check_ours(run, case), theirs, case.compare)


@each(OURS_ONLY)
def test_runs_only_here(run: Runner, case: Case) -> None:
    assert "error" in RECORDED[case.name]
    assert "rows" in check_ours(run, case)


def test_recording_is_current() -> None:
    assert [case.name for case in CASES] == list(RECORDED)
    assert f"deeplake=={HEADER['deeplake']}" in (lake_cases.HERE / "requirements.txt").read_text().split()


def test_manual_lists_each_difference() -> None:
    manual = MANUAL.read_text(encoding="utf-8")
    assert set(re.findall(r'<a id="([\w-]+)">', manual)) == {case.differs for case in DIFFERING}
    lacking = manual.partition("## Only in TensorQL")[2].partition("\n## ")[0]
    assert [case.only for case in OURS_ONLY if case.only not in lacking] == []


def test_manual_has_the_counts() -> None:
    manual = MANUAL.read_text(encoding="utf-8")
    counts = [int(count) for count in re.findall(r"^\| (\d+) \|", manual, re.MULTILINE)]
    assert counts == [len(AGREEING), len(DIFFERING), len(OURS_ONLY)]
    assert f"Deep Lake {HEADER['deeplake']}" in manual
