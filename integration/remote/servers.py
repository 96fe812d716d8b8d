"""Real servers on loopback: MinIO, Garage, and the proxy that adds latency and faults."""

import contextlib
import ctypes
import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from pathlib import Path

import botocore.config
import botocore.session
import pytest

ROOT = Path(__file__).parents[2]
REGION = "eu-west-1"
# Garage wants this form of key.
KEY, SECRET = "GK" + "01" * 12, "02" * 32
BUCKET = "private"
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def die_with_parent():
    if sys.platform == "linux":
        pr_set_pdeathsig = 1
        ctypes.CDLL(None).prctl(pr_set_pdeathsig, signal.SIGKILL)


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(command, preexec_fn=die_with_parent, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.02)


@contextlib.contextmanager
def credentials(home):
    """Hides the user's own credentials, caches and proxies."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("AWS_", "TQL_CACHE")):
                patch.delenv(name)
        for name, value in {
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_REGION": REGION,
            "AWS_CONFIG_FILE": home / "config",
            "AWS_SHARED_CREDENTIALS_FILE": home / "credentials",
        }.items():
            patch.setenv(name, str(value))
        yield patch


def client(service, endpoint, region=REGION):
    config = botocore.config.Config(
        signature_version="v4" if service == "sts" else "s3v4",
        s3={"addressing_style": "path"},
        request_checksum_calculation="when_required",
        proxies={},
    )
    return botocore.session.Session().create_client(
        service, region, endpoint_url=endpoint, aws_access_key_id=KEY, aws_secret_access_key=SECRET, config=config
    )


def find(program):
    found = subprocess.run(["sh", ROOT / "scripts/s3-servers.sh", program], capture_output=True, text=True, check=False)
    assert found.returncode == 0, found.stderr
    return found.stdout.strip()


@contextlib.contextmanager
def serving(folder, ready, *command, **environment):
    """Runs a server with none of the caller's settings, and waits until ready() is true."""
    log = folder / "log"
    environment |= {"PATH": os.environ["PATH"], "HOME": str(folder)}
    with log.open("w") as output, running(*command, env=environment, stdout=output, stderr=output) as process:
        until(lambda: ready() or process.poll() is not None, command[0])
        assert process.poll() is None, log.read_text()
        yield


@contextlib.contextmanager
def minio(folder):
    address = free_address()

    def ready():
        with contextlib.suppress(OSError), direct.open(f"http://{address}/minio/health/cluster", timeout=5):
            return True

    settings = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "MINIO_SITE_REGION": REGION}
    quiet = {"MINIO_UPDATE": "off", "MINIO_CALLHOME_ENABLE": "off", "MINIO_BROWSER": "off"}
    with serving(folder, ready, find("minio"), "server", "--address", address, folder / "data", **settings, **quiet):
        client("s3", f"http://{address}").create_bucket(Bucket=BUCKET)
        yield f"http://{address}"


@contextlib.contextmanager
def garage(folder):
    address, rpc = free_address(), free_address()
    (folder / "garage.toml").write_text(f"""
        metadata_dir = "{folder}/meta"
        data_dir = "{folder}/data"
        db_engine = "sqlite"
        replication_factor = 1
        rpc_bind_addr = "{rpc}"
        rpc_public_addr = "{rpc}"
        rpc_secret = "{SECRET}"
        [s3_api]
        s3_region = "{REGION}"
        api_bind_addr = "{address}"
    """)
    command = [find("garage"), "-c", folder / "garage.toml"]

    def admin(*args, check=True):
        return subprocess.run([*command, *args], capture_output=True, text=True, check=check, timeout=30)

    with serving(folder, lambda: admin("status", check=False).returncode == 0, *command, "server"):
        admin("layout", "assign", "-z", "here", "-c", "1G", admin("node", "id", "-q").stdout.split("@")[0])
        admin("layout", "apply", "--version", "1")
        admin("key", "import", "--yes", KEY, SECRET)
        admin("bucket", "create", BUCKET)
        admin("bucket", "allow", "--read", "--write", "--key", KEY, BUCKET)
        yield f"http://{address}"


class Proxy:
    """A running internal/s3test/s3proxy."""

    def __init__(self, endpoint, control):
        self.endpoint, self.control = endpoint, control

    def _call(self, method, path, **query):
        query = urllib.parse.urlencode({name.replace("_", "-"): value for name, value in query.items()})
        with direct.open(urllib.request.Request(f"{self.control}/{path}?{query}", method=method), timeout=30) as reply:
            return reply.read()

    def set(self, **settings):
        """Replaces the settings, and sets the counts to zero."""
        self._call("PUT", "settings", **settings)
        self._call("DELETE", "counts")

    def outage(self, seconds):
        self._call("POST", "outage", **{"for": f"{seconds}s"})

    def counts(self):
        return json.loads(self._call("GET", "counts"))

    def requests(self):
        return sum(self.counts()["requests"].values())


@contextlib.contextmanager
def proxy(program, target):
    with running(program, "-target", target, stdout=subprocess.PIPE) as process:
        yield Proxy(**json.loads(process.stdout.readline()))
