"""One Ray cluster of two nodes, and one MinIO, for all of these tests, which need scripts/offline.sh and scripts/ray-python.sh."""

import contextlib
import os
import sys
import tempfile
import uuid
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
MODULES = [str(HERE.parents[1] / "python"), str(HERE.parent / "remote"), str(HERE)]
sys.path[:0] = MODULES

import servers  # noqa: E402

# Ray reads these when it is imported.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # on any system, keeps Ray on 127.0.0.1
    RAY_DATA_DISABLE_PROGRESS_BARS="1",
    PYTHONPATH=os.pathsep.join(MODULES),
)


@pytest.fixture(scope="session")
def environment(offline, tql, tmp_path_factory):
    """What the driver and the nodes inherit: credentials, and no endpoint, which workers can learn only from storage options."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("AWS_", "TQL_CACHE")) and name != "AWS_EC2_METADATA_DISABLED":
                patch.delenv(name)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each of many processes compiles Ray and PyTorch anew
        for name, value in {
            "AWS_ACCESS_KEY_ID": servers.KEY,
            "AWS_SECRET_ACCESS_KEY": servers.SECRET,
            "AWS_CONFIG_FILE": home / "config",
            "AWS_SHARED_CREDENTIALS_FILE": home / "credentials",
            "TQL_BINARY": tql.path,
        }.items():
            patch.setenv(name, str(value))
        yield


@pytest.fixture(scope="session")
def storage(environment, tmp_path_factory):
    """The keywords with which to reach MinIO."""
    with servers.minio(tmp_path_factory.mktemp("minio")) as endpoint:
        yield {"endpoint": endpoint, "region": servers.REGION}


@pytest.fixture
def place(storage):
    """An s3:// prefix that nothing else uses."""
    return f"s3://{servers.BUCKET}/{uuid.uuid4().hex}"


@pytest.fixture(scope="session", autouse=True)
def cluster(environment):
    """Two nodes of one CPU each, with this process connected. Shutting it down ends only the processes that it started."""
    import ray
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 500 << 20}
    with contextlib.ExitStack() as stack:
        # The path is short, for the sake of the sockets in it.
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True))
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("RAY_TMPDIR", folder)
        nodes = Cluster(enable_token_auth=False)
        stack.callback(nodes.shutdown)
        nodes.add_node(**node, include_dashboard=False)
        nodes.add_node(**node)
        ray.init(address=nodes.address)
        stack.callback(ray.shutdown)
        yield nodes
