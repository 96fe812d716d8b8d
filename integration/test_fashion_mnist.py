"""The main job on Fashion-MNIST's whole training set, against NumPy's reading of the same files."""

import gzip
import json
import re

import numpy as np
import pyarrow as pa
import pytest

IMAGES, LABELS = "train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"
QUERY = "SELECT * WHERE label=3"


@pytest.fixture(scope="module")
def images(fashion_mnist):
    return np.frombuffer(gzip.decompress((fashion_mnist / IMAGES).read_bytes()), np.uint8, offset=16).reshape(60000, 28, 28)


@pytest.fixture(scope="module")
def labels(fashion_mnist):
    return np.frombuffer(gzip.decompress((fashion_mnist / LABELS).read_bytes()), np.uint8, offset=8)


@pytest.fixture(scope="module")
def dataset(tql, fashion_mnist, tmp_path_factory):
    path = tmp_path_factory.mktemp("fashion") / "train.tql"
    tql("import", fashion_mnist / IMAGES, fashion_mnist / LABELS, "-d", path)
    return path


def test_filter_gives_numpys_rows_as_arrow(tql, dataset, images, labels):
    table = pa.ipc.open_stream(tql("-d", dataset, "-f", "arrow", "SELECT *, ROW_NUMBER() AS row WHERE label=3")).read_all()
    table.validate(full=True)
    assert table.num_rows == 6000
    np.testing.assert_array_equal(table["row"], np.flatnonzero(labels == 3))
    np.testing.assert_array_equal(table["label"], np.full(6000, 3))
    np.testing.assert_array_equal(table["image"].combine_chunks().to_numpy_ndarray(), images[labels == 3], strict=True)


def test_brightness_filter_and_class_means(driver, dataset, images, labels):
    bright = driver.query(dataset, "SELECT ROW_NUMBER() AS row WHERE AVG(image) > 100")
    np.testing.assert_array_equal(bright["row"], np.flatnonzero(images.mean(axis=(1, 2)) > 100))
    means = driver.query(dataset, "SELECT label, AVG(image, axis=0) AS mean GROUP BY label ORDER BY label")
    np.testing.assert_array_equal(means["mean"].combine_chunks().to_numpy_ndarray(), [images[labels == k].mean(axis=0) for k in range(10)])


def test_each_shuffled_epoch_delivers_every_row_once(driver, dataset, images, labels):
    rows = np.flatnonzero(labels == 3).tolist()
    orders = [rows]
    for epoch in range(2):
        batches = driver.epoch(dataset, QUERY, epoch, BatchSize=256, Shuffle=True, Seed=1)
        assert [len(batch["image"]) for batch in batches] == [256] * 23 + [112]
        for batch in batches:
            np.testing.assert_array_equal(batch["image"], images[batch["positions"]], strict=True)
            np.testing.assert_array_equal(batch["label"], np.full(len(batch["image"]), 3), strict=True)
        order = [position for batch in batches for position in batch["positions"]]
        assert sorted(order) == rows
        assert order not in orders
        orders.append(order)


def test_query_changes_no_file(tql, dataset):
    def state():
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in [dataset, *dataset.rglob("*")]}

    before = state()
    assert b"6000 rows" in tql("-d", dataset, QUERY).replace(b",", b"")
    changed = [path for path, now in state().items() if before.get(path) != now]
    assert changed == []


def test_query_reads_no_image_bytes(tql, dataset):
    def image_bytes(query):
        plan = "\n".join(json.loads(line)["plan"] for line in tql("-d", dataset, "-f", "jsonl", "EXPLAIN ANALYZE " + query).splitlines())
        return int(re.search(r"image: (\d+) bytes", plan)[1])

    assert image_bytes(QUERY) == 0
    assert image_bytes("SELECT * WHERE AVG(image) > 100") >= 60000 * 28 * 28
