"""TQL's tensor operations on one row, done by NumPy. NULL elements and exact integers are what this adds to it."""

import math
import operator

import numpy as np

from .samples import Refused, checked, exact, sample
from .values import is_float, is_integer

COMPARISONS = {"=": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv}
SINGLE, DOUBLE = 1e-5, 1e-13  # error allowed in a sum, as a share of its terms' magnitudes


def doubles(x):
    return x.data.astype(np.float64)


def integer_remainder(a, b):
    """It has the dividend's sign, as in SQL and np.fmod."""
    return abs(a) % abs(b) * (-1 if a < 0 else 1)


def arithmetic(op, a, b, working, dtype):
    null = a.null | b.null
    x, y = (exact(a), exact(b)) if is_integer(working) else (a.data.astype(working), b.data.astype(working))
    if op in ("//", "%"):
        null = null | (y == 0)
        x, y = (x, np.where(y == 0, 1, y)) if is_integer(working) else (x.astype(np.float64), y.astype(np.float64))
    remainder = np.frompyfunc(integer_remainder, 2, 1) if is_integer(working) else np.fmod
    return checked(ARITHMETIC.get(op, remainder)(x, y), null, dtype)


def round_half_away(x):
    return np.where(np.abs(x - np.trunc(x)) == 0.5, np.trunc(x) + np.sign(x), np.rint(x))


def number_function(name, x, dtype):
    if is_integer(dtype):
        return checked({"-": operator.neg, "ABS": abs}.get(name, operator.pos)(exact(x)), x.null, dtype)
    functions = {"-": np.negative, "ABS": np.abs, "FLOOR": np.floor, "CEIL": np.ceil, "ROUND": round_half_away}
    result = (functions | {"SQRT": np.sqrt, "EXP": np.exp, "LN": np.log})[name](doubles(x))
    slack = np.where(np.isfinite(result), np.abs(result) * 4 * np.finfo(dtype).eps, 0) if name in ("EXP", "LN") else 0.0
    return checked(result, x.null, dtype, slack)


def clip(x, low, high, dtype):
    x, low, high = (cast(y, dtype) if is_integer(dtype) else sample(doubles(y), y.null) for y in (x, low, high))
    return sample(np.clip(x.data, low.data, high.data).astype(dtype), x.null | low.null | high.null)


def cast(x, dtype):
    """Floats round to the nearest integer, and nothing wraps or overflows."""
    if not is_integer(dtype):
        result = x.data.astype(dtype)
        if is_float(dtype) and (np.isinf(result) & ~np.isinf(x.data)).any():
            raise Refused("out of range")
        return sample(result, x.null)
    if x.data.dtype.kind != "f":
        return checked(exact(x), x.null, dtype)
    if not np.isfinite(x.data).all():
        raise Refused("out of range")
    return checked(np.frompyfunc(round, 1, 1)(exact(x)), x.null, dtype)


def compare(op, a, b):
    return sample(COMPARISONS[op](exact(a), exact(b)), a.null | b.null)


def junction(decisive, a, b):
    """OR if true is decisive, and AND if false is."""
    settled = (a.data.astype(bool) == decisive) & ~a.null | (b.data.astype(bool) == decisive) & ~b.null
    return sample(settled == decisive, ~settled & (a.null | b.null))


def logical(decisive, a, b):
    a, b = (b, a) if b.data.ndim > a.data.ndim else (a, b)
    if a.data.size != b.data.size:
        return sample(np.zeros([1] * a.data.ndim, bool))
    return junction(decisive, a, rearrange(b, lambda y: y.reshape(a.data.shape)))


def rearrange(x, how):
    return sample(how(x.data), how(x.null))


def subscript(x, parts):
    """An index out of range gives NULL, and so does each element of a list of indexes that is out of range or NULL."""
    data, null, key = x.data, x.null, []
    widths = [0 if p is Ellipsis else 1 if isinstance(p, slice) or p.data.dtype != bool else p.data.ndim for p in parts]
    axis = 0
    for part, width in zip(parts, widths, strict=True):
        if part is Ellipsis or isinstance(part, slice):
            key.append(part)
        elif part.data.dtype == bool:
            if part.data.shape != data.shape[axis : axis + width]:
                raise Refused("a mask of another shape")  # NumPy lets an empty one pass
            key.append(part.data)
        else:
            length, index = data.shape[axis], exact(part)
            beyond = part.null | (index < -length) | (index >= length)
            if part.data.ndim == 0 and beyond:
                return None
            # Such indexes are sent to one more element, which is NULL.
            extra = data.shape[:axis] + (1,) + data.shape[axis + 1 :]
            data, null = np.concatenate([data, np.zeros(extra, data.dtype)], axis), np.concatenate([null, np.ones(extra, bool)], axis)
            key.append(np.where(beyond, length, index % max(length, 1)).astype(np.int64))
        axis += x.data.ndim - sum(widths) if part is Ellipsis else width
    return sample(data[tuple(key)], null[tuple(key)])


def stack(members, dtype, rank):
    """A NULL member gives NULL elements. Tensors that are all NULL have no shape, and give NULL."""
    shapes = [x.data.shape for x in members if x is not None]
    if not shapes and rank > 0:
        return None
    shape = shapes[0] if shapes else ()
    parts = [(np.zeros(shape, dtype), np.ones(shape, bool)) if x is None else cast(x, dtype)[:2] for x in members]
    return sample(np.stack([data for data, _ in parts]), np.stack([null for _, null in parts]))


def slack_of(terms, share):
    return float(np.abs(terms[np.isfinite(terms)]).sum()) * share


def fold(name, run, null):
    """Reduces a list of elements to a value, or None, and its slack."""
    known = run[~null]
    numbers, floating = known.astype(np.float64), run.dtype.kind == "f"
    share = DOUBLE if run.dtype == np.float64 or not floating else SINGLE
    if name in ("ANY", "ALL", "ALL_STRICT"):
        value = bool(known.any() if name == "ANY" else known.all() and (name == "ALL" or run.size > 0))
        return None if null.any() and value != (name == "ANY") else value, 0
    if name.endswith("_NORM"):
        size = np.abs(numbers)
        value = {
            "L1_NORM": size.sum,
            "L2_NORM": lambda: np.sqrt((size.astype(np.longdouble) ** 2).sum()),
            "LINF_NORM": lambda: size.max(initial=0),
        }[name]()
        return None if null.any() else float(value), slack_of(np.array([value], np.float64), share)
    if name == "COUNT_NONZERO":
        return np.count_nonzero(known), 0
    if name == "SUM":
        return (numbers.sum(), slack_of(numbers, share)) if floating else (sum(known.tolist()), 0)
    if name == "PROD":
        return (numbers.prod(), slack_of(numbers.prod(keepdims=True), DOUBLE)) if floating else (math.prod(known.tolist()), 0)
    if known.size == 0:
        return None, 0
    if name == "AVG":
        return (
            (numbers.mean(), slack_of(numbers, share)) if floating else (float(sum(known.tolist())) / known.size, slack_of(numbers, DOUBLE))
        )
    if name == "STD":
        squares_overflow = np.isfinite(numbers).all() and np.abs(numbers).max() > 1e150
        return numbers.std(), math.inf if squares_overflow else slack_of(numbers, share)
    if name in ("MIN", "MAX"):
        return (known.min() if name == "MIN" else known.max()).item(), 0
    return int(np.flatnonzero(~null)[known.argmin() if name == "ARGMIN" else known.argmax()]), 0


def reduce(name, x, axes, dtype, fold=fold):
    axes = list(range(x.data.ndim)) if axes is None else sorted(axis % x.data.ndim for axis in axes)
    kept = [axis for axis in range(x.data.ndim) if axis not in axes]
    shape, size = ([x.data.shape[axis] for axis in some] for some in (kept, axes))
    runs, nulls = (y.transpose(kept + axes).reshape(math.prod(shape), math.prod(size)) for y in x[:2])
    folded = [fold(name, run, null) for run, null in zip(runs, nulls, strict=True)]
    values = np.array([0 if value is None else value for value, _ in folded], object).reshape(shape)
    null = np.array([value is None for value, _ in folded], bool).reshape(shape)
    return checked(values, null, dtype, np.array([slack for _, slack in folded]).reshape(shape))


def group_fold(name, run, null):
    """As in SQL, a group with no values has a NULL sum and product."""
    return (None, 0) if null.all() else fold(name, run, null)


def nonzero(x):
    places = np.array(np.nonzero(x.data), np.int64)
    return sample(places[0] if x.data.ndim == 1 else places)


def whole(function):
    """The function gives NULL if any element is NULL."""
    return lambda a, b, *more: None if a.null.any() or b.null.any() else function(a, b, *more)


def products(a, b, working):
    """Each sum of products along a's last axis and b's first, and its slack."""
    x, y = a.astype(working).astype(np.float64), b.astype(working).astype(np.float64)
    if x.shape[-1] != y.shape[0]:
        raise Refused("unequal lengths")
    terms = x[..., None] * y if y.ndim == 2 else x * y  # np.dot is not relied on for infinities
    axis = -y.ndim
    magnitudes = np.where(np.isfinite(terms), np.abs(terms), 0).sum(axis)
    return terms.sum(axis), magnitudes * (SINGLE if working == "float32" else DOUBLE)


@whole
def dot(a, b, working):
    if is_float(working):
        value, slack = products(a.data, b.data, working)
        return sample(value, slack=slack)
    x, y = exact(a), exact(b)
    result = checked(np.dot(x, y), False, working)
    checked(x[..., None] * y if y.ndim == 2 else x * y, False, working)  # each product must fit too
    return result


@whole
def cosine(a, b, working):
    x, y = (v.data.astype(working).astype(np.longdouble).ravel() for v in (a, b))
    value = np.dot(x, y) / (np.linalg.norm(x) * np.linalg.norm(y))
    return sample(np.float64(value), not x.any() or not y.any(), SINGLE if working == "float32" else DOUBLE)


@whole
def max_similarity(a, b, working):
    if a.data.size == 0:
        return None
    if a.data.shape[-1] != b.data.shape[-1]:
        raise Refused("unequal lengths")
    scores = np.array([[(cosine(sample(x), sample(y), working) or sample(0.0)).data for x in a.data] for y in b.data])
    return sample(np.float64(sum(row.max(initial=0) for row in scores)), slack=len(scores) * (SINGLE if working == "float32" else DOUBLE))


def hamming(a, b):
    if a.data.size != b.data.size:
        raise Refused("unequal sizes")
    return sample(np.int64((exact(a).ravel() != exact(b).ravel()).sum()), a.null.any() or b.null.any())


def boxes_of(x):
    if x.data.size and x.data.shape[-1] != 4:
        raise Refused("not boxes")
    return doubles(x).reshape(-1, 4)


def areas(boxes):
    return np.maximum(boxes[..., 2:], 0).prod(axis=-1)


def box_area(x):
    return sample(areas(doubles(x)), x.null.any(axis=-1))


@whole
def iou(a, b):
    own, other = boxes_of(a)[:, None], boxes_of(b)[None]
    sides = np.minimum(own[..., :2] + own[..., 2:], other[..., :2] + other[..., 2:]) - np.maximum(own[..., :2], other[..., :2])
    shared = np.maximum(sides, 0).prod(axis=-1)
    overlaps = np.where(shared == 0, 0, np.minimum(shared / (areas(own) + areas(other) - shared), 1))
    return sample(overlaps.max(axis=1, initial=0).mean(), slack=DOUBLE) if len(own) else None


def normalize(x, crop, dtype):
    left, top, width, height = doubles(crop)
    if width <= 0 or height <= 0:
        raise Refused("an empty crop")
    return checked((doubles(x) - [left, top, 0, 0]) / [width, height, width, height], x.null, dtype)
