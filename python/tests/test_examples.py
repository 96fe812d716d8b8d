"""The scripts of examples/fashion, run as a user would. TQL_FULL_EXAMPLES=1 adds the long comparison of shuffles."""

import contextlib
import functools
import http.server
import json
import os
import re
import signal
import socket
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import tensorql
from tensorql._session import find_binary

pytest.importorskip("torch")
if not os.environ.get("TQL_FASHION_MNIST"):
    pytest.skip("TQL_FASHION_MNIST is not set", allow_module_level=True)

ROOT = Path(__file__).resolve().parents[2]
TRAIN = ROOT / "examples/fashion/train.py"
FULL = bool(os.environ.get("TQL_FULL_EXAMPLES"))
EPOCHS, SEEDS = 2, (0, 1)
WINDOW = 60_000 * 28 * 28 // 10

# torchrun's store listens on every interface, so it gets a network that has only loopback.
UNSHARE = ["unshare", "--map-root-user", "--net"]
RAISE_LOOPBACK = """
import fcntl, os, socket, struct, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
os.execv(sys.argv[1], sys.argv[1:])
"""


def environment():
    # With one thread, the rounding and so the accuracies do not depend on the number of cores.
    return os.environ | {"PYTHONPATH": str(ROOT / "python"), "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}


def run(*command):
    done = subprocess.run(list(map(str, command)), env=environment(), capture_output=True, text=True, check=False, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def accuracies(output):
    return [float(figure) for figure in re.findall(r"test accuracy ([\d.]+)%", output)]


@pytest.fixture(scope="module")
def fashion(tmp_path_factory):
    path = tmp_path_factory.mktemp("fashion") / "fashion.tql"
    run(find_binary(), "import", os.environ["TQL_FASHION_MNIST"], "-d", path)
    return path


@pytest.fixture(scope="module")
def sorted_by_class(fashion):
    path = fashion.with_name("sorted.tql")
    run(find_binary(), "export", "SELECT * ORDER BY split DESC, label", "-d", fashion, "-o", path)
    labels = tensorql.open(path).query("SELECT label WHERE split = 'train'").to_arrow()["label"].to_numpy()
    assert np.array_equal(labels, np.repeat(range(10), 6000))
    return path


@pytest.mark.skipif(not FULL, reason="make examples runs it")
def test_the_shuffle_trains_as_well_as_torchs_even_on_sorted_data(fashion, sorted_by_class):
    def train(name, *options):
        found = accuracies("".join(run(sys.executable, TRAIN, *options, "--epochs", EPOCHS, "--seed", seed) for seed in SEEDS))
        print(f"\n{name}: test accuracy {statistics.mean(found):.2f}%, the mean of {found}")
        assert len(found) == len(SEEDS) and min(found) > 85
        return statistics.mean(found)

    theirs = train("torch's shuffle", fashion, "--torch-shuffle")
    assert train("the loader", fashion) == pytest.approx(theirs, abs=1)
    assert train("sorted, ten times the window", sorted_by_class, "--window", WINDOW) == pytest.approx(theirs, abs=1)


@pytest.mark.parametrize("options", [["--window", WINDOW // 10], ["--torch-shuffle"]])
def test_one_rank_learns(fashion, options):
    [accuracy] = accuracies(run(sys.executable, TRAIN, fashion, "--query", "SELECT image, label LIMIT 6000", "--epochs", 1, *options))
    assert accuracy > 60


class Ranges(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        path, asked = Path(self.translate_path(self.path)), re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if not asked or not path.is_file():
            return super().do_GET()
        first, last = map(int, asked.groups())
        with open(path, "rb") as file:
            body = os.pread(file.fileno(), last + 1 - first, first)
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{first + len(body) - 1}/{path.stat().st_size}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with contextlib.suppress(ConnectionError):  # of two copies of a slow request, the loser is dropped
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 512


def test_live_bytes_follow_the_window(sorted_by_class):
    # Over HTTP, because a local dataset is mapped and the loader then holds none of it.
    with Server(("127.0.0.1", 0), functools.partial(Ranges, directory=sorted_by_class.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            view = tensorql.open(f"http://127.0.0.1:{server.server_port}/sorted.tql").query("SELECT image, label WHERE split = 'train'")
            peaks = []
            for window in (WINDOW, 20 * WINDOW):
                loader = view.loader(128, shuffle=True, window=window, lanes=16, read_ahead=1 << 20, workers=2)
                assert sum(len(batch["label"]) for batch in loader) == 60_000
                peaks.append(loader.stats().peak_bytes)
        finally:
            server.shutdown()
    print(f"\nlive bytes: {peaks[0]} with a window of {WINDOW}, and {peaks[1]} with one that holds the view")
    prepared, in_transit = 6 * 128 * (28 * 28 + 24), 2 * 2 * (80 << 10)  # the batches that two workers keep ahead, and two pages each
    prepared += (1 << 20) // 4  # and those that a remote view adds
    assert peaks[0] <= WINDOW + (1 << 20) + prepared + in_transit and peaks[1] > 9 * WINDOW


def torchrun(*options):
    isolate = [*UNSHARE, sys.executable, "-c", RAISE_LOOPBACK]
    try:
        subprocess.run([*isolate, "/bin/true"], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        isolate = []
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = ["-m", "torch.distributed.run", "--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--master-port", port]
    return list(map(str, [*isolate, sys.executable, *launch, TRAIN, *options]))


def take_trace(prefix, rank):
    path = Path(f"{prefix}.{rank}")
    whole_lines = path.read_text().split("\n")[:-1]
    path.unlink()
    return [json.loads(line) for line in whole_lines]


@pytest.mark.skipif(sys.platform != "linux", reason="finds the ranks through /proc")
def test_two_ranks_killed_mid_epoch_resume_with_the_unbroken_runs_batches(fashion, tmp_path):
    rows, steps = 6000, 188
    trace, checkpoint = tmp_path / "trace", tmp_path / "checkpoint.pt"
    options = [fashion, "--query", f"SELECT image, label LIMIT {rows}", "--batch-size", 16, "--epochs", 2, "--trace", trace]

    score = accuracies(run(*torchrun(*options)))
    unbroken = [take_trace(trace, rank) for rank in (0, 1)]
    assert sorted(row for rank in unbroken for step in rank[:steps] for row in step["rows"]) == list(range(rows))

    with subprocess.Popen(torchrun(*options, "--checkpoint", checkpoint), env=environment()) as launcher:
        try:
            deadline = time.monotonic() + 200
            while not checkpoint.exists():
                assert launcher.poll() is None and time.monotonic() < deadline
                time.sleep(0.005)
            time.sleep(0.02)  # so that some steps are lost
            ranks = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
            assert len(ranks) == 2
            for pid in ranks:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGKILL)
            assert launcher.wait(60) != 0
        finally:
            launcher.terminate()
    killed = [take_trace(trace, rank) for rank in (0, 1)]

    assert accuracies(run(*torchrun(*options, "--checkpoint", checkpoint))) == pytest.approx(score, abs=0.1)
    for rank in (0, 1):
        resumed = take_trace(trace, rank)
        saved = resumed[0]["step"] - 1
        assert saved % steps != 0
        seen = killed[rank][:saved] + resumed
        assert [step["rows"] for step in seen] == [step["rows"] for step in unbroken[rank]]
        assert [step["loss"] for step in seen] == pytest.approx([step["loss"] for step in unbroken[rank]], rel=1e-3)


def test_losses_are_written_back_and_drawn_from(fashion, tmp_path):
    dataset = tmp_path / "copy.tql"
    run(find_binary(), "export", "SELECT *", "-d", fashion, "-o", dataset)
    output = run(sys.executable, ROOT / "examples/fashion/hard_rows.py", dataset)
    print(f"\n{output}")
    assert accuracies(output)[-1] > 85

    ds = tensorql.open(dataset)
    assert len(ds.query("SELECT label WHERE loss IS NULL")) == len(ds.query("SELECT label WHERE loss IS NULL AND split = 'test'")) == 10_000
    table = ds.query("SELECT label, loss WHERE split = 'train'").to_arrow()
    labels, losses = table["label"].to_numpy(), table["loss"].to_numpy()
    # Shirts are far harder than trousers, which shows only if each loss reached its own row.
    assert losses[labels == 6].mean() > 4 * losses[labels == 1].mean()
    drawn = float(re.search(r"drawn rows ([\d.]+)", output)[1])
    assert drawn == pytest.approx(np.average(losses, weights=losses), rel=0.05)
