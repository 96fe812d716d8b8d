"""Says in DuckDB's SQL what TQL means. Every deliberate difference between the two is here or in dtypes.py.

Each function takes operands with `sql`, `dtype` and `constants`, and returns SQL.
"""

import duckdb

from .dtypes import rounded
from .values import is_float, is_integer, literal_dtype, quoted

TYPES = {
    "int8": "TINYINT",
    "int16": "SMALLINT",
    "int32": "INTEGER",
    "int64": "BIGINT",
    "uint8": "UTINYINT",
    "uint16": "USMALLINT",
    "uint32": "UINTEGER",
    "uint64": "UBIGINT",
    "float32": "FLOAT",
    "float64": "DOUBLE",
    "text": "VARCHAR",
    "bool": "BOOLEAN",
}
VALUE_ERRORS = (duckdb.ConversionException, duckdb.OutOfRangeException)


def connect():
    connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False, "autoload_known_extensions": False})
    connection.execute("PRAGMA disable_optimizer")  # on a few rows it costs more than it saves
    return connection


def literal(value):
    """A literal with a point is a float64, not a decimal, and any other has 64 bits."""
    return f"{quoted(str(value))}::{TYPES[literal_dtype(value)]}"


def cast(x, dtype):
    return x.sql if x.dtype == dtype else f"CAST({x.sql} AS {TYPES[dtype]})"


def text(x):
    """NaN has no sign."""
    return f"replace({cast(x, 'text')}, '-nan', 'nan')" if is_float(x.dtype) else cast(x, "text")


def parsed(x, dtype):
    """Text beyond float32's range is an error, not infinity."""
    return f"CAST(CAST({x.sql} AS DOUBLE) AS FLOAT)" if dtype == "float32" else cast(x, dtype)


def wide(x):
    return f"CAST({x.sql} AS HUGEINT)"


def arithmetic(op, a, b, dtype):
    """Integers are exact until the result must fit 64 bits. // floors, and it and % give NULL for zero."""
    x, y = (cast(a, dtype), cast(b, dtype)) if is_float(dtype) else (wide(a), wide(b))
    if op in ("//", "%"):
        y = f"nullif({y}, 0)"
    result = f"({x} {op} {y})"
    if op == "//":
        result = f"({result} - CAST(sign({x} % {y}) * sign({y}) < 0 AS INTEGER))"
    return f"CAST({result} AS {TYPES[dtype]})"


def number_function(name, x, dtype, *more):
    """ABS, FLOOR, CEIL, ROUND and negation keep integers exact. Functions of float32 are worked out in float64."""
    if is_integer(dtype) and name in ("FLOOR", "CEIL"):
        return cast(x, dtype)
    arguments = [cast(x, "float64") if is_float(dtype) else wide(x), *more]
    return narrowed(f"{name}({', '.join(arguments)})", dtype)


def narrowed(sql, dtype):
    """A computed float32 overflows to infinity; only CAST refuses."""
    if dtype != "float32":
        return f"CAST({sql} AS {TYPES[dtype]})"
    return f"coalesce(TRY_CAST({sql} AS FLOAT), CAST({sql} * 'inf'::DOUBLE AS FLOAT))"


def compare(op, a, b):
    """NaN is unordered, numbers compare by true value, and a literal beside float32 is first rounded to that."""
    if not is_float(a.dtype) and not is_float(b.dtype):
        return f"({wide(a)} {op} {wide(b)})" if is_integer(a.dtype) else f"({a.sql} {op} {b.sql})"
    x, y = as_compared(a, b), as_compared(b, a)
    cases = f"WHEN isnan(abs({x}) + abs({y})) THEN {op in ('!=', '<>')}"
    if {a.dtype, b.dtype} & {"int64", "uint64"} and not rounds(a, b) and not rounds(b, a):
        cases += f" WHEN {x} = {y} THEN {wide(a)} {op} {wide(b)}"
    return f"CASE {cases} ELSE {x} {op} {y} END"


def rounds(x, other):
    return x.constants is not None and other.dtype == "float32"


def as_compared(x, other):
    return literal(float(rounded(x.constants[0], "float32"))) if rounds(x, other) else cast(x, "float64")


def in_subquery(x, member, source):
    """NaN is in no set. Two numbers that the data never holds stand for it."""
    if is_float(x.dtype):
        left, right = (f"if(isnan({e.sql}), {stand_in}, {cast(e, 'float64')})" for e, stand_in in [(x, "0.987e0"), (member, "0.789e0")])
    else:
        left, right = (wide(e) if is_integer(e.dtype) else e.sql for e in (x, member))
    return f"({left} IN (SELECT {right} FROM {source}))"


def aggregate(name, x, distinct, dtype, position):
    """SUM must fit 64 bits. STD is the population's, and NaN rather than an error if a value is not finite."""
    prefix = "DISTINCT " if distinct else ""
    if name == "STD":
        value = cast(x, "float64")
        return f"if(bool_or(NOT isfinite({value})), 'nan'::DOUBLE, stddev_pop({prefix}{value}) FILTER (isfinite({value})))"
    if name == "PROD":
        name = "product"  # a float in DuckDB, so integers are compared only while it is exact
    order = f" ORDER BY {position}" if is_float(x.dtype) and not distinct else ""  # with extremes, the order of adding shows
    return f"CAST({name}({prefix}{x.sql}{order}) AS {TYPES[dtype]})"


def sort_key(column, dtype, direction, nulls):
    """NaN lies between the numbers and NULL in both directions."""
    nan_place = f"isnan({column}) {nulls}, " if is_float(dtype) else ""
    return f"{nan_place}{column} {direction} {nulls}"


# TQL's rows always have an order, and DuckDB's do not. So each relation carries its order in a column, `pos`.


def join_position(left, right):
    """The left side's order, then the right's, with unmatched right rows last."""
    return f"coalesce({left}, 1000000) * 1000000 + coalesce({right}, 0)"


def group_position(position):
    """Groups and distinct rows come in order of first appearance."""
    return f"min({position})"


def sorted_position(keys):
    """Sorts are stable in both directions."""
    return f"row_number() OVER (ORDER BY {', '.join([*keys, 'pos'])})"
