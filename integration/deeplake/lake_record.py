"""Runs queries.txt through Deep Lake and rewrites answers.jsonl.

Needs Linux, unshare, ip, and the packages in requirements.txt. Deep Lake runs in a network namespace that has only loopback.
"""

import json
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib import import_module, metadata
from typing import Any

import lake_cases
import lake_data
import numpy as np

SECONDS_PER_QUERY = 20


def isolate() -> None:
    """Turns telemetry off, and starts this script again without a network if it has one."""
    os.environ.update(BUGGER_OFF="true", AWS_EC2_METADATA_DISABLED="true")
    if "--isolated" not in sys.argv:
        as_root = ["--map-root-user"] if os.geteuid() else []
        script = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, *sys.argv, "--isolated"]
        os.execvp("unshare", ["unshare", "--net", *as_root, *script])
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("the namespace has interfaces other than loopback")


def create_datasets() -> None:
    """Writes each table to a folder of its name."""
    deeplake = import_module("deeplake")
    types = deeplake.types
    for table, rows in lake_data.tables().items():
        dataset = deeplake.create(table)
        columns = {}
        for name, (kind, rank) in lake_data.SCHEMAS[table].items():
            dtype = "int32" if kind == "label" else kind
            values = [row[name] for row in rows]
            declared = types.Array(dtype, rank) if rank else dtype
            if kind == "label":
                declared = types.ClassLabel(declared)
            elif kind == "json":
                declared = types.Dict()
            elif name == "caption":
                declared = types.Text(index_type=types.BM25)  # BM25_SIMILARITY needs it
            elif None in values:
                declared = types.Nullable(declared)
            dataset.add_column(name, declared)
            if kind == "label":
                dataset[name].metadata["class_names"] = lake_data.CLASSES
            if rank:
                values = [lake_data.array(value, kind, rank) for value in values]
            columns[name] = values
        dataset.append(columns)
        dataset.commit()


def plain(value: Any) -> Any:
    """A cell as JSON data, with NaN and the infinities spelt as in tql's output."""
    if hasattr(value, "to_dict"):
        return plain(value.to_dict())
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not np.isfinite(value):
        return json.dumps(value)
    return value


def answer(case: lake_cases.Case) -> dict[str, Any]:
    """Runs one query, in a worker that a crash or the alarm may end."""
    deeplake = import_module("deeplake")
    signal.alarm(SECONDS_PER_QUERY)
    try:
        dataset = deeplake.open_read_only(case.table)
        if case.arguments:
            arguments = [np.array(a, "float32") if isinstance(a, list) else a for a in case.arguments]
            view = dataset.prepare_query(case.query).run_batch([arguments])[0]
        else:
            view = dataset.query(case.query)
        names = [column.name for column in view.schema.columns]
        return {"columns": names, "rows": [[plain(view[i][name]) for name in names] for i in range(len(view))]}
    except Exception as error:  # any refusal is an answer
        return {"error": str(error).replace(os.getcwd(), "").strip().partition("\n")[0]}
    finally:
        signal.alarm(0)


def new_worker() -> ProcessPoolExecutor:
    """One process, spawned because Deep Lake's threads do not survive a fork."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def main() -> None:
    """Records every case."""
    isolate()
    records: list[dict[str, Any]] = [{"deeplake": metadata.version("deeplake")}]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        worker = new_worker()
        worker.submit(create_datasets).result()
        for case in lake_cases.load():
            try:
                result = worker.submit(answer, case).result()
            except BrokenProcessPool:
                result = {"error": "crashed or hung"}
                worker = new_worker()
            records.append({"case": case.name, **result})
        worker.shutdown()
    lines = (json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    lake_cases.ANSWERS.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
