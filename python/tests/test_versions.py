import datetime
import functools
import http.server
import threading
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

import tensorql


def test_edits_log_diff_and_revert(ds):
    ds.create_tag("start")
    start = ds.version
    assert ds.query("DELETE WHERE id IN ?", [1, 2], message="Drop two")[0] == {"rows": 2, "version": ds.version}
    ds.query("UPDATE SET id = -1 WHERE id = 5")
    diff = ds.diff("start")
    assert (diff.added.tolist(), diff.removed.tolist(), diff.changed.tolist()) == ([], [1, 2], [3])
    assert [(t.after, t.changed.tolist()) for t in diff.tensors] == [("id", [3])]
    dropped = ds.log()[1]
    assert (dropped.message, dropped.rows, dropped.parents, dropped.id) == ("Drop two", 98, (start,), ds.resolve("HEAD~1"))
    assert abs(dropped.time - datetime.datetime.now(datetime.UTC)) < datetime.timedelta(hours=1)
    assert ds.tags() == {"start": start}
    with pytest.raises(tensorql.ConflictError):
        tensorql.open(ds.location, at="start").query("DELETE WHERE id = 0")
    ds.revert("start")
    assert ds.query("SELECT id")["id"].tolist() == list(range(100))
    ds.delete_tag("start")
    assert ds.tags() == {}


def test_merge(ds):
    ds.create_branch("fix")
    fix = tensorql.open(ds.location, at="fix")
    fix.query("UPDATE SET id = 1000 WHERE id = 0")
    ds.query("UPDATE SET id = 2000 WHERE id = 0")
    assert ds.branches() == {"fix": fix.version, "main": ds.version}
    with pytest.raises(tensorql.ConflictError) as raised:
        ds.merge("fix")
    assert [(c.tensor, c.rows) for c in raised.value.conflicts] == [("id", 1)]
    assert ds.merge("fix", prefer="theirs").settled == raised.value.conflicts
    assert ds.query("SELECT id")[0] == {"id": 1000}
    ds.delete_branch("fix")
    assert list(ds.branches()) == ["main"]


def test_saved_views_outlast_upkeep(ds, arrays, tmp_path):
    ds.query("SELECT id, pixels")[10:30:2].save("some")
    ds.query("UPDATE SET id = id + 1")
    ds.query("DELETE WHERE id <= 50")
    assert ds.compact().rows_purged == 50
    nothing = datetime.timedelta(0)
    assert ds.gc().objects == ()
    planned = ds.gc(retention=nothing, dry_run=True)
    assert planned.objects and ds.gc(retention=nothing).objects == planned.objects
    assert ds.copy(tmp_path / "copy").bytes > 0
    saved = tensorql.open(tmp_path / "copy").view("some")
    assert_array_equal(saved["pixels"], arrays["pixels"][10:30:2])
    saved.export(tmp_path / "made")
    made = tensorql.open(tmp_path / "made")
    assert_array_equal(made.query("SELECT id")["id"], arrays["id"][10:30:2])
    assert made.origin["sources"][0]["location"] == str(tmp_path / "copy")


def test_damage(ds):
    assert ds.verify().damage == ()
    chunk = next(p for p in Path(ds.location).rglob("*") if p.is_file() and ds.query("SELECT *")[0]["pixels"].tobytes() in p.read_bytes())
    data = bytearray(chunk.read_bytes())
    data[data.index(ds.query("SELECT *")[0]["pixels"].tobytes())] ^= 1
    chunk.chmod(0o644)
    chunk.write_bytes(data)
    (damage,) = tensorql.verify(ds.location).damage
    assert damage.affects[0].tensor == "pixels" and 0 in damage.affects[0].rows
    with pytest.raises(tensorql.CorruptError):
        tensorql.open(ds.location).query("SELECT pixels")[0]


def test_warming_a_remote_view(ds, arrays, tmp_path):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Ranges, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server, tensorql.open(f"http://127.0.0.1:{server.server_port}/ds.tql", cache_dir=tmp_path / "cache") as remote:
        view = remote.query("SELECT pixels")
        assert view.warm().rows == 100
        server.shutdown()
        assert_array_equal(view["pixels"], arrays["pixels"])


class Ranges(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        path = Path(self.translate_path(self.path))
        if "Range" not in self.headers or not path.is_file():
            return super().do_GET()
        data = path.read_bytes()
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        part = data[first : last + 1]
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{first + len(part) - 1}/{len(data)}")
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        self.wfile.write(part)
