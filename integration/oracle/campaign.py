"""Runs many random cases and counts their outcomes.

TQL_ORACLE_COUNT is the number of cases, and TQL_ORACLE_SEED the seed of the first; each later one takes the next.
So a failure is replayed with its seed and a count of 1.
"""

import os
import random
import tempfile
from collections import Counter
from itertools import groupby
from pathlib import Path

COMPARED = "compared by value"
NO_ROWS = "agreed on no rows"
BOTH_ERRED = "both erred"
CASES_PER_DATASET = 100


class Disagreement(Exception):
    pass


def run(make_data, check):
    """make_data(rng, folder) is a context manager. check(rng, data) returns an outcome or raises Disagreement."""
    first, count = int(os.environ.get("TQL_ORACLE_SEED", 0)), int(os.environ.get("TQL_ORACLE_COUNT", 600))
    outcomes, failures = Counter(), []
    for number, seeds in groupby(range(first, first + count), lambda seed: seed // CASES_PER_DATASET):
        with tempfile.TemporaryDirectory() as folder, make_data(random.Random(f"data {number}"), Path(folder)) as data:
            for seed in seeds:
                try:
                    outcomes[check(random.Random(seed), data)] += 1
                except Disagreement as failure:
                    failures.append(seed)
                    print(f"seed {seed}: {failure}", flush=True)
    print(f"\n{count} cases from seed {first}: {dict(outcomes.most_common())}")
    assert not failures, f"{len(failures)} cases disagree; the output has their queries"
    assert outcomes[COMPARED] >= 0.65 * count, "too few cases were compared by value"
