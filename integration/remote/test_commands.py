"""Remote datasets give what local ones give."""

import functools
import http.server
import json
import re
import threading

import numpy as np
import pytest
import servers
from engine import Driver

ALL = "SELECT id, label, x"


def assert_holds(rows, arrays, keep=slice(None)):
    for name, values in arrays.items():
        np.testing.assert_array_equal([row[name] for row in rows], values[keep], name)


def story(base, source):
    """Every command, each on what those before it left."""
    d = ["-d", f"{base}/a.tql"]
    return [
        ["import", source, *d],
        ["import", source, *d, "--append"],
        ["info", *d],
        ["SELECT label, COUNT(*), AVG(x) GROUP BY label ORDER BY label", *d],
        ["tag", "first", *d],
        ["CREATE VIEW threes AS SELECT id, x[0:2, 0:2] AS corner WHERE label = 3", *d],
        ["branch", "side", *d],
        ["UPDATE SET label = 77 WHERE id < 5", *d, "--at", "side"],
        ["DELETE WHERE id >= 300", *d],
        ["merge", "side", *d],
        ["diff", "first", *d],
        ["diff", "first", "side", "--rows", *d],
        ["DELETE WHERE id < 100", *d],
        ["revert", "HEAD~1", *d],
        ["compact", *d],
        ["SELECT * FROM threes", *d],
        ["branch", "side", "--delete", *d],
        ["gc", "--retention", "0", "--dry-run", *d],
        ["gc", "--retention", "0", *d],
        ["verify", *d],
        ["log", *d],
        ["SELECT COUNT(*)", *d, "--at", "first"],
        ["load", "SELECT x WHERE label < 5", "--shuffle", "--seed", "3", "--print-rows", *d],
        ["export", "SELECT id, x[1:3] AS band WHERE label = 77", "-o", f"{base}/b.tql", *d],
        [f"SELECT a.label, b.band FROM '{base}/a.tql' AS a JOIN '{base}/b.tql' AS b ON a.id = b.id ORDER BY a.id"],
        ["copy", f"{base}/c.tql", *d],
        ["verify", "-d", f"{base}/c.tql"],
        ["SELECT id, label, x", "-d", f"{base}/c.tql"],
    ]


def steady(output, base):
    """Drops what differs between two runs on the same store: ids, times, and sizes that include those."""
    text = re.sub(r"\b([0-9a-f]{16,}|(?<=to )[0-9a-f]{8})\b", "ID", output.decode().replace(base, "BASE"))
    unsteady = {"time", "seconds", "bytes", "bytes_written", "row_id", "key"}

    def drop(fields):
        return {name: value for name, value in fields.items() if name not in unsteady}

    return [json.loads(line, object_hook=drop) for line in text.splitlines()]


def test_every_command_does_on_s3_what_it_does_on_disk(tql, place, source, arrays, tmp_path, monkeypatch):
    monkeypatch.chdir(source.parent)  # which holds no dataset to be the default
    there = f"{place}/a b+é%41"
    for local, remote in zip(story(tmp_path, source), story(there, source), strict=True):
        want, got = steady(tql(*local, "--json"), str(tmp_path)), steady(tql(*remote, "--json"), there)
        assert want and got == want, remote
    edited = arrays | {"label": np.where(arrays["id"] < 5, 77, arrays["label"])}
    assert_holds(got, edited, np.tile(np.arange(300), 2))


def test_copies_and_exports_cross_between_disk_and_s3(tql, stored, place, arrays, tmp_path):
    tql("copy", tmp_path / "down.tql", "-d", stored)
    tql("copy", f"{place}/up", "-d", tmp_path / "down.tql")
    tql("export", ALL, "-o", tmp_path / "out.tql", "-d", f"{place}/up")
    tql("export", ALL, "-o", f"{place}/in.tql", "-d", tmp_path / "out.tql")
    tql("export", ALL, "-o", tmp_path / "rows.jsonl", "-d", f"{place}/in.tql")
    assert_holds([json.loads(line) for line in (tmp_path / "rows.jsonl").open()], arrays)
    tql("verify", "-d", f"{place}/up")
    assert "already" in tql.failure("copy", f"{place}/up", "-d", stored)


def test_the_go_api_reads_s3(driver_path, stored, arrays):
    with Driver(driver_path) as driver:
        ids = driver.query(stored, "SELECT id WHERE AVG(x) > 128")["id"]
        batches = driver.epoch(stored, "SELECT x WHERE label < 7", BatchSize=32, Shuffle=True)
    np.testing.assert_array_equal(ids, np.flatnonzero(arrays["x"].mean(axis=(1, 2, 3)) > 128))
    positions = np.concatenate([batch["positions"] for batch in batches])
    np.testing.assert_array_equal(np.sort(positions), np.flatnonzero(arrays["label"] < 7))
    np.testing.assert_array_equal(np.concatenate([batch["x"] for batch in batches]), arrays["x"][positions])


def test_load_reports_what_the_proxy_saw_and_a_cache_spares_the_server(tql, stored, proxy, arrays, tmp_path):
    load = ["load", "SELECT x", "--shuffle", "--seed", "1", "-d", stored, "--cache-dir", tmp_path]
    [report] = tql.rows(*load)
    # The proxy also counts what it sent for a hedged request that lost.
    assert arrays["x"].nbytes <= report["bytes_read"] <= min(proxy.counts()["bytes_down"]["GET"], 1.1 * arrays["x"].nbytes)
    assert 0 < report["requests"] <= proxy.requests()
    proxy.set()
    assert tql.rows(*load)[0]["rows"] == 600
    assert proxy.counts()["bytes_down"]["GET"] < arrays["x"][:4].nbytes


def test_a_warmed_view_is_read_without_its_chunks(tql, stored, proxy, arrays, tmp_path):
    query, dataset = f"{ALL} WHERE label < 3", ["-d", stored, "--cache-dir", tmp_path]
    tql("cache", "warm", query, *dataset)
    proxy.set(unavailable=1, match="/chunks/")
    assert_holds(tql.rows(query, *dataset), arrays, arrays["label"] < 3)
    assert proxy.counts()["faults"] == {}


def check_read_only(tql, arrays, tmp_path, *dataset):
    assert_holds(tql.rows(f"{ALL} WHERE label = 3", *dataset), arrays, arrays["label"] == 3)
    assert tql.rows("load", ALL, "--shuffle", *dataset)[0]["rows"] == 600
    assert len(tql.rows("log", *dataset)) >= 1
    tql("verify", *dataset)
    tql("copy", tmp_path / "copy.tql", *dataset)
    assert_holds(tql.rows(ALL, "-d", tmp_path / "copy.tql"), arrays)
    assert re.search("read-only|denied", tql.failure("DELETE WHERE id = 1", *dataset))


class PlainFiles(http.server.SimpleHTTPRequestHandler):
    """Python's file server, which ignores Range."""

    def log_message(self, *_):
        pass


def test_a_static_file_server(tql, source, arrays, tmp_path):
    tql("import", source, "-d", tmp_path / "site/a.tql")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(PlainFiles, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            site = f"http://127.0.0.1:{server.server_port}"
            check_read_only(tql, arrays, tmp_path, "-d", f"{site}/a.tql")
            assert "no dataset" in tql.failure("info", "-d", f"{site}/b.tql")
        finally:
            server.shutdown()


@pytest.mark.parametrize("scheme", ["s3", "http"])
@pytest.mark.parametrize("listable", [True, False])
def test_a_public_bucket(tql, s3, minio, stored, arrays, tmp_path, monkeypatch, scheme, listable):
    bucket = f"public-{scheme}-{listable}".lower()
    s3.create_bucket(Bucket=bucket)
    tql("copy", f"s3://{bucket}/a.tql", "-d", stored)
    rights = {"s3:GetObject": f"{bucket}/*"} | ({"s3:ListBucket": bucket} if listable else {})
    grants = [{"Effect": "Allow", "Principal": "*", "Action": action, "Resource": f"arn:aws:s3:::{on}"} for action, on in rights.items()]
    s3.put_bucket_policy(Bucket=bucket, Policy=json.dumps({"Version": "2012-10-17", "Statement": grants}))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    dataset = ["-d", f"s3://{bucket}/a.tql", "--anonymous"] if scheme == "s3" else ["-d", f"{minio}/{bucket}/a.tql"]
    check_read_only(tql, arrays, tmp_path, *dataset)


def test_a_profile_supplies_credentials_and_region(tql, stored, tmp_path, monkeypatch):
    (tmp_path / "config").write_text(
        f"[profile lab]\nregion = {servers.REGION}\naws_access_key_id = {servers.KEY}\naws_secret_access_key = {servers.SECRET}\n"
    )
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    for name in ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"]:
        monkeypatch.delenv(name)
    assert tql.rows("SELECT COUNT(*) AS n", "-d", stored, "--profile", "lab") == [{"n": 600}]
    assert "credentials" in tql.failure("info", "-d", stored)
