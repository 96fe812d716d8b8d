"""What a server refuses is named as what it is."""

import http.server
import json
import re
import threading
import urllib.error
from concurrent.futures import ThreadPoolExecutor

import pytest
import servers


def assert_named(tql, cause, source, dataset, *flags):
    for command in [["info"], ["SELECT COUNT(*)"], ["verify"], ["import", source, "--append"]]:
        message = tql.failure(*command, "-d", dataset, *flags)
        assert re.search(cause, message, re.IGNORECASE) and not re.search("corrupt|damaged|no dataset", message), message


def keys(s3, place):
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket=servers.BUCKET, Prefix=place.split("/", 3)[3])
    return {item["Key"] for page in pages for item in page.get("Contents", [])}


def test_denied(tql, source, stored, minio):
    assert_named(tql, "denied", source, stored, "--anonymous")
    assert re.search("denied|forbidden", tql.failure("info", "-d", f"{minio}/{servers.BUCKET}/stored"), re.IGNORECASE)


def test_a_missing_bucket_is_not_a_missing_dataset(tql, source, place):
    assert_named(tql, "bucket.*(not exist|no such)|no (such )?bucket", source, "s3://absent/a.tql")
    assert "no dataset" in tql.failure("info", "-d", place)


@pytest.mark.parametrize("variable", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"])
def test_bad_credentials(tql, source, stored, monkeypatch, variable):
    monkeypatch.setenv(variable, "mistyped")
    assert_named(tql, "credentials", source, stored)


class Expired(http.server.BaseHTTPRequestHandler):
    """Answers as S3 does to an expired token. MinIO's shortest lasts 15 minutes, too long to wait for."""

    def do_GET(self):
        self.send_response(400)
        self.end_headers()
        self.wfile.write(b"<Error><Code>ExpiredToken</Code><Message>No.</Message></Error>")

    def log_message(self, *_):
        pass


def test_expired_credentials(tql, source, stored):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Expired) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            assert_named(tql, "credentials.* expired", source, stored, "--endpoint", f"http://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()


def test_temporary_credentials_that_only_read(tql, stored, minio, s3, monkeypatch):
    policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::*"}]}
    role = servers.client("sts", minio).assume_role(RoleArn="arn:minio:iam:::role/any", RoleSessionName="test", Policy=json.dumps(policy))
    for variable, field in {
        "ACCESS_KEY_ID": "AccessKeyId",
        "SECRET_ACCESS_KEY": "SecretAccessKey",
        "SESSION_TOKEN": "SessionToken",
    }.items():
        monkeypatch.setenv(f"AWS_{variable}", role["Credentials"][field])
    before = keys(s3, stored)
    assert tql.rows("SELECT COUNT(*) AS n", "-d", stored) == [{"n": 600}]
    assert "denied" in tql.failure("DELETE WHERE id = 1", "-d", stored)
    assert keys(s3, stored) == before


def test_the_wrong_region_is_corrected(tql, minio, source, place):
    with pytest.raises(urllib.error.HTTPError, match="400"):
        servers.direct.open(servers.client("s3", minio, "ap-south-1").generate_presigned_url("list_objects_v2", {"Bucket": servers.BUCKET}))
    tql("import", source, "-d", place, "--region", "ap-south-1")
    assert tql.rows("SELECT COUNT(*) AS n", "-d", place, "--region", "ap-south-1") == [{"n": 600}]


def test_gc_reads_every_page_of_a_listing(tql, s3, stored, place):
    tql("copy", place, "-d", stored)
    needed = keys(s3, place)
    folder, name = next(key for key in needed if "/chunks/" in key).rsplit("/", 1)
    orphans = {f"{folder}/{i:0{len(name)}x}" for i in range(1100)}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda key: s3.put_object(Bucket=servers.BUCKET, Key=key, Body=b"x"), orphans))
    assert tql.rows("gc", "-d", place)[0]["unused"] == []
    assert len(tql.rows("gc", "--retention", "0", "-d", place)[0]["unused"]) == len(orphans)
    left = keys(s3, place)
    assert needed <= left and not orphans & left
    tql("verify", "-d", place)


def test_a_store_that_ignores_the_condition_is_read_but_never_written(tql, s3, source, stored, tmp_path):
    with servers.garage(tmp_path) as endpoint:
        garage, there = servers.client("s3", endpoint), ["--endpoint", endpoint]
        for body in [b"first", b"second"]:
            garage.put_object(Bucket=servers.BUCKET, Key="proof", Body=body, IfNoneMatch="*")
        assert "If-None-Match" in tql.failure("import", source, "-d", f"s3://{servers.BUCKET}/new", *there)
        assert keys(garage, f"s3://{servers.BUCKET}/new") == set()

        for key in keys(s3, stored):
            garage.put_object(Bucket=servers.BUCKET, Key=key, Body=s3.get_object(Bucket=servers.BUCKET, Key=key)["Body"].read())
        for write in [["DELETE WHERE id = 1"], ["tag", "v1"], ["import", source, "--append"]]:
            assert "If-None-Match" in tql.failure(*write, "-d", stored, *there)
        assert keys(garage, f"{stored}/log") == keys(s3, f"{stored}/log")
        assert tql.rows("SELECT COUNT(*) AS n", "-d", stored, *there) == [{"n": 600}]
