"""The dtypes that TQL gives its results, where they are not simply NumPy's.

An operand has a `dtype`, and `constants`: the numbers of a literal, or None for anything else.
"""

import numpy as np

from .values import fits, is_float, is_integer

NARROW = {"bool", "int8", "int16", "uint8", "uint16", "float16", "float32"}  # float32 holds all their values


def rounded(value, dtype):
    """The nearest value of a float dtype. One beyond its range stays as it is."""
    with np.errstate(over="ignore"):
        near = float(np.array(value).astype(dtype))
    return value if np.isinf(near) else near


def suits_float32(x):
    if x.constants is None:
        return x.dtype in NARROW
    return all(c == 0 or 1e-45 < abs(c) < 3.4e38 for c in x.constants)


def adapts(x, dtype):
    """Whether x is a literal that takes the dtype of the column beside it."""
    if x.constants is None or dtype == "bool":
        return False
    if is_integer(dtype):
        return is_integer(x.dtype) and all(fits(c, dtype) for c in x.constants)
    if dtype == "float32" and is_float(x.dtype):
        return suits_float32(x)
    return all(abs(c) <= float(np.finfo(dtype).max) and rounded(c, dtype) == c for c in x.constants)


def arithmetic(*operands):
    """Integers widen to 64 bits, and a literal does not widen float32."""
    dtypes = {x.dtype for x in operands}
    if dtypes & {"float16", "float32"} and all(map(suits_float32, operands)):
        return "float32"
    if any(map(is_float, dtypes)):
        return "float64"
    signed = any(x.dtype.startswith("int") and not adapts(x, "uint64") for x in operands)
    return "uint64" if "uint64" in dtypes and not signed else "int64"


def floating(*operands):
    return "float32" if arithmetic(*operands) == "float32" else "float64"


def total(dtype):
    """SUM and PROD work in 64 bits."""
    return "float64" if is_float(dtype) else "uint64" if dtype == "uint64" else "int64"


def common(a, b):
    """What CASE, COALESCE, arrays and set operations give. Only b may be a literal. Integers never become floats by themselves."""
    if a.dtype == b.dtype or adapts(b, a.dtype):
        return a.dtype
    if a.dtype == "float16" and adapts(b, "float32"):
        return "float32"
    dtype = np.result_type(a.dtype, b.dtype).name
    return "int64" if is_float(dtype) and is_integer(a.dtype) and is_integer(b.dtype) else dtype
