import uuid

import numpy as np
import pytest
import servers


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    with servers.credentials(tmp_path_factory.mktemp("home")) as patch:
        yield patch


@pytest.fixture(scope="session")
def minio(environment, tmp_path_factory):
    """The endpoint, which commands use unless a test asks for the proxy."""
    with servers.minio(tmp_path_factory.mktemp("minio")) as endpoint:
        environment.setenv("AWS_ENDPOINT_URL", endpoint)
        yield endpoint


@pytest.fixture(scope="session")
def s3(minio):
    return servers.client("s3", minio)


@pytest.fixture(scope="session")
def proxy_path(build):
    return build("./internal/s3test/s3proxy")


@pytest.fixture
def proxy(minio, proxy_path, monkeypatch):
    with servers.proxy(proxy_path, minio) as running:
        monkeypatch.setenv("AWS_ENDPOINT_URL", running.endpoint)
        yield running


@pytest.fixture
def place(minio):
    """An s3:// prefix that nothing else uses."""
    return f"s3://{servers.BUCKET}/{uuid.uuid4().hex}"


@pytest.fixture(scope="session")
def arrays():
    random = np.random.default_rng(5)
    return {"id": np.arange(600), "label": random.integers(0, 10, 600), "x": random.integers(0, 256, (600, 32, 32, 3), np.uint8)}


@pytest.fixture(scope="session")
def source(arrays, tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "rows.npz"
    np.savez(path, **arrays)
    return path


@pytest.fixture(scope="session")
def stored(tql, minio, source):
    """The arrays as a dataset that no test changes."""
    tql("import", source, "-d", f"s3://{servers.BUCKET}/stored")
    return f"s3://{servers.BUCKET}/stored"
