"""tensorql.ray.read on the cluster, over MinIO."""

import io
import os
import re
import signal
import uuid
from pathlib import Path

import numpy as np
import pytest
import ray
import servers
from PIL import Image

import tensorql
import tensorql.ray
from tensorql._session import session

ROWS = 3000


@pytest.fixture(scope="module")
def arrays():
    random = np.random.default_rng(10)
    return {"id": np.arange(ROWS), "label": random.integers(0, 10, ROWS), "x": random.integers(0, 256, (ROWS, 64, 64, 3), np.uint8)}


@pytest.fixture(scope="module")
def stored(storage, arrays):
    """The arrays, 37 MB in segments of very different sizes."""
    location = f"s3://{servers.BUCKET}/{uuid.uuid4().hex}"
    with tensorql.create(location, {"id": int, "label": int, "x": "uint8[64,64,3]"}, **storage) as ds:
        for rows in np.split(np.arange(ROWS), [1, 3, 200]):
            with ds.writer() as writer:
                writer.append_columns({name: values[rows] for name, values in arrays.items()})
    return location


def everything(rows):
    (batch,) = rows.iter_batches(batch_size=10 * ROWS)
    return batch


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "png")
    return file.getvalue()


def driver_bytes():
    """All that this process's engine has read, from sockets and files."""
    return int(re.search(r"rchar: (\d+)", Path(f"/proc/{session().process.pid}/io").read_text())[1])


def test_a_row_wise_query_runs_on_both_nodes_and_not_on_the_driver(stored, storage, arrays):
    def note_node(batch):
        return {**batch, "node": [ray.get_runtime_context().get_node_id()] * len(batch["id"])}

    text, start = "SELECT id, x[8:24, :, 0] AS crop WHERE AVG(x) > ?", driver_bytes()
    got = everything(tensorql.ray.read(stored, text, 127.5, min_parts=8, **storage).map_batches(note_node, batch_size=None))
    spread = driver_bytes() - start

    passing = arrays["x"].mean(axis=(1, 2, 3)) > 127.5
    np.testing.assert_array_equal(got["id"], arrays["id"][passing], strict=True)
    np.testing.assert_array_equal(got["crop"], arrays["x"][passing, 8:24, :, 0], strict=True)
    assert set(got["node"]) == {node["NodeID"] for node in ray.nodes()} and len(ray.nodes()) == 2

    tensorql.open(stored, **storage).query(text, 127.5)  # which shows that the measure sees samples being read
    assert spread < 50_000 and driver_bytes() - start > arrays["x"].nbytes


def test_a_killed_worker_loses_and_repeats_no_row(stored, storage, arrays, tmp_path):
    killed = tmp_path / "killed"

    def die_once(batch):
        if batch["id"][0] > 1000 and not killed.exists():
            killed.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return {"id": batch["id"], "r": batch["r"], "sum": batch["x"].sum(axis=(1, 2, 3))}

    text = "SELECT id, x, RANDOM() AS r WHERE RANDOM() < 0.8"
    got = everything(tensorql.ray.read(stored, text, seed=5, min_parts=2, **storage).map_batches(die_once, batch_size=100))
    whole = tensorql.open(stored, **storage).query(text, seed=5)
    assert killed.exists() and 0.7 * ROWS < len(whole) < 0.9 * ROWS
    assert got["id"].tolist() == whole["id"].tolist() and got["r"].tolist() == whole["r"].tolist()
    assert got["sum"].tolist() == arrays["x"][got["id"]].sum(axis=(1, 2, 3)).tolist()


def test_other_queries_and_views_keep_their_rows_and_order(stored, storage, arrays):
    ds, labels = tensorql.open(stored, **storage), arrays["label"]
    ranked = tensorql.ray.read(ds, "SELECT id ORDER BY label DESC LIMIT 1000")
    assert everything(ranked)["id"].tolist() == np.argsort(-labels, kind="stable")[:1000].tolist()

    sample = ds.query("SELECT id, label SAMPLE BY label LIMIT 500")  # under a drawn seed
    assert everything(tensorql.ray.read(sample, "SELECT id WHERE label > 4"))["id"].tolist() == [i for i in sample["id"] if labels[i] > 4]

    groups = tensorql.query(f"SELECT label, COUNT(*) AS n FROM '{stored}' GROUP BY label ORDER BY label", **storage)
    assert everything(tensorql.ray.read(groups))["n"].tolist() == np.bincount(labels).tolist()


def test_counts_are_exact_and_an_empty_result_has_its_columns(stored, storage, arrays):
    ds = tensorql.open(stored, **storage)
    assert tensorql.ray.read(ds).count() == ROWS
    assert tensorql.ray.read(ds, "SELECT id WHERE label = 3").count() == (arrays["label"] == 3).sum()
    assert tensorql.ray.read(ds, "SELECT id, x WHERE id < 0").columns() == ["id", "x"]


def test_a_large_part_comes_in_blocks_of_the_size_that_ray_asks_for(stored, storage, arrays):
    rows = tensorql.ray.read(stored, min_parts=1, **storage)
    rows.context.target_max_block_size = 4 << 20
    sizes = [block.nbytes for block in rows.iter_batches(batch_size=None, batch_format="pyarrow")]
    assert sum(sizes) > arrays["x"].nbytes and max(sizes) <= 6 << 20  # Ray cuts a block past 1.5 times its target


def test_the_version_is_pinned_and_images_are_files_or_pixels(place, storage):
    pixels = [np.random.default_rng(n).integers(0, 256, (n, 9, 3), np.uint8) for n in (4, 4, 5, 6, 7, 7)]
    files = [png(image) for image in pixels]
    with tensorql.create(place, {"image": tensorql.Tensor.image()}, **storage) as ds:
        with ds.writer() as writer:
            writer.append_columns({"image": files})
        decoded, encoded = tensorql.ray.read(ds), tensorql.ray.read(ds, decode=False)
        ds.query("DELETE WHERE TRUE")
    assert everything(encoded)["image"].tolist() == files
    for got, want in zip(everything(decoded)["image"], pixels, strict=True):
        np.testing.assert_array_equal(got, want, strict=True)


def test_mistakes_are_told_at_once(stored, storage):
    ds = tensorql.open(stored, **storage)
    for error, message, args, options in [
        (tensorql.BadQueryError, 'did you mean "label"', (ds, "SELECT lable"), {}),
        (tensorql.BadQueryError, "only a query", (ds, "DELETE WHERE TRUE"), {}),
        (tensorql.BadQueryError, "only a query", (ds.query("SELECT id"), "DELETE WHERE TRUE"), {}),
        (tensorql.NotFoundError, "nope", (stored,), {"at": "nope", **storage}),
        (TypeError, "unknown keyword 'endpoit'", (stored,), {"endpoit": ""}),
        (TypeError, "unknown keyword 'message'", (ds,), {"message": "a read commits nothing"}),
        (TypeError, "endpoint is only for a location", (ds,), storage),
        (TypeError, "not list", ([stored],), {}),
        (ValueError, "min_parts must be at least 1", (ds,), {"min_parts": 0}),
    ]:
        with pytest.raises(error, match=message):
            tensorql.ray.read(*args, **options)
