"""Builds the tql command into the wheel, with libturbojpeg if this machine has it."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MODULE = "github.com/tensorql/tensorql"
TURBO = "libturbojpeg.0.dylib" if sys.platform == "darwin" else "libturbojpeg.so.0"
TURBO_FOLDER = "libexec/tensorql"  # beside bin; `pip install --target` would drop it from lib
TURBO_PREFIXES = ["/opt/homebrew/opt/jpeg-turbo", "/usr/local/opt/jpeg-turbo", "/opt/libjpeg-turbo", "/opt/local", "/usr/local", "/usr"]
TURBO_LICENCES = ["share/doc/libturbojpeg*/copyright", "share/*/libjpeg-turbo*/LICENSE.md", "doc/LICENSE.md"]


class EngineHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        repository = Path(self.root).resolve().parent
        if self.target_name != "wheel" or not (repository / "cmd/tql").is_dir():
            raise SystemExit("tensorql is built from its whole repository, which has the Go source: run `pip wheel ./python` in a clone")
        if sys.platform not in ("linux", "darwin"):
            raise SystemExit("tensorql's Python package needs Linux or macOS; on Windows, use WSL")

        stamps = {"internal/release.stamp": self.metadata.version}
        self.scratch = tempfile.TemporaryDirectory()
        binary, notices = Path(self.scratch.name, "tql"), Path(self.scratch.name, "notices")
        licences = {notices: "LICENSE.third-party"}
        if turbo := find_turbo():
            library, licence = turbo
            build_data["shared_data"][str(library)] = f"{TURBO_FOLDER}/{TURBO}"
            stamps["internal/imagecodec.bundledTurbo"] = f"../{TURBO_FOLDER}/{TURBO}"
            licences[licence] = "LICENSE.libjpeg-turbo"
        else:
            self.app.display_warning("This wheel has no libturbojpeg, so JPEGs will decode slowly unless that is installed where it runs.")

        build_command(repository, binary, stamps)
        notices.write_bytes(run(repository, "sh", "scripts/licences.sh"))
        # As a script, the binary lands on the PATH itself, with no Python to start first.
        build_data["shared_scripts"][str(binary)] = "tql"
        build_data["extra_metadata"].update({str(path): name for path, name in licences.items()})
        build_data.update(pure_python=False, tag=f"py3-none-{platform_tag()}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()


def build_command(repository: Path, binary: Path, stamps: dict[str, str]) -> None:
    if not shutil.which("go"):
        raise SystemExit("building tensorql needs Go on the PATH: get it from https://go.dev/dl, or install a wheel built elsewhere")
    flags = " ".join(["-s", "-w", *(f"-X {MODULE}/{name}={value}" for name, value in stamps.items())])
    run(repository, "go", "build", "-buildvcs=false", "-ldflags", flags, "-o", str(binary), "./cmd/tql")


def run(repository: Path, *command: str) -> bytes:
    # The wheel is tagged for this Python's machine, whatever Go is set to build for.
    machine = platform.machine()
    target = {"GOOS": sys.platform, "GOARCH": {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)}
    done = subprocess.run(command, cwd=repository, env=os.environ | target, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise SystemExit(f"`{' '.join(command[:2])}` failed; its messages are above")
    return done.stdout


def find_turbo() -> tuple[Path, Path] | None:
    """Returns libturbojpeg and its licence, without which it may not be passed on."""
    if os.environ.get("TQL_TURBOJPEG") == "off":
        return None
    folders = ["lib64", f"lib/{sysconfig.get_config_var('MULTIARCH')}", "lib"]
    for prefix in map(Path, TURBO_PREFIXES):
        libraries = [path for folder in folders if (path := prefix / folder / TURBO).is_file()]
        licences = [path for pattern in TURBO_LICENCES for path in sorted(prefix.glob(pattern))]
        if libraries and licences:
            return libraries[0].resolve(), licences[0]
    return None


def platform_tag() -> str:
    # Python's own tag on macOS may promise two processors, or a system older than Go supports.
    system = "macosx_12_0" if sys.platform == "darwin" else "linux"
    return f"{system}_{platform.machine()}"
