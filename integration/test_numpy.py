"""Random tensor expressions give NumPy's values, shapes and dtypes. oracle/campaign.py says how to run more."""

import re
import warnings
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pyarrow as pa
from engine import QueryError
from oracle import campaign, reference
from oracle.campaign import Disagreement
from oracle.samples import from_arrow, matches, sample, to_arrow
from oracle.tensors import ERROR, STATISTICS, Tensor, Tensors, apply, random_columns, reduced_dtype
from oracle.values import is_float

VALUE_ERROR = re.compile("overflows|out of range|shape|cannot be zero|a crop needs|4 numbers")


def grouped(rng, x, source, keys):
    """A query that stacks or reduces x by group, and its result."""
    groups = {}
    for key, row in zip(keys, x.rows, strict=True):
        groups.setdefault(key, []).append(row)

    def over_groups(dtype, rank, function, **options):
        members = [ERROR if any(row is ERROR for row in rows) else rows for rows in groups.values()]
        return apply("", dtype, rank, function, replace(x, rows=members), **options)

    name, axis = rng.choice(STATISTICS), rng.randint(-3, x.rank)
    stacks, value = axis < -1 or x.rank == 0, x.tql
    if stacks and not value.isalnum() or rng.random() < 0.3:  # outside a reduction, an expression would be given the stacked columns
        value, source = "v", f"FROM (SELECT k, {value} AS v {source})"
    dtype = reduced_dtype(name, x.dtype)

    def all_elements(rows):
        present = [row for row in rows if row is not None] or [sample(np.zeros(0, x.dtype))]
        flat = sample(*(np.concatenate([row[k].ravel() for row in present]) for k in range(2)))
        return reference.reduce(name, flat, None, dtype, reference.group_fold)

    def along_rows(rows):
        stacked = reference.stack(rows, x.dtype, x.rank)
        return stacked and reference.reduce(name, stacked, [0], dtype, reference.group_fold)

    def within_rows(rows):
        reduced = [row and reference.reduce(name, row, [axis - 1], dtype) for row in rows]
        stacked = reference.stack(reduced, dtype, x.rank - 1)
        return stacked and stacked._replace(slack=max(np.max(row.slack, initial=0) for row in [*reduced, stacked] if row))

    if stacks:
        want = over_groups(x.dtype, x.rank + 1, lambda rows: reference.stack(rows, x.dtype, x.rank))
        return f"SELECT {value} AS v {source} GROUP BY k", want
    written, rank, function = {-1: ("", 0, all_elements), 0: (", axis=0", x.rank, along_rows)}.get(
        axis, (f", axis={axis}", x.rank, within_rows)
    )
    return f"SELECT {name}({value}{written}) AS r {source} GROUP BY k", over_groups(dtype, rank, function, exact=not is_float(dtype))


def random_query(rng, columns, keys):
    tensors, form = Tensors(rng, columns), rng.choice(["select"] * 7 + ["group", "group", "filter"])
    x = tensors.expression(rng.choice([1, 1, 2, 2, 3]) - (form == "group"), inner=form != "select")
    ids, source = range(len(keys)), "FROM dataset"
    if x.samples() and any(row is ERROR for row in x.rows) and rng.random() < 0.7:
        ids = [i for i in ids if x.rows[i] is not ERROR]
    if form == "group" and x.rank > 0:  # the shape of a stack of nothing but NULLs comes from the schema, which NumPy lacks
        ids = [i for i in ids if any(keys[j] == keys[i] and x.rows[j] is not None for j in ids)]
    if len(ids) < len(keys):
        source += f" WHERE id IN ({', '.join(map(str, [-1, *ids]))})"
    x = replace(x, rows=[x.rows[i] for i in ids])
    if form == "group":
        return grouped(rng, x, source, [keys[i] for i in ids])
    if form == "filter" and len(ids) == len(keys):
        name = rng.choice(["ANY", "ALL"])
        test = apply(name + "({})", "bool", 0, lambda y: reference.reduce(name, y, None, "bool"), tensors.condition(x))
        rows = [row if row is ERROR else sample(i) for i, row in enumerate(test.rows) if row is ERROR or row and row.data]
        return f"SELECT id WHERE {test.tql}", Tensor("id", "int64", 0, rows, lazy=True)
    return f"SELECT {x.tql} AS v {source}", x


def judge(driver, dataset, query, want):
    must_fail = any(row is ERROR for row in want.rows)
    try:
        dtype, rows = from_arrow(driver.query(dataset, query).column(0))
    except QueryError as error:
        if must_fail and VALUE_ERROR.search(str(error)) and "internal error" not in str(error):
            return campaign.BOTH_ERRED
        raise Disagreement(f"{query}\n  refused: {error}") from None
    if must_fail and want.lazy:
        return "set aside: only NumPy erred, in a part that may go unevaluated"
    if must_fail:
        raise Disagreement(f"{query}\n  no error, want one in row {[row is ERROR for row in want.rows].index(True)}")
    if (dtype, len(rows)) != (want.dtype, len(want.rows)):
        raise Disagreement(f"{query}\n  {len(rows)} rows of {dtype}, want {len(want.rows)} of {want.dtype}")
    for i, (got, expected) in enumerate(zip(rows, want.rows, strict=True)):
        if not matches(got, expected, want.exact):
            raise Disagreement(
                f"{query}\n  row {i} is {got}\n  want {expected and np.ma.array(expected.data, mask=expected.null).tolist()}"
            )
    return campaign.COMPARED if rows else campaign.NO_ROWS


def test_random_expressions(tql, driver):
    @contextmanager
    def make_data(rng, folder):
        columns = random_columns(rng)
        keys = [rng.choice([2, 0, 1, None]) for _ in columns["i"].rows]
        arrays = {name: to_arrow(x.rows, x.dtype, x.rank) for name, x in columns.items()}
        tql.import_table(pa.table(arrays | {"id": range(len(keys)), "k": pa.array(keys, "int8")}), folder / "t")
        yield folder / "t", columns, keys

    def check(rng, data):
        dataset, columns, keys = data
        return judge(driver, dataset, *random_query(rng, columns, keys))

    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", RuntimeWarning)
        campaign.run(make_data, check)
