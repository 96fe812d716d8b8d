"""Random scalar expressions, each in TQL and in DuckDB's SQL."""

from dataclasses import dataclass, replace
from functools import cached_property

from . import dtypes, duck
from .values import INTEGERS, is_float, is_integer, literal_dtype, literal_number, quoted

WORDS = ["", "a", "A", "ab", "abc", "b_c", "50%", " pad ", "it's", "naïve", "ÉCOLE", "日本語", "a*b", "a\\b", "a\nb", "zebra crossing"]
KINDS = ["int", "int", "float", "float", "text", "bool"]
COMPARISONS = ["=", "!=", "<>", "<", "<=", ">", ">="]


@dataclass(frozen=True)
class Expr:
    tql: str
    sql: str
    dtype: str
    constants: list | None = None
    exact: bool = True  # if not, its last digits or the sign of its zero may differ, and nothing is computed from it

    @cached_property
    def kind(self):
        return "int" if is_integer(self.dtype) else "float" if is_float(self.dtype) else self.dtype


def literal(value):
    return Expr(quoted(value) if isinstance(value, str) else repr(value), duck.literal(value), literal_dtype(value), [value])


def alike(template, dtype, *operands):
    """An expression that the two languages write in the same way."""
    return Expr(template.format(*(x.tql for x in operands)), template.format(*(x.sql for x in operands)), dtype)


def as_text(x):
    return Expr(f"CAST({x.tql} AS VARCHAR)", duck.text(x), "text")


class Expressions:
    """Makes expressions over some leaves. Each depends on a leaf, so that only literals are constant.

    `query` is told of the parts that can fail, and of those that may leave an operand unevaluated.
    """

    def __init__(self, query, leaves, sources):
        self.query, self.rng, self.leaves, self.sources = query, query.rng, leaves, sources

    def any(self, depth):
        return self.of(self.rng.choice(KINDS), depth)

    def of(self, kind, depth):
        leaves = [x for x in self.leaves if x.kind == kind and x.exact]
        if leaves and (depth <= 0 or self.rng.random() < 0.15):
            return self.rng.choice(leaves)
        if depth <= 0:
            return self.converted(self.rng.choice([x for x in self.leaves if x.exact]), kind)
        makers = {
            "int": [self.arithmetic] * 4 + [self.number_function, self.cast, self.length],
            "float": [self.arithmetic] * 4 + [self.number_function, self.number_function, self.cast],
            "text": [self.text_function] * 4 + [self.cast],
            "bool": [self.comparison] * 5 + [self.logic] * 4 + [self.between, self.in_list, self.pattern, self.test, self.subquery] * 2,
        }
        return self.rng.choice([*makers[kind], self.case, self.coalesce, self.nullif])(kind, depth - 1)

    def converted(self, x, kind):
        if kind == "bool":
            return alike("({} IS NULL)", "bool", x)
        text = as_text(x)
        return text if kind == "text" else alike(f"CAST(LENGTH({{}}) AS {duck.TYPES[kind + '64']})", kind + "64", text)

    def literal(self, kind):
        return literal(self.rng.choice(WORDS) if kind == "text" else literal_number(self.rng, kind == "float"))

    def operand(self, kind, depth):
        return self.literal(kind) if kind != "bool" and self.rng.random() < 0.5 else self.of(kind, depth - self.rng.randint(0, 1))

    def comparable(self, kind):
        return self.rng.choice(["int", "float", kind, kind]) if kind in ("int", "float") else kind

    def fallible(self, x):
        self.query.probes += [f"SELECT {x.sql}"] if x.constants else [f"SELECT {x.sql} FROM {source}" for source in self.sources]
        return x

    def arithmetic(self, kind, depth):
        op = self.rng.choice(["+", "-", "*", "%", "//" if kind == "int" else "/"])  # NumPy checks // of floats
        a = self.of("int" if op == "/" and self.rng.random() < 0.4 else kind, depth)
        b = self.operand(kind if kind == "int" else self.comparable(kind), depth)
        a, b = self.rng.choice([(a, b), (b, a)])
        dtype = dtypes.floating(a, b) if op == "/" else dtypes.arithmetic(a, b)
        return self.fallible(Expr(f"({a.tql} {op} {b.tql})", duck.arithmetic(op, a, b, dtype), dtype))

    def number_function(self, kind, depth):
        x = self.of(kind, depth)
        name = self.rng.choice(["-", "ABS", "FLOOR", "CEIL", "ROUND", "ROUND"] + ["SQRT"] * (kind == "float"))
        digits = [str(self.rng.randint(-2, 2))] if name == "ROUND" and self.rng.random() < 0.5 else []
        dtype = "int64" if name == "-" and kind == "int" else dtypes.arithmetic(x)
        return self.fallible(Expr(f"({name}({', '.join([x.tql, *digits])}))", duck.number_function(name, x, dtype, *digits), dtype))

    def transcendental(self, depth):
        name = self.rng.choice(["EXP", "LN", "POW"])
        x, *more = operands = [self.of(self.comparable("float"), depth)] + [self.operand(self.comparable("float"), 0)] * (name == "POW")
        dtype = dtypes.floating(*operands)
        sql = duck.number_function(name, x, dtype, *(duck.cast(y, "float64") for y in more))
        return Expr(f"{name}({', '.join(y.tql for y in operands)})", sql, dtype, exact=False)

    def cast(self, kind, depth):
        dtype = self.rng.choice(INTEGERS + ["int64"] * 4 if kind == "int" else ["float32", "float64"])
        x = self.of(self.rng.choice(["int", "int", "float", "bool"]), depth)
        if kind == "text":
            return as_text(x)
        if x.kind != "bool" and self.rng.random() < 0.2:
            x = as_text(x)
            return self.fallible(Expr(f"CAST({x.tql} AS {duck.TYPES[dtype]})", duck.parsed(x, dtype), dtype))
        return self.fallible(alike(f"CAST({{}} AS {duck.TYPES[dtype]})", dtype, x))

    def length(self, _, depth):
        return alike("LENGTH({})", "int64", self.of("text", depth))

    def text_function(self, _, depth):
        start, length = self.rng.randint(-4, 5), self.rng.randint(-2, 4)
        forms = ["LOWER({})", "UPPER({})", "TRIM({})", "TRIM({}, 'a c')", f"SUBSTR({{}}, {start})", f"SUBSTR({{}}, {start}, {length})"]
        if self.rng.random() < 0.3:
            return alike("({} || {})", "text", self.of("text", depth), self.operand(self.rng.choice(["text", "text", "int"]), depth))
        return alike(self.rng.choice(forms), "text", self.of("text", depth))

    def branches(self, kind, depth):
        """Two values, with their SQL converted to the dtype that they share."""
        self.query.lazy = True
        a, b = self.of(kind, depth), self.operand(self.comparable(kind) if kind == "float" else kind, depth)
        dtype = dtypes.common(a, b)
        pair = [self.fallible(replace(x, sql=duck.cast(x, dtype))) for x in (a, b)]
        return dtype, self.rng.sample(pair, 2)

    def case(self, kind, depth):
        if self.rng.random() < 0.3:
            self.query.lazy = True
            x, key, then = self.of("int", depth), self.literal("int"), self.of(kind, depth)
            sql = f"CASE WHEN {duck.compare('=', x, key)} THEN {then.sql} END"
            return Expr(f"CASE {x.tql} WHEN {key.tql} THEN {then.tql} END", sql, then.dtype)
        dtype, pair = self.branches(kind, depth)
        return alike("CASE WHEN {} THEN {} ELSE {} END", dtype, self.of("bool", depth), *pair)

    def coalesce(self, kind, depth):
        dtype, pair = self.branches(kind, depth)
        return alike("COALESCE({}, {})", dtype, *sorted(pair, key=lambda x: x.constants is not None))

    def nullif(self, kind, depth):
        a, b = self.of(kind, depth), self.operand(self.comparable(kind), 0)
        return Expr(f"NULLIF({a.tql}, {b.tql})", f"if({duck.compare('=', a, b)}, NULL, {a.sql})", a.dtype)

    def compared(self, op, a, b):
        return Expr(f"({a.tql} {op} {b.tql})", duck.compare(op, a, b), "bool")

    def comparison(self, _, depth):
        a = self.any(depth)
        return self.compared(self.rng.choice(COMPARISONS), *self.rng.sample([a, self.operand(self.comparable(a.kind), depth)], 2))

    def logic(self, _, depth):
        self.query.lazy = True
        form = self.rng.choice(["({} AND {})", "({} OR {})", "({} OR {})", "(NOT {})", "({} OR NOT {} AND {})", "({} OR NULL)"])
        return alike(form, "bool", *(self.of("bool", max(depth, self.rng.randint(0, 1))) for _ in range(form.count("{}"))))

    def negatable(self, x, rest, sql):
        self.query.lazy = True
        word = self.rng.choice(["", "", "NOT "])
        return Expr(f"({x.tql} {word}{rest})", f"({word}({sql}))", "bool")

    def between(self, _, depth):
        x = self.of(self.rng.choice(["int", "float", "text"]), depth)
        low, high = (self.operand(self.comparable(x.kind), 0) for _ in range(2))
        return self.negatable(x, f"BETWEEN {low.tql} AND {high.tql}", f"{duck.compare('>=', x, low)} AND {duck.compare('<=', x, high)}")

    def in_list(self, _, depth):
        x = self.of(self.rng.choice(["int", "float", "text"]), depth)
        pick = self.literal if self.rng.random() < 0.8 else lambda kind: self.operand(kind, 0)
        items = [pick(self.comparable(x.kind)) for _ in range(self.rng.randint(1, 4))]
        null = ["NULL"] * (self.rng.random() < 0.2)
        tests = [duck.compare("=", x, item) for item in items]
        return self.negatable(x, f"IN ({', '.join([item.tql for item in items] + null)})", " OR ".join(tests + null))

    def pattern(self, _, depth):
        def made_of(*pieces):
            return quoted("".join(self.rng.choices(pieces, k=self.rng.randint(1, 3))))

        like = made_of("%", "%", "%", "_", "a", "A", "b", "É", "ï", "本", "\\")
        forms = [
            f"({{}} {self.rng.choice(['LIKE', 'NOT LIKE', 'ILIKE', 'NOT ILIKE'])} {like})",
            f"({{}} LIKE {made_of('%', '%', '_', '!%', '!_', 'b')} ESCAPE '!')",
            f"({{}} GLOB {made_of('*', '*', 'a', 'b', 'c')})",
            f"REGEXP_MATCHES({{}}, {made_of('a', '.', '[a-c]+', '^', '$', 'b?')})",
            f"CONTAINS({{}}, {made_of('a', 'b', '', '%')})",
        ]
        return alike(self.rng.choice(forms + forms[:1] * 3), "bool", self.of("text", depth))

    def test(self, _, depth):
        self.query.lazy = True
        x = self.any(depth)
        if x.kind != "float" and self.rng.random() < 0.3:
            return self.compared(self.rng.choice(["IS DISTINCT FROM", "IS NOT DISTINCT FROM"]), x, self.operand(x.kind, 0))
        special = {"float": ["ISNAN({})", "CAST({} AS BOOLEAN)"], "bool": ["({} IS TRUE)", "({} IS NOT FALSE)"]}.get(x.kind, [])
        return alike(self.rng.choice(["({} IS NULL)", "({} IS NOT NULL)", *special]), "bool", x)

    def subquery(self, kind, depth):
        if not self.query.may_nest():
            return self.comparison(kind, depth)
        x = self.of(self.rng.choice(["int", "int", "float", "text"]), depth)
        if x.dtype == "float32":  # a subquery's value is a constant, and would be rounded as a literal is
            x = alike("CAST({} AS DOUBLE)", "float64", x)
        if self.rng.random() < 0.5:
            inner = self.query.select([x.kind])
            return self.negatable(x, f"IN ({inner.tql})", duck.in_subquery(x, inner.columns[0], f"({inner.sql})"))
        inner = self.query.select([x.kind], limit=" LIMIT 1")
        value = Expr(f"({inner.tql})", f"(SELECT c0 FROM ({inner.sql}))", inner.columns[0].dtype)
        return self.compared(self.rng.choice(COMPARISONS), x, value)

    def aggregate(self, exact, position):
        name = self.rng.choice(["COUNT", "SUM", "MIN", "MAX"] + ["SUM", "AVG", "STD", "PROD"] * (not exact))
        if name == "COUNT" and self.rng.random() < 0.4:
            return alike("COUNT(*)", "int64")
        kinds = ["int"] + ["float"] * (not exact or name == "COUNT") + ["text", "bool"] * (name in ("COUNT", "MIN", "MAX"))
        x = self.of(self.rng.choice(kinds), self.rng.randint(0, 1))
        if name == "PROD" and x.kind == "int":
            x = Expr(f"({x.tql} % 3)", duck.arithmetic("%", x, literal(3), dtypes.arithmetic(x)), dtypes.arithmetic(x))
        if name == "STD" and x.dtype not in ("int8", "int16", "int32", "uint8", "uint16", "uint32", "float32"):
            name = "AVG"  # squares of the widest numbers overflow or cancel, in ways that depend on the method
        # The order in which distinct floats are added is anyone's choice, and with extremes it shows.
        distinct = self.rng.random() < 0.25 and (x.kind != "float" or name in ("COUNT", "MIN", "MAX"))
        dtype = {"COUNT": "int64", "MIN": x.dtype, "MAX": x.dtype, "AVG": "float64", "STD": "float64"}.get(name) or dtypes.total(x.dtype)
        tql = f"{name}({'DISTINCT ' * distinct}{x.tql})"
        return Expr(tql, duck.aggregate(name, x, distinct, dtype, position), dtype, exact=not is_float(dtype))
