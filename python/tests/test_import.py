"""import_files, from_arrays on NumPy, and export. The other libraries are tested in integration/."""

import datetime
import json
import os
import signal
import socket
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

import tensorql
from tensorql import Tensor


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def everything(path="out"):
    return tensorql.open(path).query("SELECT *")


def stored(path):
    return [name for _, _, names in os.walk(path) for name in names]


class Watched:
    """An array that records what is read of it, and does something at a row."""

    def __init__(self, array, chunks=None, at=None, action=None):
        self.array, self.shape, self.dtype, self.chunks = array, array.shape, array.dtype, chunks
        self.reads, self.at, self.action = [], at, action

    def __getitem__(self, rows):
        self.reads.append((rows.start, rows.stop))
        if self.at is not None and rows.stop > self.at:
            self.action()
        return self.array[rows]


def wide(rows):
    return np.broadcast_to(np.arange(rows, dtype=np.int32)[:, None], (rows, 1 << 14))


def test_files_are_imported_with_the_flags_as_keywords(tmp_path):
    (tmp_path / "a.csv").write_text("title\n7;1,5;cat;-\n8;2,25;dog;x\n")
    options = {"skip_rows": 1, "header": False, "delimiter": ";", "decimal": "comma", "null": "-"}
    tensorql.import_files("a.csv", "plain", **options)
    a, b, c, d = everything("plain").schema
    calls = []
    result = tensorql.import_files(
        [tmp_path / "a.csv"], "out", **options, type={a: "text"}, label=c, message="First", progress=lambda *call: calls.append(call)
    )
    ds = tensorql.open("out")
    assert list(ds.query("SELECT *")) == [{a: "7", b: 1.5, c: 0, d: None}, {a: "8", b: 2.25, c: 1, d: "x"}]
    assert ds.schema[c].classes == ("cat", "dog") and ds.log()[0].message == "First"
    assert (result.format, result.rows, result.total_rows, result.commits, result.version) == ("csv", 2, 2, 1, ds.version)
    assert calls[-1] == (2, 1.0)


def test_every_keyword_reaches_a_field_of_the_engine(tmp_path):
    from tensorql._importoptions import FileOptions

    samples = {"str": "x", "bool": True, "int": 1, "Mapping": {"a": "text"}, "Sequence": ["x"], "Location": "x", "Literal": "skip"}
    for name, annotation in FileOptions.__annotations__.items():
        text = annotation.__forward_arg__
        value = samples.get(text.replace("[", " ").split()[0], datetime.timedelta(seconds=1))
        with pytest.raises(tensorql.Error, match="nothing to import"):
            tensorql.import_files(
                [], "out", **{name: False if name == "progress" else "http://127.0.0.1:1" if name == "endpoint" else value}
            )
    with pytest.raises(TypeError, match="unknown keyword 'apend'"):
        tensorql.import_files("a", "out", apend=True)
    with pytest.raises(TypeError, match="unknown keyword 'resume'"):
        tensorql.from_arrays({"a": np.ones(1)}, "out", resume=True)
    with pytest.raises(ValueError, match="unknown format"):
        tensorql.import_files("a", "out", format="xls")


def test_skips_are_reported_and_a_finished_import_resumes_to_nothing(tmp_path):
    (tmp_path / "in/cat").mkdir(parents=True)
    Image.new("RGB", (3, 2)).save("in/cat/a.png")
    (tmp_path / "in/cat/b.png").write_bytes(b"no")
    with pytest.raises(tensorql.Error, match="b.png"):
        tensorql.import_files("in", "out")
    result = tensorql.import_files("in", "out", on_error="skip", report="skips.jsonl")
    assert (result.rows, result.skip_count, result.skipped[0][0]) == (1, 1, str(tmp_path / "in/cat/b.png"))
    assert json.loads((tmp_path / "skips.jsonl").read_text())["path"] == result.skipped[0][0]
    again = tensorql.import_files("in", "out", on_error="skip", resume=True)
    assert (again.commits, again.earlier_rows, len(everything())) == (0, 1, 1)


@pytest.fixture
def stalled(tmp_path):
    """The URL of a server that never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/a.csv"


def test_ctrl_c_stops_an_import_and_erases_its_line(stalled, monkeypatch):
    shown = []

    class Terminal:
        def isatty(self):
            return True

        def write(self, text):
            shown.append(text)
            if len(shown) == 1:
                os.kill(os.getpid(), signal.SIGINT)

        def flush(self):
            pass

    monkeypatch.setattr(sys, "stderr", Terminal())
    with pytest.raises(KeyboardInterrupt):
        tensorql.import_files(stalled, "out")
    assert shown[0] == "\rimporting: scanning" and "".join(shown).endswith(" " * 19 + "\r")
    assert stored("out") == [] and tensorql.query("SELECT 1 AS n")[0] == {"n": 1}


def test_arrays_of_every_dtype_keep_their_values():
    rng = np.random.default_rng(0)
    numbers = {name: (rng.random((5, 2, 3)) * 100).astype(name) for name in ("bool", "int8", "uint16", ">i4", "float16", "float64")}
    numbers |= {"most": np.full(5, 2**64 - 1, np.uint64), "fortran": np.asfortranarray(rng.random((5, 4))), "none": np.ones((5, 0))}
    numbers["days"] = np.arange(5).astype("datetime64[D]")
    np.save("m.npy", rng.random((5, 3), np.float32))
    numbers["mapped"] = np.load("m.npy", mmap_mode="r")
    records = np.array([(i, [i, -i]) for i in range(5)], [("n", ">u2"), ("xy", "f4", 2)])
    others = {
        "text": np.array(["", "é", "b", "c", "d"]),
        "words": np.array([["a", "b"]] * 5),
        "bytes": np.array([b"\xff"] * 5),
        "objects": np.array([None, "a", "b", None, "c"], object),
        "masked": np.ma.masked_array(np.arange(5), [0, 1, 0, 0, 0]),
    }
    times = np.array([1, "NaT", 3, 4, 5], "datetime64[ns]")
    tensorql.from_arrays({**numbers, **others, "group": {"records": records, "times": times}}, "out")
    view = everything()
    for name, want in {**numbers, "group/records/n": records["n"], "group/records/xy": records["xy"]}.items():
        np.testing.assert_array_equal(view[name], want)
        assert name == "days" or view.schema[name].dtype == want.dtype.name
    for name, want in others.items():
        assert view[name].tolist() == want.tolist()
    assert [row["group/times"] for row in view][:2] == [times[0], None]


def test_tensors_say_what_arrays_stand_for_and_appending_matches_classes_by_name():
    def add(names, **options):
        arrays = {"y": np.array([0, 1], np.uint8), "x": np.ones((2, 3, 4), np.uint8), "v": np.ones((2, 2))}
        tensors = {"y": Tensor.label(names), "x": Tensor.image((3, 4), encoded=False), "v": Tensor.embedding(2)}
        return tensorql.from_arrays(arrays, "out", tensors=tensors, **options)

    add(["cat", "dog"])
    with pytest.raises(tensorql.ConflictError, match="append"):
        add(["cat", "dog"])
    assert add(["eel", "cat"], append=True).total_rows == 4
    ds = tensorql.open("out")
    assert ds.schema == {"y": Tensor.label(["cat", "dog", "eel"]), "x": Tensor.image((3, 4), encoded=False), "v": Tensor.embedding(2)}
    assert ds.query("SELECT y")["y"].tolist() == [0, 1, 2, 0] and len(ds.log()) == 2


def test_a_label_is_found_in_a_first_pass_though_the_source_is_read_once():
    names = np.array(["b", "a"] * 149 + ["c", "a"])
    x = Watched(wide(300), (10, 1 << 14))
    tensorql.from_arrays({"x": x, "name": names}, "out", label="name")
    view = everything()
    assert view.schema["name"].classes == ("a", "b", "c") and view.to_arrow()["name"].to_pylist() == names.tolist()
    np.testing.assert_array_equal(view["x"], x.array)
    assert sum(stop - start for start, stop in x.reads) == 300


def test_arrays_are_read_once_in_whole_chunks_and_small_pieces():
    a, b = Watched(wide(500), (7, 100)), Watched(wide(500), (90, 100))
    tensorql.from_arrays({"a": a, "b": b}, "out")
    for name, array in {"a": a, "b": b}.items():
        starts, stops = zip(*array.reads, strict=True)
        assert starts == (0, *stops[:-1]) and stops[-1] == 500
        assert all(start % array.chunks[0] == 0 and stop - start <= 130 for start, stop in array.reads)
        np.testing.assert_array_equal(everything()[name], array.array)


def test_no_rows_make_an_empty_dataset():
    assert tensorql.from_arrays({"x": np.ones((0, 3), np.int16)}, "out").rows == 0
    assert tensorql.open("out").schema == {"x": Tensor("int16[3]")}


@pytest.mark.parametrize("error", [OSError("the disk"), KeyboardInterrupt()])
def test_a_source_that_fails_leaves_nothing(error):
    def fail():
        raise error

    with pytest.raises(type(error)):
        tensorql.from_arrays({"x": Watched(wide(2000), at=1500, action=fail)}, "out")
    assert stored("out") == []
    tensorql.from_arrays({"x": wide(2)}, "out")
    before = stored("out")
    with pytest.raises(type(error)):
        tensorql.from_arrays({"x": Watched(wide(2000), at=1500, action=fail)}, "out", append=True)
    assert stored("out") == before and len(everything()) == 2


def test_a_refusal_stops_the_reading():
    tensorql.from_arrays({"y": np.ones(1)}, "out")
    x = Watched(wide(100_000))
    with pytest.raises(tensorql.Error, match='"x" is in the source but not in the dataset'):
        tensorql.from_arrays({"x": x}, "out", append=True)
    assert x.reads[-1][1] < 1000


@pytest.mark.parametrize(
    ("arrays", "tensors", "words"),
    [
        (np.ones(3), {}, "arrays are a mapping"),
        ({}, {}, "no columns"),
        ({"a": [1]}, {}, "'a' is a list"),
        ({"a": np.ones(2), "b": np.ones(3)}, {}, "'a': 2, 'b': 3"),
        ({"a": np.array(1)}, {}, "'a' has no axis"),
        ({"a": np.ones(2, complex)}, {}, "'a' is complex128"),
        ({"a": np.array([{}])}, {}, "objects such as a dict"),
        ({"a": np.ones(2)}, {"b": int}, "no column 'b'"),
        ({"a": np.array([1, 1.5])}, {"a": int}, "'a', rows 1 to 1"),
        ({"a": np.array([300])}, {"a": "uint8"}, "300"),
        ({"a": np.ones((2, 2, 3))}, {"a": "float64[3,2]"}, r"\[2,3\]"),
        ({"a": np.ones((2, 2, 3))}, {"a": Tensor.image()}, "encoded=False"),
        ({"a": np.array([2])}, {"a": Tensor.label(["x"])}, "class id 2"),
    ],
)
def test_mistakes_are_named(arrays, tensors, words):
    with pytest.raises((TypeError, ValueError, tensorql.Error), match=words):
        tensorql.from_arrays(arrays, "out", tensors=tensors)
    assert stored("out") == []


def test_a_missing_library_is_named_and_none_is_imported_early(monkeypatch):
    for function, module, package in [("deeplake",) * 3, ("huggingface", "datasets", "datasets"), ("lance", "lance", "pylance")]:
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(ImportError, match=f"pip install {package}$"):
            getattr(tensorql, "from_" + function)("in", "out")
    subprocess.run([sys.executable, "-c", "import sys, tensorql; assert 'pyarrow' not in sys.modules"], check=True)


def test_a_view_is_exported(ds, arrays):
    view, wanted, calls = ds.query("SELECT * WHERE label = 'dog' ORDER BY id DESC"), np.flatnonzero(arrays["label"] == 1)[::-1], []
    result = view.export("dogs.parquet", progress=lambda *call: calls.append(call))
    assert result == tensorql.ExportResult("parquet", len(wanted), ()) and calls[-1] == (len(wanted), 1.0)
    assert pq.read_table("dogs.parquet")["id"].to_pylist() == wanted.tolist()
    view.export("dogs.bin", format="npz")
    np.testing.assert_array_equal(np.load("dogs.bin")["pixels"], arrays["pixels"][wanted])
    view.export("shards", format="webdataset", shard_size=50_000)
    assert "000001.tar" in os.listdir("shards")
    with pytest.raises(tensorql.ConflictError):
        view.export("shards", format="webdataset")
    with pytest.raises(tensorql.BadQueryError, match="xls"):
        view.export("a", format="xls")


def test_an_export_warns_of_formulas(tmp_path):
    view = tensorql.query("SELECT '=1+1' AS a")
    with pytest.warns(tensorql.TensorQLWarning, match="formula") as caught:
        assert len(view.export("a.csv").warnings) == 1
    assert caught[0].filename == __file__
    view.export("b.csv", keep_formulas=True)
    assert "'=1+1" in (tmp_path / "a.csv").read_text() and "'" not in (tmp_path / "b.csv").read_text()
