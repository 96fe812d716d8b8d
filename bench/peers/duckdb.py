"""DuckDB, on tables in memory, and its command line on a database file."""

from functools import cache, partial
from importlib.resources import files
from pathlib import Path

import duckdb

from peers.contender import Phrasings, columns_of, process, query, serve, stored
from reference import sources


@cache
def _database(source: str) -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.register("source", sources.read(source))
    database.execute("CREATE TYPE splits AS ENUM ('train', 'val', 'test')")
    columns = "* REPLACE (split::splits AS split)" if source == "table" else "*"
    database.execute(f"CREATE TABLE t AS SELECT {columns} FROM source")
    database.unregister("source")
    return database


def _fetched(source: str, statements: dict[str, str]) -> Phrasings:
    database = _database(source)

    def fetch(statement: str) -> object:
        return database.execute(statement).to_arrow_table()

    return {name: query(partial(fetch, statement), columns_of) for name, statement in statements.items()}


def _ids(source: str, clauses: str) -> Phrasings:
    return _fetched(source, {name: f"SELECT {name} FROM t {clauses}" for name in ("id", "rowid")})


def _sort() -> Phrasings:
    database = _database("table")
    kept = query(
        lambda: database.execute("CREATE OR REPLACE TEMP TABLE sorted AS SELECT id FROM t ORDER BY score"),
        lambda _: columns_of(database.execute("FROM sorted").to_arrow_table()),
    )
    return {**_ids("table", "ORDER BY score"), "into a table": kept}


def _nearest() -> Phrasings:
    probe = f"'{sources.probe().tolist()}'::FLOAT[{sources.DIMENSIONS}]"
    return _ids("vectors", f"ORDER BY array_cosine_distance(embedding, {probe}) LIMIT 10")


def _count() -> Phrasings:
    def write(location: str) -> None:
        Path(location).mkdir()
        _database("table").execute(f"ATTACH '{location}/t.duckdb' AS copy; COPY FROM DATABASE memory TO copy; DETACH copy")

    # The program itself, and not the Python script that its package puts on the path.
    program, folder = files("duckdb_cli") / "duckdb", stored("duckdb", duckdb.__version__, "table", write)
    return {"read-only": process(str(program), "-readonly", "-csv", f"{folder}/t.duckdb", "SELECT COUNT(*) FROM t WHERE label = 3")}


if __name__ == "__main__":
    serve(
        duckdb.__version__,
        {
            "Q1": lambda: _ids("table", "WHERE label = 3"),
            "Q2": lambda: _ids("table", "WHERE score > 0.9::FLOAT AND split = 'train'::splits"),
            "Q3": lambda: _ids("table", "ORDER BY score DESC LIMIT 100"),
            "Q4": _sort,
            "Q5": lambda: _fetched("table", {"avg": "SELECT label, COUNT(*), AVG(score) FROM t GROUP BY label"}),
            "Q6": lambda: _ids("table", "WHERE caption LIKE '%word%'"),
            "Q7": _nearest,
            "Q8": lambda: _ids("fashion", "WHERE list_avg(image) > 100"),
            "Q9": _count,
        },
    )
