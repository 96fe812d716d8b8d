"""Write numpy.txt and duckdb.txt: seeded expressions with the answers of those two.

Usage: python generate.py FOLDER [SCALE]
"""

import itertools
import json
import random
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

rng = random.Random(1)
INTEGERS = ["int8", "int32", "int64", "uint8", "uint16"]
FLOATS = ["float32", "float64"]


def show(value: Any) -> str:
    if isinstance(value, np.ndarray):
        value = list(value) if value.ndim else value[()]
    if isinstance(value, list):
        return "[" + ",".join(map(show, value)) + "]"
    if isinstance(value, np.bool_):
        value = bool(value)
    if value is None or isinstance(value, (str, bool)):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def source(a: Any) -> str:
    return f"COL(RESHAPE({show(a.ravel())}, {list(a.shape)})::{a.dtype})"


def tensor(shape: list[int], dtype: str) -> Any:
    low = 0 if dtype[0] == "u" else -9
    values = np.array([rng.randint(low, 9) for _ in range(int(np.prod(shape)))])
    return (values / 4 if dtype in FLOATS else values).astype(dtype).reshape(shape)


def shape(rank: int, least: int = 1) -> list[int]:
    return [rng.randint(least, 3) for _ in range(rank)]


def wide(a: Any) -> Any:
    return a.astype("float64" if a.dtype.kind == "f" else "int64")


def subscript() -> str:
    dims = shape(rng.randint(1, 4))
    a = np.arange(np.prod(dims)).reshape(dims)
    parts: list[Any] = []
    texts, at = [], 0
    while at < len(dims) and (not parts or rng.random() < 0.8):
        n, kind = dims[at], rng.choice("ssiaam.")
        part: Any = rng.randrange(-n, n)
        text, used = str(part), 1
        if kind == "s":
            bounds = [rng.choice([None, rng.randint(-4, 4)]) for _ in range(2)]
            bounds.append(rng.choice([None, -2, -1, 2]))
            part = slice(*bounds)
            text = " : ".join("" if b is None else str(b) for b in bounds)
        elif kind == "a":
            part = tensor(rng.choice([[1], [2], [2, 1]]), "int64") % (2 * n) - n
            text = show(part)
        elif kind == "m":
            used = rng.randint(1, len(dims) - at)
            part = tensor(dims[at : at + used], "int8") > 0
            text = source(part)
        elif kind == "." and "..." not in texts:
            part, text, used = ..., "...", rng.randint(0, len(dims) - at)
        parts.append(part)
        texts.append(text)
        at += used
    if "..." in texts:
        parts += [slice(None)] * (len(dims) - at)
        texts += [":"] * (len(dims) - at)
    expr = f"{source(a)}[{', '.join(texts)}]"
    try:
        return f"{expr} => {show(a[tuple(parts)])}"
    except IndexError:
        return f"{expr} => error: cannot pair"


def operator() -> str:
    a, b = (tensor(shape(rng.randint(1, 3), 0), rng.choice(INTEGERS + FLOATS)) for _ in "ab")
    name, f = rng.choice(
        [("+", np.add), ("-", np.subtract), ("*", np.multiply), ("/", np.divide)]
        + [
            ("<", np.less),
            (">=", np.greater_equal),
            ("=", np.equal),
            ("!=", np.not_equal),
        ]
    )
    expr = f"{source(a)} {name} {source(b)}"
    try:
        return f"{expr} ~> {show(f(wide(a), wide(b)))}"
    except ValueError:
        return f"{expr} => error: cannot pair"


def reduction() -> str:
    a = tensor(shape(rng.randint(1, 3)), rng.choice(INTEGERS + FLOATS))
    functions: dict[str, Any] = {
        "L1_NORM": lambda x, axis: np.abs(x).sum(axis),
        "L2_NORM": lambda x, axis: np.sqrt((x * x).sum(axis)),
        "LINF_NORM": lambda x, axis: np.abs(x).max(axis),
    }
    for name in [
        "sum",
        "mean",
        "min",
        "max",
        "std",
        "any",
        "all",
        "argmax",
        "argmin",
        "count_nonzero",
    ]:
        functions[name.upper()] = getattr(np, name)
    name = rng.choice(list(functions))
    axis: Any = rng.choice([None, rng.randrange(-a.ndim, a.ndim)])
    if a.ndim == 3 and not name.startswith("ARG") and rng.random() < 0.3:
        axis = (2, 0)
    named = "" if axis is None else f", axis={show(np.array(axis))}"
    return f"{name}({source(a)}{named}) ~> {show(functions[name](wide(a), axis))}"


def unit(rows: Any) -> Any:
    return np.nan_to_num(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def other() -> str:
    n = rng.randint(1, 6)
    a, b, v = (tensor(s, rng.choice(INTEGERS + FLOATS)) for s in ([3, n], [2, n], [n]))
    x, y, w = wide(a), wide(b), wide(v)
    cube, order = tensor(shape(3), "int8"), rng.sample(range(3), 3)
    cosine = x[0] @ w / np.linalg.norm(x[0]) / np.linalg.norm(w)
    expr, value = rng.choice(
        [
            (f"DOT({source(a)}, {source(v)})", x @ w),
            (f"MAXSIM({source(a)}, {source(b)})", (unit(x) @ unit(y).T).max(0, initial=0).sum()),
            (
                f"COSINE_SIMILARITY({source(a[0])}, {source(v)})",
                None if np.isnan(cosine) else cosine,
            ),
            (f"HAMMING_DISTANCE({source(a[0])}, {source(v)})", (x[0] != w).sum()),
            (f"TRANSPOSE({source(cube)}, {order})", cube.transpose(order)),
            (f"NONZERO({source(cube)} > 0)", np.array(np.nonzero(cube > 0))),
            (f"PROD({source(a)}, axis=0)", x.prod(0)),
            (f"CLIP({source(a)}, -1, {source(v)})", np.clip(x, -1, w)),
            (f"({source(a)} + 0.0) // 0.1", x // 0.1) if a.dtype != "float32" else ("1 // 0.1", 1 // 0.1),
        ]
    )
    return f"{expr} ~> {show(value)}"


def scalars() -> Iterator[str]:
    longs = [f"({n})::BIGINT" for n in (0, -1, 7, -7, 3037000500, 2**63 - 1, -(2**63))]
    longs.append("NULL::BIGINT")
    unsigned = [f"{n}::UBIGINT" for n in (0, 3, 2**63, 2**64 - 1)]
    for group in (longs, unsigned):
        yield from (f"{a} {op} {b}" for a, b in itertools.product(group, group) for op in "+-*%")
    yield from (f"{a} {op} {b}" for a in longs for b in unsigned for op in ("<", "="))
    truths = ["TRUE", "FALSE", "NULL"]
    for a, b in itertools.product(truths, truths):
        yield from (f"{a} {op} {b}" for op in ("AND", "OR", "IS DISTINCT FROM"))
    for start, length in itertools.product((-7, -2, 0, 1, 3, 8), (-4, -1, 0, 2, 9)):
        yield f"SUBSTR('héllo', {start}, {length})"
    doubles = [
        "0.5",
        "2.5",
        "-3.5",
        "127.5",
        "255.4",
        "-0.0",
        "1e15",
        "1e16",
        "1e-5",
        "0.0001",
        "9.3e18",
        "1e39",
        "nan",
        "-inf",
    ]
    types = ["TINYINT", "UTINYINT", "BIGINT", "UBIGINT", "BOOLEAN", "VARCHAR"]
    yield from (f"'{x}'::DOUBLE::{t}" for x in doubles for t in types)
    texts = [
        " 12 ",
        "+3",
        "-2.5",
        "1e2",
        "128",
        "x",
        "",
        "9007199254740993.4",
        "yes",
        "0",
    ]
    yield from (f"'{x}'::{t}" for x in texts for t in ("TINYINT", "BIGINT", "BOOLEAN"))
    for digits in (-400, -19, -2, 0, 1, 400):
        yield from (f"ROUND({x}, {digits})" for x in ("1250::BIGINT", "(-149)::BIGINT", "(-1250.25)::DOUBLE"))


def like() -> str:
    text = "".join(rng.choices("aabé%", k=rng.randint(0, 5)))
    pattern = "".join(rng.choices(["a", "b", "É", "é", "%", "%", "_", "!%"], k=rng.randint(0, 4)))
    return f"'{text}' {rng.choice(['LIKE', 'ILIKE'])} '{pattern}' ESCAPE '!'"


def ask_duckdb(expr: str) -> str:
    try:
        return f"{expr} => {show(duckdb.execute('SELECT ' + expr).fetchall()[0][0])}"
    except (duckdb.ConversionException, duckdb.OutOfRangeException):
        return f"{expr} => error:"


def main(folder: Path, scale: int) -> None:
    warnings.simplefilter("ignore")
    duckdb.sql("SET error_on_division_by_zero = false")
    tensors = [case() for case in (subscript, operator, reduction, other) for _ in range(80 * scale)]
    # DuckDB overflows here, though the remainder is 0.
    skipped = f"({-(2**63)})::BIGINT % (-1)::BIGINT"
    plain = [e for e in scalars() if e != skipped] + [like() for _ in range(100 * scale)]
    for name, lines in (("numpy", tensors), ("duckdb", list(map(ask_duckdb, plain)))):
        (folder / f"{name}.txt").write_text("\n".join(["# Written by generate.py.", *lines, ""]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1)
