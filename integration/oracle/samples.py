"""A tensor's value in one row, as NumPy arrays. A NULL sample is None."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from .values import fits, is_integer


class Sample(NamedTuple):
    data: np.ndarray
    null: np.ndarray  # which elements are NULL
    slack: np.ndarray | float = 0.0  # how far each element may be off, where the order of rounding is open


class Refused(Exception):
    """TQL must give an error, though NumPy would wrap or round."""


def sample(data, null=False, slack=0.0):
    data = np.asarray(data)
    null = np.full(data.shape, null)
    if data.ndim == 0 and null:
        return None
    return Sample(np.where(null, data.dtype.type(0) if data.dtype != object else 0, data) if null.any() else data, null, slack)


def exact(x):
    """The elements as Python's numbers, which neither overflow nor round when compared."""
    return (x.data.astype(np.int8) if x.data.dtype == bool else x.data).astype(object)


def checked(values, null, dtype, slack=0.0):
    """A sample of the dtype, unless an integer does not fit it."""
    values = np.asarray(values, dtype=object if is_integer(dtype) else None)
    if is_integer(dtype):
        values = np.where(null, 0, values)
        if values.size and not (fits(values.min(), dtype) and fits(values.max(), dtype)):
            raise Refused(f"overflows {dtype}")
    return sample(values.astype(dtype), null, slack)


def to_arrow(samples, dtype, rank):
    """Nested lists. A last axis of 4 is given as fixed, so that a sample of no boxes keeps it."""
    kind = pa.from_numpy_dtype(np.dtype(dtype))
    boxes = rank > 1 and all(x is not None and x.data.shape[-1] == 4 for x in samples)
    for level in range(rank):
        kind = pa.list_(kind, 4 if boxes and level == 0 else -1)
    return pa.array([None if x is None else np.where(x.null, None, x.data.astype(object)).tolist() for x in samples], kind)


def from_arrow(column):
    """Returns the dtype, and for each row None or its shape and its elements in a list."""
    array = column.combine_chunks()
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        array = array.storage
    rows = array.to_pylist()
    if isinstance(kind, pa.FixedShapeTensorType):
        element, split = kind.value_type, lambda row: (tuple(kind.shape), row)
    elif pa.types.is_struct(array.type):
        element, split = array.type.field("data").type.value_type, lambda row: (tuple(row["shape"]), row["data"])
    elif pa.types.is_list(kind):
        element, split = kind.value_type, lambda row: ((len(row),), row)
    else:
        element, split = kind, lambda row: ((), [row])
    return np.dtype(element.to_pandas_dtype()).name, [None if row is None else split(row) for row in rows]


def matches(got, want, signed_zeros):
    if got is None or want is None:
        return got is None and want is None
    shape, elements = got
    if shape != want.data.shape:
        return False
    slacks = np.full(shape, want.slack).ravel().tolist()
    for a, b, null, slack in zip(elements, want.data.ravel().tolist(), want.null.ravel().tolist(), slacks, strict=True):
        if null or a is None:
            same = null and a is None
        elif not isinstance(b, float):
            same = a == b
        elif a == b:
            same = not signed_zeros or math.copysign(1, a) == math.copysign(1, b)
        else:
            same = math.isnan(a) and math.isnan(b) or abs(a - b) <= slack or slack == math.inf
        if not same:
            return False
    return True
