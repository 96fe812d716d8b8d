import gc
import io

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import tensorql
from tensorql import Tensor, _arrow


def image_file(seed, size=(9, 7)):
    pixels = np.random.default_rng(seed).integers(0, 256, (*size, 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "png")
    return pixels, file.getvalue()


@pytest.mark.parametrize("dtype", ["bool", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "datetime64[ns]"])
def test_every_dtype_in_any_memory_layout(tmp_path, dtype):
    bits = np.random.default_rng(0).integers(0, 2 if dtype == "bool" else 256, 960, np.uint8)
    values = bits.view(dtype)[:60].reshape(5, 4, 3)
    ds = tensorql.create(tmp_path / "d", {"x": Tensor(np.dtype(dtype), (4, 3)), "one": np.dtype(dtype)})
    with ds.writer() as w:
        for x in (values, np.asfortranarray(values), values.astype(values.dtype.newbyteorder(">"))):
            w.append_columns({"x": x, "one": x[:, 0, 0]})
            for sample in x:
                w.append({"x": sample, "one": sample[0, 0]})
    view = ds.query("SELECT *")
    assert_array_equal(view["x"], np.tile(values, (6, 1, 1)), strict=True)
    assert_array_equal(view["one"], np.tile(values[:, 0, 0], 6), strict=True)


@pytest.fixture
def mixed(tmp_path):
    schema = {
        "image": Tensor.image(),
        "boxes": Tensor.boxes(),
        "tags": Tensor.label(shape=[None]),
        "grid": "int16[2,2]",
        "n": int,
        "text": str,
        "captions": "text[?]",
        "blob": bytes,
        "meta": dict,
        "time": "timestamp",
        "half": "bfloat16",
    }
    (tmp_path / "b.png").write_bytes(image_file(2, (4, 4))[1])
    grid = np.ma.MaskedArray([[1, 2], [3, 4]], [[0, 1], [0, 0]])
    time = np.datetime64("2021-03-04T05:06:07.000008")
    rows = [
        [image_file(1)[1], [[1, 2, 3, 4.5]], ["a", "b"], grid, 2**62 + 1, "é\0", ["x", ""], b"\xff", {"k": [1, None]}, time, 1.5],
        [None] * len(schema),
        [str(tmp_path / "b.png"), [], [], np.eye(2, dtype=int), 0, "", [], b"", "text", time, -2],
    ]
    ds = tensorql.create(tmp_path / "d", schema)
    with ds.writer() as w:
        for row in rows:
            w.append(dict(zip(schema, row, strict=True)))
    return ds


def plain(view):
    return [{name: value.tolist() if hasattr(value, "tolist") else value for name, value in row.items()} for row in view]


def test_ragged_null_and_encoded_samples(mixed):
    view = mixed.query("SELECT *")
    full, null, empty = plain(view)
    assert full == {
        "image": image_file(1)[0].tolist(),
        "boxes": [[1, 2, 3, 4.5]],
        "tags": [0, 1],
        "grid": [[1, None], [3, 4]],
        "n": 2**62 + 1,
        "text": "é\0",
        "captions": ["x", ""],
        "blob": b"\xff",
        "meta": {"k": [1, None]},
        "time": np.datetime64("2021-03-04T05:06:07.000008").tolist(),
        "half": 1.5,
    }
    assert set(null.values()) == {None}
    assert empty["image"] == image_file(2, (4, 4))[0].tolist() and empty["meta"] == "text"
    assert view[2]["boxes"].shape == (0, 4)
    assert view.column("image", decode=False).tolist() == [image_file(1)[1], None, image_file(2, (4, 4))[1]]
    assert view["n"].tolist() == [2**62 + 1, None, 0]
    assert view["grid"].tolist() == [[[1, None], [3, 4]], [[None, None], [None, None]], [[1, 0], [0, 1]]]
    assert mixed.schema["tags"] == Tensor.label(["a", "b"], shape=[None])


@pytest.mark.parametrize("buffered", [True, False])
def test_arrow_comes_back_as_it_went_out(mixed, tmp_path, buffered):
    view = mixed.query("SELECT *")
    twin = tensorql.create(tmp_path / "twin", mixed.schema)
    with twin.writer(buffered=buffered) as w:
        w.append_columns(view)
        w.append_columns(view.to_arrow().slice(1))
    assert plain(twin.query("SELECT *")) == plain(view) + plain(view)[1:]


def test_extension_types_that_an_older_pyarrow_leaves_in_metadata():
    def named(name, storage, details=""):
        return pa.field("item", storage, metadata={"ARROW:extension:name": f"arrow.{name}", "ARROW:extension:metadata": details})

    def values(field, rows):
        column = _arrow.of_field(pa.chunked_array([pa.array(rows, field.type)] * 2).slice(1), field)
        return column if isinstance(column, list) else _arrow.from_arrow(column)

    text = named("json", pa.string())
    assert values(text, ['{"a": 1}', None]) == [None, {"a": 1}, None]
    assert values(pa.field("list", pa.list_(text)), [["1", '"b"']]) == [[1, "b"]]
    storage = pa.struct([("data", pa.list_(pa.int8())), ("shape", pa.list_(pa.int32(), 2))])
    rows = [{"data": [1, 2], "shape": [2, 1]}]
    assert [sample.tolist() for sample in values(named("variable_shape_tensor", storage), rows)] == [[[1], [2]]]
    with pytest.raises(ValueError, match="permutation"):
        values(named("variable_shape_tensor", storage, '{"permutation": [1, 0]}'), rows)


def test_arrow_tables_of_pyarrows_making(tmp_path):
    table = pa.table(
        {"n": [2**62 + 1, None, 3], "lists": [[[1, 2], [3, None]], None, [[5, 6]]], "s": pa.array(["a", None, "a"]).dictionary_encode()}
    )
    ds = tensorql.create(tmp_path / "d", {"n": int, "lists": "int32[?,2]", "s": str})
    with ds.writer() as w:
        w.append_columns(pa.concat_tables([table, table.slice(2)]))
    assert plain(ds.query("SELECT *")) == table.to_pylist() + table.to_pylist()[2:]


def test_an_array_may_be_reused_as_soon_as_append_returns(tmp_path):
    ds = tensorql.create(tmp_path / "d", {"x": "uint8[?,1024]"})
    heights = [1, 3000, 2, 700, 700, 700, 20000, 5]
    array = np.empty((20000, 1024), np.uint8)
    with ds.writer() as w:
        for i, height in enumerate(heights):
            array[:height] = i
            w.append({"x": array[:height]})
    assert [(len(row["x"]), row["x"].min(), row["x"].max()) for row in ds.query("SELECT *")] == [(h, i, i) for i, h in enumerate(heights)]


@pytest.mark.parametrize("by_column", [False, True])
def test_a_refused_row_is_named_and_ends_the_transaction(tmp_path, by_column):
    ds = tensorql.create(tmp_path / "d", {"x": "uint8"})
    values = np.ones(9000, int)
    values[2500] = 300
    with pytest.raises(tensorql.ClosedError, match="nothing was committed.*row 2500"), ds.writer() as w:  # noqa: SIM117
        with pytest.raises(tensorql.Error, match='tensor "x", row 2500: 300 does not fit uint8'):
            if by_column:
                w.append_columns({"x": values})
            else:
                for value in values:
                    w.append({"x": value})
            w.flush()
    ds.refresh()
    assert len(ds) == 0 and len(ds.log()) == 1


def test_a_refused_last_row_fails_the_commit(tmp_path):
    ds = tensorql.create(tmp_path / "d", {"image": Tensor.image()})
    with pytest.raises(tensorql.Error, match="row 1"), ds.writer() as w:
        w.append({"image": image_file(0)[1]})
        w.append({"image": b"not an image"})
    assert len(ds) == 0


def test_a_writer_goes_on_after_what_it_refused_at_once(tmp_path):
    ds = tensorql.create(tmp_path / "d", {"x": "uint8", "s": str})
    with ds.writer() as w:
        w.append({"x": 1, "s": "a"})
        for row, error, text in [
            ({"x": 9, "s": object()}, TypeError, "tensor 's'"),
            ({"x": 9, "s": "\ud800"}, ValueError, "tensor 's'"),
            ({"x": 9}, tensorql.Error, '"s" has no value'),
            ({"x": 9, "s": "", "y": 1}, tensorql.NotFoundError, '"y"'),
        ]:
            with pytest.raises(error, match=text):
                w.append(row)
        with pytest.raises(ValueError, match="differ in length"):
            w.append_columns({"x": [9], "s": []})
        w.append({"x": 2, "s": "b"})
    with ds.writer(buffered=False) as w:
        with pytest.raises(tensorql.Error, match="row 0"):
            w.append({"x": 256, "s": ""})
        with pytest.raises(tensorql.Error, match="row 1"):
            w.append_columns({"x": [9, -1], "s": ["." * 9000] * 2})
        w.append({"x": 3, "s": "c"})
    assert plain(ds.query("SELECT *")) == [{"x": 1, "s": "a"}, {"x": 2, "s": "b"}, {"x": 3, "s": "c"}]


def test_a_transaction_is_all_or_nothing(ds, arrays):
    with pytest.raises(ZeroDivisionError), ds.writer() as w:
        w.append_columns(arrays)
        w.query("DELETE WHERE id < 10")
        assert (len(w.query("SELECT *")), len(ds)) == (180, 100)
        raise ZeroDivisionError
    with pytest.raises(tensorql.ClosedError):
        w.append_columns(arrays)
    with ds.writer("Both") as w:
        w.query("ALTER DROP COLUMN pixels")
        w.append({"id": 100, "label": "fox", "vector": [0, 0, 0, 0]})
    assert [(c.message, c.rows) for c in ds.log(2)] == [("Both", 101), ("Fill", 100)]
    assert ds.schema["label"].classes == ("cat", "dog", "eel", "fox")


def test_a_forgotten_writer_warns(ds, arrays):
    w = ds.writer()
    w.append_columns(arrays)
    with pytest.warns(tensorql.TensorQLWarning, match="without commit"):
        del w
        gc.collect()


def test_set_column(ds):
    view = ds.query("SELECT * WHERE id % 2 = 0 ORDER BY id DESC")
    ds.query("DELETE WHERE id < 4")
    result = ds.set_column(view, "loss", view["id"] / 2, tensor="float32")
    assert (result.set, result.gone) == (48, 2)
    assert ds.query("SELECT loss")["loss"].tolist() == [None if i % 2 else i / 2 for i in range(4, 100)]
    ds.set_column(view, "vector", np.eye(4)[:2], positions=[10, 4])
    assert_array_equal(ds.query("SELECT vector WHERE id IN (4, 10)")["vector"], np.eye(4)[[1, 0]])
    version = ds.version
    with pytest.raises(tensorql.Error, match="3 values for the view's 50 rows"):
        ds.set_column(view, "loss", [1, 2, 3])
    with pytest.raises(tensorql.Error, match="50 values for 0 positions"):
        ds.set_column(view, "loss", np.zeros(50), positions=[])
    assert ds.version == version


def test_torch_tensors(ds):
    torch = pytest.importorskip("torch")
    losses = torch.arange(100.0, requires_grad=True).to(torch.bfloat16)
    ds.set_column(ds.query("SELECT *"), "loss", losses, positions=torch.arange(100).flip(0), tensor="float32")
    assert ds.query("SELECT id WHERE loss = ?", losses[9])[torch.tensor(0)] == {"id": 90}


def test_links(tmp_path):
    pixels, file = image_file(3)
    (tmp_path / "a.png").write_bytes(file)
    ds = tensorql.create(tmp_path / "d", {"image": Tensor.image(linked=True)}, allow_links=[tmp_path])
    with ds.writer() as w:
        w.append({"image": tmp_path / "a.png"})
    assert_array_equal(ds.query("SELECT *")[0]["image"], pixels)
    with pytest.raises(tensorql.Error, match="allow"):
        tensorql.open(ds.location).query("SELECT *")[0]
