"""Random scalar queries give DuckDB's rows, in TQL's order and dtypes. oracle/campaign.py says how to run more."""

import math
import re
from contextlib import contextmanager

import duckdb
import pyarrow as pa
from engine import QueryError
from oracle import campaign, duck
from oracle.campaign import Disagreement
from oracle.queries import Query, random_table

VALUE_ERROR = re.compile("overflows|out of range|is not an? ")


def same(got, want, column, query):
    if not isinstance(got, float) or not isinstance(want, float):
        return got == want and type(got) is type(want)
    if math.isnan(got) or math.isnan(want):
        return math.isnan(got) and math.isnan(want)
    if not column.exact:
        return math.isclose(got, want, rel_tol=1e-6 if column.dtype == "float32" else 1e-9, abs_tol=1e-300)
    return got == want and (query.merges_zeros or math.copysign(1, got) == math.copysign(1, want))


def ask_duckdb(connection, sql):
    try:
        return connection.execute(sql).fetchall()
    except duck.VALUE_ERRORS as error:
        return error
    except duckdb.Error as error:
        raise Disagreement(f"{sql}\n  DuckDB refused: {error}") from error


def judge_errors(query, connection, got, want):
    if isinstance(got, QueryError) and not VALUE_ERROR.search(str(got)):
        raise Disagreement(f"{query.tql}\n  refused: {got}")
    if isinstance(got, Exception) and isinstance(want, Exception):
        return campaign.BOTH_ERRED
    if query.lazy and isinstance(want, Exception):
        return "set aside: only DuckDB erred, in a part that may go unevaluated"
    if query.lazy and any(isinstance(ask_duckdb(connection, probe), Exception) for probe in query.probes):
        return "set aside: only TQL erred, and DuckDB does too on a part of the query"
    raise Disagreement(f"{query.tql}\n  only one erred: {got if isinstance(got, Exception) else want!r}")


def judge_rows(query, got, want):
    columns = query.result.columns
    if got.schema.types != [pa.type_for_alias("string" if x.dtype == "text" else x.dtype) for x in columns]:
        raise Disagreement(f"{query.tql}\n  dtypes {got.schema.types}, want {[x.dtype for x in columns]}")
    if got.num_rows != len(want):
        raise Disagreement(f"{query.tql}\n  {got.num_rows} rows, want {len(want)}")
    for k, column in enumerate(columns):
        for row, value in enumerate(got.column(k).to_pylist()):
            if not same(value, want[row][k], column, query):
                raise Disagreement(f"{query.tql}\n  row {row} of {column.sql} is {value!r}, want {want[row][k]!r}")
    return campaign.COMPARED if want else campaign.NO_ROWS


def test_random_queries(tql, driver):
    connection = duck.connect()

    @contextmanager
    def make_data(rng, folder):
        for name, rows in [("t", rng.choice([6, 12, 20, 30, 70])), ("u", rng.choice([1, 5, 12]))]:
            parquet = tql.import_table(random_table(rng, rows), folder / name)
            connection.execute(f"CREATE OR REPLACE TABLE {name} AS FROM read_parquet(?)", [str(parquet)])
        yield folder

    def check(rng, folder):
        query = Query(rng, folder / "u")
        want = ask_duckdb(connection, query.sql)
        try:
            got = driver.query(folder / "t", query.tql)
        except QueryError as error:
            got = error
        if isinstance(got, Exception) or isinstance(want, Exception):
            return judge_errors(query, connection, got, want)
        return judge_rows(query, got, want)

    with connection:
        campaign.run(make_data, check)
