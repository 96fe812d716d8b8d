"""Writes the tables as TensorQL datasets, through the Go program in seed/."""

import json
import math
import subprocess
from pathlib import Path
from typing import Any

import lake_data


def _tensor(name: str, kind: str, rank: int) -> dict[str, Any]:
    tensor = {"name": name, "dtype": kind, "shape": [-1] * rank}
    if kind == "label":
        return tensor | {"dtype": "int32", "kind": "class_label", "classes": lake_data.CLASSES}
    if name == "boxes":
        return tensor | {"kind": "bbox", "shape": [-1, 4]}
    return tensor


def _cell(value: Any, kind: str, rank: int) -> dict[str, Any]:
    if value is None:
        return {}
    if kind in ("bool", "text", "json"):
        return {kind: value}
    if isinstance(value, float) and math.isnan(value):
        return {"nan": True}
    array = lake_data.array(value, kind, rank)
    return {"shape": array.shape, "floats" if kind.startswith("float") else "ints": array.ravel().tolist()}


def write(folder: Path) -> None:
    """Makes a dataset in the folder for each table."""
    tables = [
        {
            "name": table,
            "schema": [_tensor(name, *column) for name, column in lake_data.SCHEMAS[table].items()],
            "rows": [[_cell(row[name], *column) for name, column in lake_data.SCHEMAS[table].items()] for row in rows],
        }
        for table, rows in lake_data.tables().items()
    ]
    subprocess.run(["go", "run", "./seed", folder], cwd=Path(__file__).parent, input=json.dumps(tables), text=True, check=True)
