"""The sink, on two nodes over MinIO."""

import csv
import datetime
import http.server
import io
import os
import runpy
import signal
import threading
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ray
from PIL import Image

import tensorql
import tensorql.ray
from tensorql import Tensor
from tensorql.ray._write import TensorQLDatasink

NOW = datetime.timedelta(0)
PETS = ["cat", "dog", "eel", "fox", "gnu"]


def pets(batch):
    """Each block of 1,500 rows meets the names in another order, and not all of them."""
    ids = batch["id"]
    return {
        "id": ids,
        "pet": [PETS[(i // 1500 + i % 3) % 5] for i in ids],
        "pixels": (ids[:, None, None] + np.arange(6).reshape(2, 3)).astype("i2"),
    }


def check_pets(dataset, ids):
    view, want = dataset.query("SELECT id, CLASS_NAME(pet) AS pet, pixels, ROW_ID() AS row"), pets({"id": np.asarray(ids)})
    assert view["id"].tolist() == list(ids)
    assert view["pet"].tolist() == want["pet"]
    np.testing.assert_array_equal(view["pixels"], want["pixels"])
    assert len(set(view["row"])) == len(ids)
    assert len(dataset.query("SELECT * WHERE pet = 'eel'")) == want["pet"].count("eel")
    assert not dataset.verify().damage


SCHEMA = {"id": int, "pet": Tensor.label(), "pixels": "int16[2,3]"}


class DiesOnceStaged(TensorQLDatasink):
    marker = None

    def write(self, blocks, ctx):
        share = super().write(blocks, ctx)
        if ctx.task_idx == 1 and not self.marker.exists():
            self.marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return share


def test_a_killed_worker_adds_nothing_twice_and_gc_removes_what_it_staged(place, storage, tmp_path):
    sink = DiesOnceStaged(place, SCHEMA, False, None, "pets", storage)
    sink.marker = tmp_path / "killed"
    ray.data.range(6000, override_num_blocks=4).map_batches(pets).write_datasink(sink)
    dataset = tensorql.open(place, **storage)
    assert sink.marker.exists()
    assert [commit.message for commit in dataset.log()] == ["pets"]
    check_pets(dataset, range(6000))
    assert dataset.gc(retention=NOW).bytes > 1500 * 12  # the dead worker's pixels
    check_pets(tensorql.open(place, **storage), range(6000))


def test_a_failed_job_leaves_no_dataset_and_can_be_run_again(place, storage):
    def failing(batch):
        if batch["id"][-1] == 2999:
            raise RuntimeError("no such pet")
        return pets(batch)

    rows = ray.data.range(3000, override_num_blocks=2)
    with pytest.raises(Exception, match="no such pet"):
        tensorql.ray.write(rows.map_batches(failing), place, label="pet", ray_options={"concurrency": 1}, **storage)
    with pytest.raises(tensorql.NotFoundError, match="nothing was committed there"):
        tensorql.open(place, **storage)

    result = tensorql.ray.write(rows.map_batches(pets), place, label="pet", **storage)
    dataset = tensorql.open(place, **storage)
    assert (result.rows, result.total_rows, result.version) == (3000, 3000, dataset.version)
    assert dataset.schema["pixels"] == Tensor("int16[2,3]")
    with pytest.raises(tensorql.ConflictError, match="append=True"):
        tensorql.ray.write(rows, place, **storage)
    with pytest.raises(tensorql.ConflictError, match="'pixels' is Tensor"):
        tensorql.ray.write(rows, place, SCHEMA | {"pixels": "int8[2,3]"}, append=True, **storage)

    def later(batch):  # which also commits, as another writer might
        if batch["id"][0] == 0:
            tensorql.open(place, **storage).query("DELETE WHERE id < 10")
        return pets({"id": batch["id"] + 3000})

    assert tensorql.ray.write(rows.map_batches(later), place, append=True, **storage).total_rows == 5990
    check_pets(tensorql.open(place, **storage), range(10, 6000))


def test_a_commit_whose_reply_is_lost_adds_nothing_twice(place, storage, monkeypatch):
    commit = tensorql.Writer.commit

    def unanswered(writer):
        monkeypatch.undo()
        commit(writer)
        raise tensorql.Error("the commit may or may not have landed")

    monkeypatch.setattr(tensorql.Writer, "commit", unanswered)
    result = tensorql.ray.write(ray.data.range(3000, override_num_blocks=2).map_batches(pets), place, SCHEMA, **storage)
    assert tensorql.Writer.commit is commit and result.total_rows == 3000
    check_pets(tensorql.open(place, **storage), range(3000))


def test_workers_that_infer_different_types(place, storage):
    rows = ray.data.from_arrow([pa.table({"x": [1, 2]}), pa.table({"x": [0.5]})])
    with pytest.raises(
        tensorql.ConflictError, match="""tensor "x" is float64, and the transaction's is int64; give all writers one schema"""
    ):
        tensorql.ray.write(rows, place, **storage)
    tensorql.ray.write(rows, place, {"x": float}, **storage)
    assert tensorql.open(place, **storage).query("SELECT x")["x"].tolist() == [1, 2, 0.5]


def test_structs_become_groups_also_when_appended(place, storage):
    rows = ray.data.from_arrow(pa.table({"size": [{"width": 3, "more": {"unit": "cm"}}, None]}))
    for _ in range(2):
        tensorql.ray.write(rows, place, append=True, **storage)
    want = {"size/width": [3, None] * 2, "size/more/unit": ["cm", None] * 2}
    assert tensorql.open(place, **storage).query("SELECT *").to_arrow().to_pydict() == want


def test_what_was_read_can_be_written(place, storage):
    schema = {"fixed": "float32[2]", "ragged": "int32[?,?]", "extra": dict, "words": "text[?]", "time": Tensor("timestamp", unit="ms")}
    first = tensorql.create(place + "/first", schema, **storage)
    with first.writer() as writer:
        writer.append(
            {"fixed": [1, 2], "ragged": [[1], [2]], "extra": {"a": [1]}, "words": ["a", "b"], "time": datetime.datetime(2020, 1, 2)}
        )
        writer.append(dict.fromkeys(schema))
        writer.append({"fixed": [3, 4], "ragged": [[3, 4, 5]], "extra": "text", "words": [], "time": datetime.datetime(1960, 1, 1)})
    tensorql.ray.write(tensorql.ray.read(first), place + "/declared", first.schema, **storage)
    assert tensorql.open(place + "/declared", **storage).query("SELECT *").to_arrow().equals(first.query("SELECT *").to_arrow())
    tensors = first.query("SELECT fixed, ragged")
    tensorql.ray.write(tensorql.ray.read(tensors, min_parts=1), place + "/inferred", **storage)
    assert tensorql.open(place + "/inferred", **storage).query("SELECT *").to_arrow().equals(tensors.to_arrow())


def test_class_ids_are_not_written_under_another_numbering(tmp_path):
    def labelled(name, classes):
        return tensorql.create(tmp_path / name, {"pet": Tensor.label(classes), "pets": Tensor.label(classes, shape=[None])})

    source, same, other = labelled("a", ["cat", "dog"]), labelled("b", ["cat", "dog", "eel"]), labelled("c", ["dog", "cat"])
    with source.writer() as writer:
        writer.append({"pet": "cat", "pets": ["cat", "dog"]})

    def copied(target, columns):
        tensorql.ray.write(tensorql.ray.read(source, f"SELECT {columns}").map(lambda row: row), target.location, append=True)
        return tensorql.open(target.location).query("SELECT *").to_arrow().to_pydict()

    for refused, columns in [("pet", "pet, CLASS_NAME(pets) AS pets"), ("pets", "CLASS_NAME(pet) AS pet, pets")]:
        with pytest.raises(tensorql.ConflictError, match=f"'{refused}' was read as class ids.*'cat' would become 'dog'"):
            copied(other, columns)
    want = {"pet": ["cat"], "pets": [["cat", "dog"]]}
    assert copied(other, "CLASS_NAME(pet) AS pet, CLASS_NAME(pets) AS pets") == want
    assert copied(same, "*") == want

    mixed = tensorql.ray.read(source).union(tensorql.ray.read(other.location))
    for rows in mixed, tensorql.ray.read(other.location).materialize():
        with pytest.raises(tensorql.ConflictError, match="'dog' would become 'cat'"):
            tensorql.ray.write(rows, same.location, append=True)


def test_images_are_copied_as_their_files(tmp_path):
    Image.new("RGB", (3, 2)).save(tmp_path / "a.png")
    source = tensorql.create(tmp_path / "a", {"image": Tensor.image()})
    with source.writer() as writer:
        writer.append({"image": tmp_path / "a.png"})
    with pytest.raises(TypeError, match="read with decode=False"):
        tensorql.ray.write(tensorql.ray.read(source), tmp_path / "b", source.schema)
    tensorql.ray.write(tensorql.ray.read(source, query="SELECT image", decode=False), tmp_path / "b", source.schema)
    assert tensorql.open(tmp_path / "b").query("SELECT *").rows([0], decode=False) == [{"image": (tmp_path / "a.png").read_bytes()}]


class Pictures(http.server.BaseHTTPRequestHandler):
    """/N is a grey picture of shade N, unless N is among those that fail."""

    missing = {3, *range(20, 40)}  # one task loses all its rows
    not_pictures = {47}

    def do_GET(self):
        shade, file = int(self.path[1:]), io.BytesIO()
        Image.new("RGB", (64, 32), (shade,) * 3).save(file, "PNG")
        body = b"<html>" if shade in self.not_pictures else file.getvalue()
        self.send_response(404 if shade in self.missing else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def test_the_example_that_imports_urls(place, storage, tmp_path, capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/ray/import_urls.py"))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Pictures) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        urls = [f"http://127.0.0.1:{server.server_port}/{n}" for n in range(60)]
        pq.write_table(pa.table({"n": range(60), "url": urls}), tmp_path / "urls.parquet")
        flags = [tmp_path / "urls.parquet", place, "--endpoint", storage["endpoint"], "--report", tmp_path / "failed.csv"]
        flags += ["--resize", 16, "--rows-per-task", 20, "--tasks", 2]
        try:
            with pytest.raises(tensorql.Error, match="no row could be imported.*private"):
                example["main"](example["parser"].parse_args(map(str, flags)))
            example["main"](example["parser"].parse_args(map(str, [*flags, "--allow-private"])))
        finally:
            server.shutdown()

    failed = sorted(Pictures.missing | Pictures.not_pictures)
    kept = [n for n in range(60) if n not in failed]
    dataset = tensorql.open(place, **storage)
    view = dataset.query("SELECT n, image, ROW_ID() AS row")
    assert view["n"].tolist() == kept
    assert {image.shape for image in view["image"]} == {(16, 32, 3)}
    np.testing.assert_allclose([image.mean() for image in view["image"]], kept, atol=1)
    assert len({row.split("-")[0] for row in view["row"]}) > 1  # from several tasks
    with open(tmp_path / "failed.csv") as file:
        listed = [(row["path"], row["reason"].split(":")[0]) for row in csv.DictReader(file)]
    assert listed == [(urls[n], f"row {n + 1}") for n in failed]
    assert "imported 38 rows, and left out 22" in capsys.readouterr().out
