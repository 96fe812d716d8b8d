"""Random queries over two tables of scalars, each in TQL and in DuckDB's SQL."""

from dataclasses import dataclass, replace

import pyarrow as pa

from . import dtypes, duck
from .scalars import KINDS, WORDS, Expr, Expressions, alike
from .values import INTEGERS, number

COLUMNS = {dtype[0] + dtype.lstrip("uintfloa"): dtype for dtype in [*INTEGERS, "float32", "float64"]}
COLUMNS |= {"x": "float32", "y": "float64", "s": "text", "w": "text", "p": "bool", "q": "bool"}


def random_table(rng, rows):
    def column(dtype):
        nulls, wildness = rng.choice([0, 0.1, 0.1, 0.4]), rng.choice([0, 0.05, 0.3])
        values = [rng.choice(WORDS) if dtype == "text" else number(rng, dtype, wildness) for _ in range(rows)]
        return pa.array([None if rng.random() < nulls else value for value in values], "string" if dtype == "text" else dtype)

    return pa.table({"id": pa.array(range(rows), "int64")} | {name: column(dtype) for name, dtype in COLUMNS.items()})


@dataclass(frozen=True)
class Relation:
    """A query, whose SQL gives one more column, `pos`; or what follows FROM, where `position` is the SQL for that."""

    tql: str
    sql: str
    columns: list
    position: str = "pos"
    unmatched: tuple = ()  # for a join, SQL for all pairs of rows and for each row alone, any of which a condition may meet


def names(columns):
    return ", ".join(x.sql for x in columns)


class Query:
    def __init__(self, rng, other_path):
        self.rng, self.tables = rng, [("dataset", "t"), (f"'{other_path}'", "u")]
        self.probes = []  # SQL that evaluates each part that can fail, on every row that might reach it
        self.lazy = False  # whether an engine may leave some part unevaluated for some row
        self.merges_zeros = False  # whether 0.0 may stand for -0.0
        self.nestings, self.definitions = 2, []
        self.result = self.set_operation() if rng.random() < 0.15 else self.select()
        self.tql = ("WITH " + ", ".join(self.definitions) + " " if self.definitions else "") + self.result.tql
        self.sql = f"SELECT {names(self.result.columns)} FROM ({self.result.sql}) ORDER BY pos"

    def may_nest(self):
        self.nestings -= 1
        self.lazy = True
        return self.nestings >= 0

    def table(self, alias=""):
        tql, sql = self.rng.choice(self.tables if alias else self.tables[:1])
        prefix, suffix = (f"{alias}.", f" AS {alias}") if alias else ("", "")
        columns = [alike(prefix + name, dtype) for name, dtype in ({"id": "int64"} | COLUMNS).items()]
        return Relation(tql + suffix, sql + suffix, columns, prefix + "id")

    def derived(self, alias):
        kinds = self.rng.choices(KINDS, k=self.rng.randint(2, 4))
        inner = self.set_operation(kinds) if self.rng.random() < 0.2 else self.select(kinds)
        tql = f"({inner.tql})"
        if self.rng.random() < 0.4:
            name = f"named{len(self.definitions)}"
            self.definitions.append(f"{name} AS {tql}")
            tql = name
        columns = [alike(f"{alias}.{x.sql}", x.dtype) for x in inner.columns]
        renumbered = f"SELECT {names(inner.columns)}, {duck.sorted_position([])} AS pos FROM ({inner.sql})"  # a join needs small positions
        return Relation(f"{tql} AS {alias}", f"({renumbered}) AS {alias}", columns, f"{alias}.pos")

    def join(self):
        self.lazy = True
        a, b = self.table("a"), self.derived("b") if self.rng.random() < 0.15 and self.may_nest() else self.table("b")
        how = self.rng.choice(["JOIN", "INNER JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "CROSS JOIN"])
        unmatched = (f"{a.sql}, {b.sql}", f"{a.sql} LEFT JOIN {b.sql} ON false", f"{a.sql} RIGHT JOIN {b.sql} ON false")
        left, right, both = (Expressions(self, columns, unmatched) for columns in (a.columns, b.columns, a.columns + b.columns))
        key = left.any(self.rng.choice([0, 0, 1]))
        on = both.compared(self.rng.choice("=====<"), key, right.of(right.comparable(key.kind), 0))
        if self.rng.random() < 0.3:
            nestings, self.nestings = self.nestings, 0  # DuckDB has no subqueries in the conditions of outer joins
            on = alike(self.rng.choice(["{} AND {}", "{} AND {}", "{} OR {}"]), "bool", on, both.of("bool", 1))
            self.nestings = nestings
        joined = alike(f"{{}} {how} {{}}" + " ON {}" * (how != "CROSS JOIN"), None, a, b, on)
        return Relation(joined.tql, joined.sql, both.leaves, duck.join_position(a.position, b.position), unmatched)

    def source(self):
        chance = self.rng.random()
        if chance < 0.12 and self.may_nest():
            return self.derived("d")
        return self.join() if chance > 0.85 else self.table()

    def depth(self):
        return self.rng.choice([0, 1, 1, 1, 2, 2, 3])

    def where(self, rows, chance):
        if self.rng.random() >= chance:
            return alike("", None)
        self.lazy = True
        return alike(self.rng.choice([" WHERE {}", " WHERE {}", " WHERE NOT {}"]), None, rows.of("bool", self.rng.choice([1, 1, 2])))

    def select(self, kinds=None, limit=None, plain=False):
        """With kinds, its columns are exact and of those kinds. A plain one has no ORDER BY or LIMIT."""
        rng, source = self.rng, self.source()
        scope = Expressions(self, source.columns, source.unmatched or [source.sql])
        body = alike(" FROM {}{}", None, source, self.where(scope, 0.3 if kinds else 0.5))
        distinct, position = rng.random() < 0.12, source.position
        inexact = []
        if rng.random() < 0.3:
            body, scope, inexact = self.grouped(scope, body, position)
            position = duck.group_position(position)
        elif rng.random() < 0.15:
            inexact = [scope.transcendental(rng.randint(0, 1))]
        if kinds:
            items = [scope.of(kind, rng.randint(0, 1)) for kind in kinds]
        else:
            items = [scope.any(self.depth()) for _ in range(rng.randint(1, 2))] + inexact * (not distinct)
        columns = [replace(x, tql=f"c{i}", sql=f"c{i}") for i, x in enumerate(items)]
        keys, hidden = [], []
        if not plain and rng.random() < 0.4:
            keys = [x for x in columns if x.exact and rng.random() < 0.6]
            if not distinct and (not keys or rng.random() < 0.3):
                self.lazy = True
                key = scope.any(rng.randint(0, 1))
                keys.insert(rng.randint(0, len(keys)), replace(key, sql="hidden"))
                hidden = [f"{key.sql} AS hidden"]
        tql = f"SELECT {'DISTINCT ' * distinct}{', '.join(f'{x.tql} AS c{i}' for i, x in enumerate(items))}{body.tql}"
        sql = f"SELECT {', '.join([f'{x.sql} AS c{i}' for i, x in enumerate(items)] + hidden)}, {position} AS pos{body.sql}"
        if distinct:
            self.merges_zeros = True
            sql = f"SELECT {names(columns)}, {duck.group_position('pos')} AS pos FROM ({sql}) GROUP BY ALL"
        return self.ordered(Relation(tql, sql, columns), keys, "" if plain else limit)

    def grouped(self, rows, body, position):
        """Returns the clauses up to HAVING, what may be selected after them, and some aggregates that are not exact."""
        self.lazy = self.merges_zeros = True
        nestings, self.nestings = self.nestings, 0
        keys = [rows.any(self.rng.choice([0, 0, 1])) for _ in range(self.rng.choice([0, 1, 1, 1, 2]))]
        # DuckDB would merge a key's AND with one around it, and then not know the key.
        keys = [replace(x, sql=f"CAST({x.sql} AS BOOLEAN)") if x.kind == "bool" else x for x in keys]
        if keys:
            body = alike("{} GROUP BY " + ", ".join(["{}"] * len(keys)), None, body, *keys)
        exact, inexact = ([rows.aggregate(exact, position) for _ in range(2)] for exact in (True, False))
        groups = Expressions(self, keys + exact, [body.sql.removeprefix(" FROM ")])
        for x in exact + inexact:
            groups.fallible(x)
        if keys and self.rng.random() < 0.3:
            body = alike("{} HAVING {}", None, body, groups.of("bool", 1))
        self.nestings = min(nestings, 0)
        return body, groups, inexact

    def ordered(self, relation, keys, limit=None):
        tql, sql = relation.tql, relation.sql
        if keys:
            ways = [(self.rng.choice(["", "ASC", "DESC"]), self.rng.choice(["", "", "NULLS FIRST", "NULLS LAST"])) for _ in keys]
            tql += " ORDER BY " + ", ".join(" ".join([x.tql, *filter(None, way)]) for x, way in zip(keys, ways, strict=True))
            position = duck.sorted_position([duck.sort_key(x.sql, x.dtype, *way) for x, way in zip(keys, ways, strict=True)])
            sql = f"SELECT {names(relation.columns)}, {position} AS pos FROM ({sql})"
        if limit is None and self.rng.random() < 0.25:
            limit = f" LIMIT {self.rng.choice([0, *range(1, 13), 1000])}" + self.rng.choice(["", "", " OFFSET 1", " OFFSET 3"])
        if limit:
            self.lazy = True
            tql, sql = tql + limit, f"FROM ({sql}) ORDER BY pos{limit}"
        return Relation(tql, sql, relation.columns)

    def set_operation(self, kinds=None):
        """SQL leaves its order open, so it is sorted by every column."""
        self.lazy = self.merges_zeros = True
        op = self.rng.choice(["UNION", "UNION", "INTERSECT", "EXCEPT"]) + self.rng.choice(["", " ALL"])
        if not kinds and self.rng.random() < 0.25:
            table = self.table()
            rows = Expressions(self, table.columns, [table.sql])
            both = alike(f"SELECT * FROM {{0}}{{1}} {op} SELECT * FROM {{0}}{{2}}", None, table, self.where(rows, 1), self.where(rows, 1))
            return self.ordered(Relation(both.tql, f"SELECT *, 0 AS pos FROM ({both.sql})", table.columns), table.columns[:1])
        kinds = kinds or self.rng.choices(KINDS, k=self.rng.choice([1, 1, 2]))
        a, b = (self.select(kinds, plain=True) for _ in range(2))
        columns = [Expr(x.tql, x.sql, dtypes.common(x, y)) for x, y in zip(a.columns, b.columns, strict=True)]
        sides = []
        for side in (a, b):
            items = [f"{duck.cast(x, to.dtype)} AS {x.sql}" for x, to in zip(side.columns, columns, strict=True)]
            sides.append(f"SELECT {', '.join(items)} FROM ({side.sql})")
        self.probes += sides
        return self.ordered(Relation(f"{a.tql} {op} {b.tql}", f"SELECT *, 0 AS pos FROM ({f' {op} '.join(sides)})", columns), columns)
