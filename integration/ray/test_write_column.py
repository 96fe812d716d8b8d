"""Computing a tensor across workers, on two nodes over MinIO."""

import os
import signal

import numpy as np
import pytest
import servers

import tensorql
import tensorql.ray
from tensorql import Tensor

ROWS = 4000
PIXELS = np.random.default_rng(0).integers(0, 256, (ROWS, 32, 32), np.uint8)
WEIGHTS = np.random.default_rng(1).integers(0, 4, (1024, 32)).astype(np.float32)
EMBEDDINGS = PIXELS.reshape(ROWS, -1) @ WEIGHTS


@pytest.fixture
def dataset(place, storage):
    """One segment, which all the parts share."""
    made = tensorql.create(place, {"id": int, "pixels": "uint8[32,32]"}, **storage)
    with made.writer() as writer:
        writer.append_columns({"id": np.arange(ROWS), "pixels": PIXELS})
    return made


def chunk_sizes(place, storage):
    prefix = place.split("/", 3)[3] + "/chunks/"
    listing = servers.client("s3", storage["endpoint"]).list_objects_v2(Bucket=servers.BUCKET, Prefix=prefix)
    return {item["Key"]: item["Size"] for item in listing["Contents"]}


def embed(batch):
    return batch["pixels"].reshape(len(batch["pixels"]), -1) @ WEIGHTS


class Model:
    def __init__(self, log):
        with open(log, "a") as file:
            print(os.getpid(), file=file)

    def __call__(self, batch):
        return embed(batch)


def test_a_class_is_made_once_and_no_other_tensor_is_written(dataset, place, storage, tmp_path):
    before = chunk_sizes(place, storage)
    options = {"concurrency": 1, "fn_constructor_args": [tmp_path / "made"]}
    version = tensorql.ray.add_column(
        dataset, "embedding", Model, "SELECT pixels", tensor=Tensor.embedding(32), min_parts=3, ray_options=options
    )
    assert dataset.version == version and len(dataset.log()) == 3
    assert len((tmp_path / "made").read_text().split()) == 1
    np.testing.assert_array_equal(dataset.query("SELECT embedding")["embedding"], EMBEDDINGS)
    after = chunk_sizes(place, storage)
    assert before.items() <= after.items()
    assert EMBEDDINGS.nbytes < sum(after.values()) - sum(before.values()) < 2 * EMBEDDINGS.nbytes < PIXELS.nbytes / 3
    assert not dataset.verify().damage


def test_a_filtered_query_with_a_killed_worker_and_a_compaction_meanwhile(dataset, place, storage, tmp_path):
    def disturbed(batch):
        if 3000 in batch["id"] and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            other = tensorql.open(place, **storage)
            other.query("DELETE WHERE id % 10 = 0")
            other.compact()
            os.kill(os.getpid(), signal.SIGKILL)
        return embed(batch)

    tensorql.ray.add_column(place, "embedding", disturbed, "SELECT * WHERE id % ? = 0", 3, **storage)
    view = tensorql.open(place, **storage).query("SELECT id, embedding WHERE embedding IS NOT NULL")
    ids = [i for i in range(0, ROWS, 3) if i % 10]
    assert (tmp_path / "killed").exists() and view["id"].tolist() == ids
    np.testing.assert_array_equal(view["embedding"], EMBEDDINGS[ids])


def test_labels_by_name_for_a_sorted_view_and_a_failure(dataset):
    def name(batch):
        return [f"group {i // 700}" for i in batch["id"]]

    version = dataset.version
    with pytest.raises(Exception, match="a batch has 1 values for 64 positions"):
        tensorql.ray.add_column(dataset, "group", lambda batch: [1], query="SELECT id")
    dataset.refresh()
    assert dataset.version == version

    tensorql.ray.add_column(dataset.query("SELECT id ORDER BY HASH(id)"), "group", name, tensor=Tensor.label())
    dataset.refresh()
    assert dataset.query("""SELECT CLASS_NAME("group") AS name""")["name"].tolist() == name({"id": range(ROWS)})


def test_none_is_null_in_an_inferred_tensor(dataset):
    def halves(batch):
        return [None if i % 2 else int(i) // 2 for i in batch["id"]]

    tensorql.ray.add_column(dataset, "half", halves, "SELECT id WHERE id < 4", min_parts=1, message="Halve")
    assert dataset.query("SELECT half LIMIT 5")["half"].tolist() == [0, None, 1, None, None]
    assert dataset.schema["half"] == Tensor(int) and dataset.log()[0].message == "Halve"


def test_what_would_leave_rows_out_or_mislabel_them_is_refused(dataset):
    with dataset.writer() as writer:
        writer.add_column("pet", Tensor.label(["cat", "dog"]))
    version = dataset.version
    for error, message, query, options in [
        (TypeError, "cannot have drop_last", "SELECT id", {"loader_options": {"drop_last": True}}),
        (TypeError, "'transfrom', which is no keyword", "SELECT id", {"loader_options": {"transfrom": "flip"}}),
        (ValueError, "already a tensor 'pet'", "SELECT id", {"tensor": Tensor.label(["dog", "cat"])}),
        (Exception, "no stored rows", "SELECT COUNT(*) AS id", {}),
    ]:
        with pytest.raises(error, match=message):
            tensorql.ray.add_column(dataset, "pet", lambda batch: batch["id"] % 2, query, **options)
    dataset.refresh()
    assert dataset.version == version
