"""Random tensor expressions. Each is evaluated as it is built, so that the generator can pick operands that fit."""

from dataclasses import dataclass, replace

import numpy as np

from . import dtypes, reference
from .samples import Refused, sample
from .values import INTEGERS, is_float, literal_dtype, literal_number, number

NUMBERS = [*INTEGERS, "uint8", "float16", "float32", "float32", "float32", "float64", "float64"]
STATISTICS = ["SUM", "AVG", "MIN", "MAX", "PROD", "STD"]
ERROR = "an error"


@dataclass(frozen=True)
class Tensor:
    tql: str
    dtype: str
    rank: int
    rows: list  # for each row a Sample, None or ERROR
    constants: list | None = None
    exact: bool = True  # if not, its last digits or the sign of its zeros may differ, and nothing is computed from it
    lazy: bool = False  # whether some operand may go unevaluated

    def samples(self):
        return [x for x in self.rows if x is not None and x is not ERROR]


def random_columns(rng):
    """Columns by name. Within a row the ragged ones share their lengths n and m, so that many pairs broadcast."""
    count, d, h, w = rng.choice([3, 6, 10]), rng.choice([2, 3, 3, 8, 37]), rng.randint(1, 4), rng.choice([1, 2, 3, 9])
    sizes = [{"n": rng.choice([0, 1, 2, 2, 3, 3, 5]), "m": rng.randint(1, 3)} for _ in range(count)]
    shapes = [(), (), (), (d,), (d,), (d,), ("n",), ("n",), ("n",), ("m",), (h, w), (h, w), (w,), (h, 1), (h, w, 3), (h, d)]
    shapes += [("m", "n"), ("m", "n"), ("m", d), ("m", 2, "n"), ("n", 4), ("m", 4), (4,)]

    def column(name, shape, dtype):
        wildness, holes, nulls = rng.choice([0, 0, 0.03, 0.2]), rng.choice([0, 0, 0, 0.1]), rng.choice([0, 0, 0.2])
        rows = []
        for size in sizes:
            lengths = [size.get(axis, axis) for axis in shape]
            data = np.array([number(rng, dtype, wildness) for _ in np.ndindex(*lengths)], dtype).reshape(lengths)
            null = np.array([rng.random() < holes for _ in range(data.size)], bool).reshape(lengths)
            rows.append(None if shape != ("n", 4) and rng.random() < nulls else sample(data, null))
        return Tensor(name, dtype, len(shape), rows)

    columns = [column(f"t{i}", shape, rng.choice([*NUMBERS, "bool"])) for i, shape in enumerate(shapes)]
    columns += [column("i", (), "int32"), column("picks", ("n",), "int16"), column("keep", ("n",), "bool")]
    return {x.tql: x for x in columns}


def apply(tql, dtype, rank, function, *operands, nulls_win=True, exact=True, lazy=False):
    def row(*values):
        if any(x is ERROR for x in values):
            return ERROR
        if nulls_win and any(x is None for x in values):
            return None
        try:
            return function(*values)
        except (Refused, ValueError, IndexError):
            return ERROR

    rows = [row(*values) for values in zip(*(x.rows for x in operands), strict=True)]
    return Tensor(tql.format(*(x.tql for x in operands)), dtype, rank, rows, None, exact, lazy or any(x.lazy for x in operands))


def elementwise(tql, dtype, function, *operands, **options):
    return apply(tql, dtype, max(x.rank for x in operands), function, *operands, **options)


def compared_with(x, other):
    """A literal beside a narrow float is first rounded to that."""
    if x.constants is None or other.dtype not in ("float16", "float32"):
        return x
    near = np.array([float(dtypes.rounded(c, other.dtype)) for c in x.constants]).reshape(x.rows[0].data.shape)
    return replace(x, rows=[sample(near)] * len(x.rows))


def reduced_dtype(name, dtype):
    if name in ("SUM", "PROD"):
        return dtypes.total(dtype)
    if name in ("MIN", "MAX"):
        return dtype
    return "bool" if name in ("ANY", "ALL", "ALL_STRICT") else "int64" if name in ("ARGMIN", "ARGMAX", "COUNT_NONZERO") else "float64"


class Tensors:
    """Each expression depends on a column, so that only literals are constant."""

    def __init__(self, rng, columns):
        self.rng, self.columns, self.count = rng, columns, len(columns["i"].rows)
        self.makers = [self.arithmetic, self.subscript, self.reduction] * 4 + [self.comparison, self.shape, self.vector] * 2
        self.makers += [self.function, self.function, self.cast, self.logic, self.truth, self.box, self.array, self.choice]

    def expression(self, depth, inner=True):
        """An inner one is exact and has a value in some row. The outermost may also be an error in every row."""
        for _ in range(20 * (depth > 0)):
            x = self.rng.choice(self.makers)(depth - 1)
            if x is None or inner and not x.exact:
                continue
            errors = sum(row is ERROR for row in x.rows)
            if (x.samples() or errors and not inner) and (not errors or self.rng.random() < (0.1 if inner else 0.25)):
                return x
        return self.rng.choice([x for x in self.columns.values() if x.samples()])

    def such_that(self, depth, wanted):
        for attempt in range(12):
            if wanted(x := self.expression(depth if attempt < 3 else 0)):
                return x
        return self.rng.choice([x for x in self.columns.values() if wanted(x)] or [None])

    def tensor(self, depth):
        return self.such_that(depth, lambda x: x.rank > 0 and x.samples())

    def constant(self, values):
        flat = np.array(values, object).ravel().tolist()
        dtype = max(map(literal_dtype, flat))
        tql = self.rng.choice(["", "ARRAY"]) + repr(values) if isinstance(values, list) else repr(values)
        return Tensor(tql, dtype, np.ndim(values), [sample(np.array(values, dtype))] * self.count, flat)

    def literal(self, shape=()):
        floating = self.rng.random() < 0.4
        values = [literal_number(self.rng, floating) for _ in np.ndindex(*shape)]
        values = values if floating or not shape else [min(value, 2**63 - 1) for value in values]
        return self.constant(np.array(values, object).reshape(shape).tolist())

    def partner(self, x, depth):
        """Something that is likely to broadcast with x."""
        shape, chance = self.rng.choice(x.samples()).data.shape, self.rng.random()
        if chance < 0.25:
            return self.literal()
        if chance < 0.4 and 0 < np.prod(shape) < 40:
            return self.literal([self.rng.choice([n, n, 1]) for n in shape[self.rng.randint(0, len(shape)) :]])

        def fits(y):
            return y.samples() and all(a == b or 1 in (a, b) for a, b in zip(shape[::-1], y.samples()[0].data.shape[::-1], strict=False))

        return self.such_that(self.rng.randint(0, depth), fits if chance < 0.97 else Tensor.samples)

    def pair(self, depth):
        x = self.expression(depth)
        return self.rng.sample([x, self.partner(x, depth)], 2)

    def arithmetic(self, depth):
        op, (a, b) = self.rng.choice(["+", "-", "*", "/", "//", "%"]), self.pair(depth)
        working = dtype = dtypes.floating(a, b) if op == "/" else dtypes.arithmetic(a, b)
        if op == "/" and a.rank > 0 and a.dtype in dtypes.NARROW:
            dtype, working = "float32", "float32" if dtypes.suits_float32(b) else "float64"
        return elementwise(f"({{}} {op} {{}})", dtype, lambda x, y: reference.arithmetic(op, x, y, working, dtype), a, b)

    def comparison(self, depth):
        op, (a, b) = self.rng.choice(list(reference.COMPARISONS)), self.pair(depth)
        return elementwise(f"({{}} {op} {{}})", "bool", lambda x, y: reference.compare(op, x, y), compared_with(a, b), compared_with(b, a))

    def function(self, depth):
        name, x = self.rng.choice(["-", "ABS", "FLOOR", "CEIL", "ROUND", "SQRT", "EXP", "LN", "ISNAN", "CLIP"]), self.tensor(depth)
        if name == "ISNAN":
            return elementwise("ISNAN({})", "bool", lambda y: sample(np.isnan(y.data), y.null), x)
        if name == "CLIP":
            operands = [x, self.partner(x, 0), self.literal()]
            dtype = dtypes.arithmetic(*operands)
            return elementwise("CLIP({}, {}, {})", dtype, lambda *y: reference.clip(*y, dtype), *operands, exact=not is_float(dtype))
        dtype = dtypes.floating(x) if name in ("SQRT", "EXP", "LN") else dtypes.arithmetic(x)
        dtype = "int64" if name == "-" and dtype == "uint64" else dtype
        return elementwise(
            f"({name}({{}}))", dtype, lambda y: reference.number_function(name, y, dtype), x, exact=name not in ("EXP", "LN")
        )

    def cast(self, depth):
        dtype = self.rng.choice([*NUMBERS, "bool"])
        return elementwise(f"CAST({{}} AS {dtype})", dtype, lambda x: reference.cast(x, dtype), self.tensor(depth))

    def condition(self, x):
        """Booleans of x's shape."""
        op, bound = self.rng.choice(list(reference.COMPARISONS)), compared_with(self.constant(self.rng.randint(0, 3)), x)
        return x if x.dtype == "bool" else elementwise(f"({{}} {op} {{}})", "bool", lambda a, b: reference.compare(op, a, b), x, bound)

    def logic(self, depth):
        x = self.tensor(depth)
        y, either = self.partner(x, 0), self.rng.random() < 0.5
        a = self.condition(x)
        if y.constants is not None:
            return elementwise("(NOT {})", "bool", lambda v: sample(~v.data, v.null), a)

        def junction(u, v):
            if v is None and y.rank == 0:  # a NULL scalar meets each element
                v = sample([False], True)
            return None if u is None or v is None else reference.junction(either, u, v)

        return elementwise(f"({{}} {'OR' if either else 'AND'} {{}})", "bool", junction, a, self.condition(y), nulls_win=False, lazy=True)

    def truth(self, depth):
        x, name = self.tensor(depth), self.rng.choice(["LOGICAL_AND", "LOGICAL_OR", "LOGICAL_NOT", "NONZERO", "CONTAINS", "IN"])
        if name == "LOGICAL_NOT":
            return elementwise("LOGICAL_NOT({})", "bool", lambda y: sample(np.logical_not(y.data), y.null), x)
        if name == "NONZERO":
            return apply("NONZERO({})", "int64", min(x.rank, 2), reference.nonzero, x)
        if name == "CONTAINS":
            value = compared_with(self.literal(), x)
            return apply("CONTAINS({}, {})", "bool", 0, lambda a, b: sample(reference.compare("=", a, b).data.any()), x, value)
        if name == "IN":
            items = [compared_with(self.literal(), x) for _ in range(2)]
            return elementwise(
                "({} IN ({}, {}))", "bool", lambda y, *v: reference.junction(True, *(reference.compare("=", y, u) for u in v)), x, *items
            )
        return elementwise(name + "({}, {})", "bool", lambda a, b: reference.logical(name == "LOGICAL_OR", a, b), x, self.tensor(0))

    def index(self):
        if self.rng.random() < 0.2:
            return self.columns["i"]
        return self.constant(self.rng.choice([0, 0, 0, 1, 1, -1, -1, 2, -2, 3, -4, 2**63 - 1, -(2**63)]))

    def subscript(self, depth):
        x, rng = self.tensor(depth), self.rng
        if rng.random() < 0.15:
            mask = rng.choice([self.condition(x), self.columns["keep"]])
            return apply("{}[{}]", x.dtype, x.rank - mask.rank + 1, lambda y, m: reference.subscript(y, [m]), x, mask)
        parts = []  # Ellipsis, a Tensor, or a slice's three bounds
        for _ in range(rng.randint(1, x.rank)):
            bounds = [self.index() if rng.random() < 0.4 else None for _ in range(3)]
            listed = [self.constant([0, -1]), self.constant([1, 0, 7]), self.constant([[0], [1]]), self.columns["picks"]]
            listed += [self.columns["keep"]]
            parts.append(rng.choice([bounds, bounds, bounds, self.index(), self.index(), rng.choice(listed)]))
        if rng.random() < 0.3:
            parts.insert(rng.randint(0, len(parts)), Ellipsis)
        indexes = [p for p in parts if isinstance(p, Tensor)]
        operands = [y for p in parts if p is not Ellipsis for y in (p if isinstance(p, list) else [p]) if y is not None]

        def written(part):
            if isinstance(part, list):
                return ":".join("" if y is None else "{}" for y in (part if part[2] else part[:2]))
            return "..." if part is Ellipsis else "{}"

        def select(y, *values):
            given = iter(values)

            def bound(b):
                return None if b is None else int(next(given).data)

            return reference.subscript(
                y, [slice(*map(bound, p)) if isinstance(p, list) else p if p is Ellipsis else next(given) for p in parts]
            )

        rank = x.rank - len(indexes) + max([y.rank for y in indexes], default=0)
        return apply(f"{{}}[{', '.join(map(written, parts))}]", x.dtype, rank, select, x, *operands)

    def reduction(self, depth):
        others = ["ANY", "ALL", "ALL_STRICT", "COUNT_NONZERO", "ARGMIN", "ARGMAX", "L1_NORM", "L2_NORM", "LINF_NORM"]
        name, x = self.rng.choice(STATISTICS * 2 + others), self.tensor(depth)
        axes, written, chance = None, "", self.rng.random()
        if chance < 0.5:
            axes = [self.rng.randrange(-x.rank, x.rank)]
            written = f", axis={axes[0]}"
        elif chance < 0.6 and x.rank > 1:
            axes = self.rng.sample(range(x.rank), 2)
            written = f", axis={axes}"
        dtype, rank = reduced_dtype(name, x.dtype), x.rank - len(axes or range(x.rank))
        exact = not is_float(dtype) or name == "AVG" and x.dtype in ("bool", "int8", "uint8", "int16", "uint16")
        return apply(f"{name}({{}}{written})", dtype, rank, lambda y: reference.reduce(name, y, axes, dtype), x, exact=exact)

    def shape(self, depth):
        name, x = self.rng.choice(["SHAPE", "NDIM", "SIZE", "FLATTEN", "RESHAPE", "RESHAPE", "TRANSPOSE", "TRANSPOSE"]), self.tensor(depth)
        if measure := {"SHAPE": np.shape, "NDIM": np.ndim, "SIZE": np.size}.get(name):
            return apply(name + "({})", "int64", int(name == "SHAPE"), lambda y: sample(np.array(measure(y.data), np.int64)), x, lazy=True)
        order, lengths = self.rng.sample(range(x.rank), x.rank), self.rng.choice([[-1, 1], [1, -1], [2, -1], [-1, 3, 1], [-1, 2, 2]])
        tql, rank, how = {
            "FLATTEN": ("FLATTEN({})", 1, np.ravel),
            "RESHAPE": (f"RESHAPE({{}}, {lengths})", len(lengths), lambda y: y.reshape(lengths)),
            "TRANSPOSE": self.rng.choice(
                [("TRANSPOSE({})", x.rank, np.transpose), (f"TRANSPOSE({{}}, {order})", x.rank, lambda y: y.transpose(order))]
            ),
        }[name]
        return apply(tql, x.dtype, rank, lambda y: reference.rearrange(y, how), x)

    def shaped(self, shape, depth):
        """Something that has the shape in some row. None in it is any length."""

        def fits(y):
            return y.rank == len(shape) and any(all(a in (None, b) for a, b in zip(shape, v.data.shape, strict=True)) for v in y.samples())

        lengths = [2 if n is None else n for n in shape]
        return self.literal(lengths) if self.rng.random() < 0.3 and 0 < np.prod(lengths) < 80 else self.such_that(depth, fits)

    def vector(self, depth):
        name, a = self.rng.choice(["DOT", "DOT", "COSINE_SIMILARITY", "HAMMING_DISTANCE", "MAXSIM"]), self.tensor(depth)
        shape = self.rng.choice(a.samples()).data.shape
        wanted = {"DOT": self.rng.choice([shape[-1:], (shape[-1], None)]), "MAXSIM": (None, shape[-1])}.get(name, shape)
        if (b := self.shaped(wanted, self.rng.randint(0, depth))) is None or name == "MAXSIM" and a.rank != 2:
            return None
        if name == "HAMMING_DISTANCE":
            return apply(name + "({}, {})", "int64", 0, reference.hamming, a, compared_with(b, a))
        if name == "DOT":
            working = dtypes.arithmetic(a, b)
            dtype = dtypes.total(working)
            return apply(
                "DOT({}, {})", dtype, a.rank + b.rank - 2, lambda x, y: reference.dot(x, y, working), a, b, exact=not is_float(dtype)
            )
        function = reference.max_similarity if name == "MAXSIM" else reference.cosine
        return apply(name + "({}, {})", "float64", 0, lambda x, y: function(x, y, dtypes.floating(a, b)), a, b, exact=False)

    def box(self, depth):
        def boxes(y):
            return y.rank > 0 and y.samples() and all(v.data.shape[-1] == 4 for v in y.samples())

        name, x = self.rng.choice(["BOX_AREA", "IOU", "NORMALIZE"]), self.such_that(depth, boxes)
        if name == "BOX_AREA":
            return apply("BOX_AREA({})", "float64", x.rank - 1, reference.box_area, x, exact=False)
        if name == "IOU":
            other = self.literal((2, 4)) if self.rng.random() < 0.3 else self.such_that(0, boxes)
            return apply("IOU({}, {})", "float64", 0, reference.iou, x, other, exact=False)
        dtype = "float32" if x.dtype in dtypes.NARROW else "float64"
        crop = self.constant([self.rng.choice([0.0, 0.5, 1.0, 2.0, 3.0, 7.0, 10.0, 224.0]) for _ in range(4)])
        return apply("NORMALIZE({}, {})", dtype, x.rank, lambda y, c: reference.normalize(y, c, dtype), x, crop)

    def twins(self, depth):
        """Two operands of one rank, and the dtype that they share."""
        a = self.expression(depth)
        b = self.shaped(self.rng.choice(a.samples()).data.shape, 0) or a
        return a, b, dtypes.common(a, b)

    def array(self, depth):
        a, b, dtype = self.twins(depth)
        return apply("ARRAY[{}, {}]", dtype, a.rank + 1, lambda *items: reference.stack(items, dtype, a.rank), a, b, nulls_win=False)

    def choice(self, depth):
        a, b, dtype = self.twins(depth)
        a, b = (apply("{}", dtype, y.rank, lambda v: reference.cast(v, dtype), y) for y in (a, b))
        if self.rng.random() < 0.5:
            return apply("COALESCE({}, {})", dtype, a.rank, lambda x, y: x or y, a, b, nulls_win=False, lazy=True)
        tql, test = "CASE WHEN {} THEN {} ELSE {} END", self.condition(self.columns["i"])
        return apply(tql, dtype, a.rank, lambda c, x, y: x if c and c.data else y, test, a, b, nulls_win=False, lazy=True)
