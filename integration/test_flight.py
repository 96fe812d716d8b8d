"""tql serve, as pyarrow.flight, ADBC, pandas, Polars and DuckDB see it."""

import contextlib
import io
import json
import re
import signal
import subprocess
from pathlib import Path

import adbc_driver_flightsql
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from adbc_driver_flightsql import dbapi
from PIL import Image
from pyarrow import flight

pytestmark = pytest.mark.filterwarnings("error:Cannot disable autocommit")

ROWS = 9000  # 37 MB of frames
RANDOM = np.random.default_rng(9)
FRAMES = RANDOM.integers(0, 256, (ROWS, 32, 128), np.uint8)
BOXES = [RANDOM.random((i % 4, 4), np.float32) for i in range(ROWS)]
SCORES = [None if i % 7 == 0 else i / 8 for i in range(ROWS)]
PHOTOS = [RANDOM.integers(0, 256, (10 + i, 20, 3), np.uint8) for i in range(4)]


@contextlib.contextmanager
def serving(tql, *args):
    command = [tql.path, "serve", "--json", "--listen", "127.0.0.1:0", *args]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.fixture(scope="module")
def home(tql, tmp_path_factory):
    home = tmp_path_factory.mktemp("flight")
    columns = {
        "id": np.arange(ROWS),
        "frame": pa.FixedShapeTensorArray.from_numpy_ndarray(FRAMES),
        "boxes": pa.array([b.tolist() for b in BOXES], pa.list_(pa.list_(pa.float32(), 4))),
        "score": SCORES,
    }
    tql.import_table(pa.table(columns), home / "frames.tql")
    tql("CREATE VIEW odd AS SELECT id WHERE id % 2 = 1", "-d", home / "frames.tql")
    for i, photo in enumerate(PHOTOS):
        folder = home / "photos" / ["cat", "dog"][i // 2]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(photo).save(folder / f"{i}.png")
    tql("import", home / "photos", "-d", home / "photos.tql")
    subprocess.run([tql.path, "demo"], cwd=home, check=True, capture_output=True)
    return home


@pytest.fixture(scope="module")
def url(tql, home):
    with serving(tql, home / "frames.tql", home / "photos.tql", home / "demo.tql") as url:
        yield url


@pytest.fixture
def connection(url):
    with dbapi.connect(url) as connection:
        yield connection


def fetch(connection, query, parameters=None):
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetch_arrow_table()


def tensors(column):
    return column.combine_chunks().to_numpy_ndarray()


def assert_boxes(samples):
    for sample, want in zip(samples, BOXES, strict=False):
        np.testing.assert_array_equal(np.reshape(np.array(sample["data"], np.float32), sample["shape"]), want, strict=True)


def assert_frames(table):
    table.validate(full=True)
    assert table["id"].to_pylist() == list(range(ROWS))
    assert table["score"].to_pylist() == SCORES
    np.testing.assert_array_equal(tensors(table["frame"]), FRAMES, strict=True)
    assert_boxes(table["boxes"].combine_chunks().storage.to_pylist()[:50])


def test_plain_flight(url):
    with flight.connect(url, generic_options=[("grpc.max_receive_message_length", 4 << 20)]) as client:
        assert_frames(client.do_get(flight.Ticket("SELECT * FROM frames")).read_all())
        info = client.get_flight_info(flight.FlightDescriptor.for_path("frames"))
        assert (info.total_records, len(info.endpoints) > 1) == (ROWS, True)
        assert_frames(pa.concat_tables(client.do_get(e.ticket).read_all() for e in info.endpoints))
        assert client.get_schema(flight.FlightDescriptor.for_command("SELECT * FROM frames")).schema == info.schema
        assert {tuple(f.descriptor.path): f.total_records for f in client.list_flights(b"%o%")} == {
            (b"demo",): 2000,
            (b"frames", b"odd"): ROWS // 2,
            (b"photos",): 4,
        }
        with pytest.raises(pa.ArrowInvalid, match="overflow"):
            client.do_get(flight.Ticket("SELECT frame, id * 1100000000000000 AS n FROM frames")).read_all()


def test_adbc(connection):
    assert_frames(fetch(connection, "SELECT * FROM frames"))
    empty = fetch(connection, "SELECT * FROM photos WHERE FALSE")
    assert (empty.num_rows, empty.column_names) == (0, ["image", "label", "path"])
    with pytest.raises(dbapi.ProgrammingError, match='did you mean "score"'):
        fetch(connection, "SELECT scor FROM frames")
    with pytest.raises(dbapi.ProgrammingError, match="read-only"):
        fetch(connection, "DELETE FROM frames WHERE TRUE")
    with pytest.raises(Exception, match="overflow"):
        fetch(connection, "SELECT frame, id * 1100000000000000 AS n FROM frames")
    connection.commit()
    connection.rollback()


def test_images_stay_encoded_unless_computed_on(connection, home):
    table = fetch(connection, "SELECT image, label, path, image[3] AS line, image[5:] AS rest FROM photos")
    assert table["image"].to_pylist() == [(home / "photos" / path).read_bytes() for path in table["path"].to_pylist()]
    np.testing.assert_array_equal(Image.open(io.BytesIO(table["image"][3].as_py())), PHOTOS[3])
    np.testing.assert_array_equal(tensors(table["line"]), np.stack([photo[3] for photo in PHOTOS]), strict=True)
    for sample, photo in zip(table["rest"].combine_chunks().storage.to_pylist(), PHOTOS, strict=True):
        np.testing.assert_array_equal(np.reshape(sample["data"], sample["shape"]), photo[5:])
    assert pa.types.is_dictionary(table["label"].type)
    assert table["label"].to_pylist() == ["cat", "cat", "dog", "dog"]


def test_parameters(connection):
    assert fetch(connection, "SELECT id FROM frames WHERE id IN ? AND score > ?", [[3, 7, 80, 90], 1.5])["id"].to_pylist() == [80, 90]
    assert fetch(connection, "SELECT COUNT(*) FROM photos WHERE label = ?", ["dog"])[0].to_pylist() == [2]
    like = pa.record_batch([pa.FixedShapeTensorArray.from_numpy_ndarray(FRAMES[1234:1235])], ["like"])
    assert fetch(connection, "SELECT id FROM frames WHERE EQUALS(frame, ?)", like)["id"].to_pylist() == [1234]
    ragged = fetch(connection, "SELECT boxes FROM frames WHERE id = 3").to_batches()[0]
    assert fetch(connection, "SELECT id FROM frames WHERE EQUALS(boxes, ?)", ragged)["id"].to_pylist() == [3]
    values = [None, b"\0\xff", "é';--", True, pd.Timestamp("2020-01-02 03:04:05.678")]
    assert list(fetch(connection, "SELECT ?, ?, ?, ?, ?", values).to_pylist()[0].values()) == values


def test_catalogue(connection):
    [catalog] = connection.adbc_get_objects().read_all().to_pylist()
    tables = [(schema["db_schema_name"], table) for schema in catalog["catalog_db_schemas"] for table in schema["db_schema_tables"]]
    assert [table["table_name"] for _, table in tables] == ["demo", "frames", "odd", "photos"]
    for schema, table in tables:
        result = fetch(connection, f'SELECT * FROM "{schema}"."{table["table_name"]}" LIMIT 1')
        assert result.column_names == [column["column_name"] for column in table["table_columns"]]
        assert result.schema == connection.adbc_get_table_schema(table["table_name"], db_schema_filter=schema)
    assert connection.adbc_get_info()["vendor_name"] == "TensorQL"


def test_pandas(connection):
    frame = pd.read_sql("frames", connection)
    np.testing.assert_array_equal(np.stack(frame["frame"]).reshape(FRAMES.shape), FRAMES, strict=True)
    np.testing.assert_array_equal(frame["score"], np.array(SCORES, float))
    assert_boxes(frame["boxes"][:50])
    labels = pd.read_sql("SELECT label FROM photos", connection)["label"]
    assert (list(labels.cat.categories), list(labels.cat.codes)) == (["cat", "dog"], [0, 0, 1, 1])


def test_polars(connection):
    frame = pl.read_database("SELECT * FROM frames", connection)
    np.testing.assert_array_equal(frame["frame"].ext.storage().to_numpy().reshape(FRAMES.shape), FRAMES, strict=True)
    assert frame["score"].to_list() == SCORES
    assert_boxes(frame["boxes"].ext.storage()[:50].to_list())
    assert pl.read_database("SELECT label FROM photos", connection)["label"].to_list() == ["cat", "cat", "dog", "dog"]


def test_duckdb(connection):
    with connection.cursor() as cursor, duckdb.connect() as db:
        cursor.execute("SELECT * FROM frames")
        db.register("frames", cursor.fetch_record_batch())
        rows = db.sql("SELECT frame[130], boxes, score FROM frames ORDER BY id").fetchall()
    assert [(row[0], row[2]) for row in rows] == list(zip(FRAMES[:, 1, 1].tolist(), SCORES, strict=True))
    assert_boxes(row[1] for row in rows[:50])


def test_writes(tql, tmp_path):
    tql.import_table(pa.table({"n": [1, 2, 3]}), tmp_path / "d.tql")
    with serving(tql, tmp_path / "d.tql", "--writable") as url:
        with dbapi.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
            cursor.executemany("INSERT INTO d VALUES (?)", [[4], [5]])
            assert cursor.rowcount == 2
            cursor.execute("UPDATE d SET n = n * 10 WHERE n < ?", [3])
            assert cursor.rowcount == 2
            tql("DELETE WHERE n = 4", "-d", tmp_path / "d.tql")
            assert fetch(connection, "SELECT n")["n"].to_pylist() == [10, 20, 3, 5]
        with pytest.warns(Warning, match="autocommit"):
            dbapi.connect(url).close()


def recipes():
    return re.findall(r"```python\n(.*?)```", (Path(__file__).parent.parent / "docs" / "flight.md").read_text(), re.DOTALL)


def test_the_manual(tql, home, url):
    rows = [json.loads(line) for line in tql("SELECT *", "-d", home / "demo.tql", "-f", "jsonl").splitlines()]
    images, labels = np.array([row["image"] for row in rows], np.uint8), np.array([row["label"] for row in rows])
    got = {}
    for recipe in recipes()[:-1]:
        exec(recipe.replace("grpc://127.0.0.1:8815", url), got)
    got["connection"].close()
    np.testing.assert_array_equal(got["images"], images[labels == "Dress"], strict=True)
    assert dict(got["brightness"].values) == pytest.approx({name: images[labels == name].mean() for name in labels})
    np.testing.assert_array_equal(got["pixels"], images[np.isin(labels, ["Bag", "Coat"])], strict=True)
    bright = {name: images[(labels == name) & (images.mean((1, 2)) > 100)] for name in np.unique(labels)}
    assert got["peaks"] == [(name, len(some), some[:, 14].max()) for name, some in bright.items() if len(some)]
    np.testing.assert_array_equal(tensors(got["crops"]["image"]), images[:10, 4:24, 4:24], strict=True)
    assert sorted(pa.concat_tables(got["parts"])["label"].to_pylist()) == sorted(labels)
    distances = ((images.astype(int) - got["images"][0]) ** 2).sum((1, 2))
    np.testing.assert_array_equal(tensors(got["nearest"]["image"]), images[np.argsort(distances)[:5]])


def test_token_and_tls(tql, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cert, key, token = tmp_path / "cert.pem", tmp_path / "key.pem", "open-sesame"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    (tmp_path / "token").write_text(token + "\n")
    with serving(tql, home / "demo.tql", "--token-file", tmp_path / "token", "--tls-cert", cert, "--tls-key", key) as url:
        got = {"adbc_driver_flightsql": adbc_driver_flightsql}
        exec(recipes()[-1].replace("grpc+tls://localhost:8815", url), got)
        trust = {"adbc.flight.sql.client_option.tls_root_certs": cert.read_text()}
        with got["secure"] as by_token, dbapi.connect(url, db_kwargs=trust | {"username": "ann", "password": token}) as by_password:
            assert fetch(by_token, "SELECT label").num_rows == fetch(by_password, "SELECT label").num_rows == 2000
        with flight.connect(url, tls_root_certs=cert.read_bytes()) as client:
            with pytest.raises(flight.FlightUnauthenticatedError):
                client.do_get(flight.Ticket("SELECT label")).read_all()
            options = flight.FlightCallOptions(headers=[client.authenticate_basic_token("ann", token)])
            assert client.do_get(flight.Ticket("SELECT label"), options).read_all().num_rows == 2000


def test_a_second_interrupt_breaks_streams_off_with_an_error(tql, home):
    command = [tql.path, "serve", "--json", "--listen", "127.0.0.1:0", home / "frames.tql"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            client = flight.connect(json.loads(process.stdout.readline())["url"])
            reader = client.do_get(flight.Ticket("SELECT frame SAMPLE BY id LIMIT 1000000"))
            process.send_signal(signal.SIGINT)
            assert any(json.loads(line)["msg"] == "stopping" for line in process.stderr)
            assert reader.read_chunk().data.num_rows > 0
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()
    with pytest.raises(flight.FlightUnavailableError):
        reader.read_all()
