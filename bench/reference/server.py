"""The worker that runs MinIO behind the proxy, fills it, and reads the proxy's counts. Its arguments are the two programs."""

import json
import os
import shutil
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from typing import Any

import boto3
from botocore.exceptions import ConnectionError as Unreachable

from harness.protocol import Message, answer_requests
from harness.streams import BUCKET, PROXY

MINIO, CONTROL = "127.0.0.1:9000", "127.0.0.1:9002"
OBJECTS, UPLOADED = Path("minio/objects"), Path("minio/uploaded")


def _control(method: str, path: str) -> bytes:
    with urllib.request.urlopen(urllib.request.Request(f"http://{CONTROL}{path}", method=method)) as reply:
        return bytes(reply.read())


def _connect() -> Any:
    """Waits for the server, past the proxy, and makes the bucket."""
    s3 = boto3.client("s3", endpoint_url=f"http://{MINIO}")
    deadline = time.monotonic() + 120
    while True:
        try:
            buckets = s3.list_buckets()["Buckets"]
            break
        except (Unreachable, s3.exceptions.ClientError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)
    if not buckets:
        s3.create_bucket(Bucket=BUCKET)
    # WebDataset reads plain URLs.
    public = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": f"arn:aws:s3:::{BUCKET}/*"}
    s3.put_bucket_policy(Bucket=BUCKET, Policy=json.dumps({"Version": "2012-10-17", "Statement": [public]}))
    return s3


def _prefix(folder: Path) -> str:
    return "-".join(folder.parts[-2:])


def _remove(s3: Any, prefix: str) -> Message:
    (UPLOADED / prefix).unlink(missing_ok=True)
    for page in s3.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=f"{prefix}/"):
        for old in page.get("Contents", []):
            s3.delete_object(Bucket=BUCKET, Key=old["Key"])
    # MinIO would leave them in its bin for minutes.
    for deleted in (OBJECTS / ".minio.sys/tmp/.trash").glob("*"):
        shutil.rmtree(deleted, ignore_errors=True)
    return {}


def _upload(s3: Any, folder: Path) -> Message:
    """Copies a folder file by file, unless that was done since it last changed."""
    prefix = _prefix(folder)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    stamp, listing = UPLOADED / prefix, "\n".join(f"{path} {path.stat().st_mtime_ns}" for path in files)
    if not stamp.exists() or stamp.read_text() != listing:
        _remove(s3, prefix)
        for path in files:
            with path.open("rb") as file:
                s3.put_object(Bucket=BUCKET, Key=f"{prefix}/{path.relative_to(folder)}", Body=file)
        stamp.write_text(listing)
    return {
        "location": f"s3://{BUCKET}/{prefix}",
        "folder": str((OBJECTS / BUCKET / prefix).resolve()),
        "bytes": sum(path.stat().st_size for path in files),
    }


def _serve(minio: str) -> None:
    s3 = _connect()

    def handle(request: Message) -> Message:
        if request["op"] == "version":
            return {"version": subprocess.check_output([minio, "--version"], text=True).split()[2]}
        if request["op"] == "upload":
            return _upload(s3, Path(request["folder"]))
        if request["op"] == "remove":
            return _remove(s3, _prefix(Path(request["folder"])))
        if request["op"] == "latency":
            _control("PUT", f"/settings?latency={request['milliseconds']}ms")
        counts = json.loads(_control("DELETE", "/counts"))
        return {"requests": sum(counts["requests"].values()), "bytes": sum(counts["bytes_down"].values())}

    answer_requests(handle)


def main(minio: str, proxy: str) -> None:
    for folder in (OBJECTS, UPLOADED):
        folder.mkdir(parents=True, exist_ok=True)
    settings = {
        "MINIO_ROOT_USER": os.environ["AWS_ACCESS_KEY_ID"],
        "MINIO_ROOT_PASSWORD": os.environ["AWS_SECRET_ACCESS_KEY"],
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MINIO_SCANNER_SPEED": "slowest",
        "MINIO_API_ODIRECT": "off",  # the server reads from memory, as the local runs do
    }
    commands = (
        [minio, "server", "--quiet", "--address", MINIO, "--certs-dir", "minio/certs", str(OBJECTS)],
        [proxy, "-listen", PROXY, "-target", MINIO, "-control", CONTROL],
    )
    programs = [subprocess.Popen(c, env=os.environ | settings, stdin=subprocess.DEVNULL, stdout=sys.stderr) for c in commands]
    try:
        _serve(minio)
    finally:
        for program in programs:
            program.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
