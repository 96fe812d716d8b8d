"""Builds and installs the contenders under .bench, and says how to start each."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from harness.protocol import Launch, WorkerError
from harness.workloads import OURS

BENCH = Path(__file__).resolve().parent.parent
DATA = BENCH.parent / ".bench"
JUDGE = "judge"

_OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "BUGGER_OFF": "true",
    "DEEPLAKE_AWS_ALLOW_IMDS_FALLBACK": "false",
    "DO_NOT_TRACK": "1",
    "NO_GCE_CHECK": "true",
}


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def output_of(*command: str) -> str | None:
    """Returns what a command prints, or None if it is missing or fails."""
    try:
        return subprocess.run(command, cwd=BENCH, check=True, capture_output=True, text=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None


@cache
def launch(name: str) -> Launch:
    """Makes a contender, or the judge, ready to start."""
    log = DATA / "logs" / f"{name}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_bytes(b"")
    return Launch(_command(name), {**os.environ, **_OFFLINE, "PYTHONPATH": str(BENCH)}, DATA, log)


def _command(name: str) -> list[str]:
    if name in (OURS, "libjpeg-turbo"):
        return [str(_go_worker()), "-data", str(DATA), "-contender", name]
    if name == "deeplake" and not _isolation():
        raise WorkerError("runs only without a network, and `unshare -n` does not work here")
    python = _environment("deeplake" if name == "deeplake" else "peers")
    return [*_isolation(), str(python), "-m", "reference.judge" if name == JUDGE else f"peers.{name}"]


@cache
def _go_worker() -> Path:
    path = DATA / "worker"
    try:
        subprocess.run(["go", "build", "-o", str(path), "./worker"], cwd=BENCH, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"error: cannot build the Go worker: {error}") from None
    return path


@cache
def _isolation() -> list[str]:
    """Returns the prefix that leaves a command only the loopback interface, or none where that cannot be done."""
    prefix = ["unshare", "-n" if os.geteuid() == 0 else "-rn", "sh", "-c", 'ip link set lo up; exec "$@"', "sh"]
    return [] if output_of(*prefix, "true") is None else prefix


@cache
def _environment(name: str) -> Path:
    folder = DATA / "env" / name
    python, stamp = folder / "bin" / "python", folder / "installed.txt"
    wanted = (BENCH / "requirements" / f"{name}.txt").read_text()
    if python.exists() and stamp.exists() and stamp.read_text() == wanted:
        return python
    progress(f"installing {', '.join(wanted.split())}")
    if subprocess.run([sys.executable, "-m", "venv", str(folder)], stdout=sys.stderr, check=False).returncode:
        raise WorkerError(f"cannot make a virtual environment in {folder}")

    def install(*packages: str) -> bool:
        pip = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        return subprocess.run([*pip, *packages], stdout=sys.stderr, check=False).returncode == 0

    if install(*wanted.split()):
        stamp.write_text(wanted)
    else:
        # A peer that is left out fails to import, and is reported so. The others can still run.
        for package in wanted.split():
            install(package)
    return python
