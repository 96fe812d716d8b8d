"""Awkward values of each dtype, and their literals."""

import math

import numpy as np

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
EDGES = [127, 128, -128, -129, 255, 256, 32767, 65535, 2**24 + 1, 2**31 - 1, -(2**31), 2**32, 2**53 + 1, 2**63 - 1, -(2**63), 2**64 - 1]
PLAIN_FLOATS = [0.0, 0.1, 0.3, 0.5, 1.0, -1.0, 1.5, 2.0, 2.5, -2.5, 3.0, -3.75, 7.0, 100.125]
ODD_FLOATS = [math.nan, -math.nan, -0.0, math.inf, -math.inf]


def is_float(dtype):
    return dtype.startswith("float")


def is_integer(dtype):
    return dtype in INTEGERS


def fits(value, dtype):
    limits = np.iinfo(dtype)
    return limits.min <= value <= limits.max


def number(rng, dtype, wildness):
    """A value of the dtype: an extreme or special one with the chance given, and otherwise a small one."""
    wild = rng.random() < wildness
    if dtype == "bool":
        return rng.random() < 0.5
    if is_float(dtype):
        limits = np.finfo(dtype)
        extremes = [limits.max, limits.min, limits.smallest_subnormal, 2.0 ** (limits.nmant + 1), min(2.0**63, float(limits.max))]
        return float(np.dtype(dtype).type(rng.choice(ODD_FLOATS * 2 + extremes if wild else PLAIN_FLOATS)))
    limits = np.iinfo(dtype)
    if wild:
        return rng.choice([limits.min, limits.max, limits.max - 1, limits.min + 1, rng.choice([e for e in EDGES if fits(e, dtype)])])
    return rng.randint(max(limits.min, -3), 6)


def literal_number(rng, floating):
    wild = rng.random() < 0.15
    if floating:
        return rng.choice([-0.0, 1e30, 1e300, 1e-300, 2.0**53, 2.0**63, 16777217.0, 255.5] if wild else PLAIN_FLOATS)
    return rng.choice(EDGES) if wild else rng.randint(-3, 6)


def literal_dtype(value):
    if isinstance(value, str):
        return "text"
    if isinstance(value, float):
        return "float64"
    return "int64" if value < 2**63 else "uint64"


def quoted(text):
    return "'" + text.replace("'", "''") + "'"
