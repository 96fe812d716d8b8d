import fcntl
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from engine import Command, Driver

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    def built(package):
        path = tmp_path_factory.mktemp("bin") / Path(package).name
        subprocess.run(["go", "build", "-o", path, package], cwd=ROOT, check=True)
        return path

    return built


def folder(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def tql(build):
    return Command(os.environ.get("TQL") or build("./cmd/tql"))


@pytest.fixture(scope="session")
def driver_path(build):
    return build("./integration/driver")


@pytest.fixture(scope="session")
def driver(driver_path):
    with Driver(driver_path) as running:
        yield running


@pytest.fixture(scope="session")
def offline():
    """Ray and Deep Lake look around the network, so they must find only loopback, which in a new namespace is down."""
    get_flags, set_flags, up = 0x8913, 0x8914, 1
    with socket.socket() as any_socket:

        def flags(request, name, value=0):
            return struct.unpack("16sH22x", fcntl.ioctl(any_socket, request, struct.pack("16sH22x", name.encode(), value)))[1]

        if sys.platform != "linux" or any(flags(get_flags, name) & up for _, name in socket.if_nameindex() if name != "lo"):
            pytest.skip("this runs only under scripts/offline.sh")
        if not flags(get_flags, "lo") & up:
            flags(set_flags, "lo", flags(get_flags, "lo") | up)


@pytest.fixture(scope="session")
def corpus():
    return folder("TQL_CORPUS")


@pytest.fixture(scope="session")
def fashion_mnist():
    return folder("TQL_FASHION_MNIST")
