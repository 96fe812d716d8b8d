"""Checks of a loader's keywords, which give them the form that the engine takes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._options import whole


def one_of(name: str, value: object, *choices: str) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")


def flag(name: str, value: Any) -> bool:
    if value not in (True, False, None):  # "false", from a command line or a file, would be true
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def optional(name: str, value: Any) -> int:
    """The engine takes 0 for its default."""
    return 0 if value is None else whole(name, value, 1)


def dtype_name(dtype: Any) -> str:
    if dtype is None:
        return ""
    return np.dtype(dtype).name if isinstance(dtype, type | np.dtype) else str(dtype).removeprefix("torch.")


def transform_options(transform: object) -> dict[str, Any]:
    if transform is None or isinstance(transform, str):
        return {"Transform": transform or ""}
    if isinstance(transform, Mapping) and all(isinstance(text, str) for item in transform.items() for text in item):
        return {"Transforms": dict(transform)}
    raise TypeError(
        'a loader\'s transform is a spec such as "resize(256),center_crop(224)", or a map from columns to specs; '
        "for Python functions, use view.dataset"
    )
