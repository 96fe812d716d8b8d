"""The Python package as users get it: built by pip, installed into a new environment, and run outside the checkout without torch."""

import email
import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
CLEAN = {name: value for name, value in os.environ.items() if not name.startswith(("TQL", "PYTHON"))}
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
BUILD = [*PIP, "wheel", "--no-deps", "--no-build-isolation"]
needs_turbo = pytest.mark.skipif(not Path("/usr/share/doc/libturbojpeg0/copyright").exists(), reason="libturbojpeg0 is not installed")

EXAMPLE = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
USE = """
import importlib.metadata, importlib.util, json
print(json.dumps({
    "package": tensorql.__file__,
    "versions": [tensorql.__version__, importlib.metadata.version("tensorql")],
    "torch": importlib.util.find_spec("torch") is not None,
    "labels": view.to_arrow().num_rows,
    "batches": [batch["image"].shape[:3] for batch in view.loader(batch_size=128, shuffle=True)],
}))
"""


def run(*command, cwd=None, succeeds=True, **variables):
    done = subprocess.run(command, cwd=cwd, env=CLEAN | variables, capture_output=True, text=True, check=False, timeout=600)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done


def install(prefix, source, **variables):
    """Makes an environment that borrows the NumPy and pyarrow of this one, and installs the source into it."""
    run(sys.executable, "-m", "venv", "--without-pip", prefix)
    borrowed = prefix / "borrowed"
    borrowed.mkdir()
    for pattern in ("numpy*", "pyarrow*"):
        for path in Path(sysconfig.get_path("platlib")).glob(pattern):
            (borrowed / path.name).symlink_to(path)
    (next(prefix.glob("lib/*/site-packages")) / "borrowed.pth").write_text(str(borrowed))
    run(*PIP, "--python", prefix / "bin/python", "install", source, **variables)
    return prefix


def check_use(prefix, folder):
    path = str(prefix / "bin")
    run("tql", "demo", cwd=folder, PATH=path)
    version = json.loads(run("tql", "version", "--json", PATH=path).stdout)["version"]
    # With nothing on the PATH, as when an environment is used without being activated.
    seen = json.loads(run(prefix / "bin/python", "-c", EXAMPLE + USE, cwd=folder, PATH="").stdout)
    assert Path(seen.pop("package")).is_relative_to(prefix)
    assert seen == {"versions": [version, version], "torch": False, "labels": 200, "batches": [[128, 28, 28], [72, 28, 28]]}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*BUILD, "--wheel-dir", folder, ROOT / "python")
    yield next(folder.glob("*.whl"))
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    prefix = install(tmp_path_factory.mktemp("environment"), wheel)
    yield prefix
    shutil.rmtree(prefix)


def test_the_wheel_is_for_one_platform_and_holds_the_binary_once(wheel):
    system = "macosx_12_0" if sys.platform == "darwin" else "linux"
    assert wheel.name.endswith(f"-py3-none-{system}_{platform.machine()}.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert [Path(entry.filename).parts[-2:] for entry in archive.infolist() if entry.file_size > 5e6] == [("scripts", "tql")]
        assert "tensorql/py.typed" in archive.namelist()


def test_the_wheel_has_its_licences_and_needs_only_numpy_and_pyarrow(wheel):
    with zipfile.ZipFile(wheel) as archive:
        info = {Path(name).name: archive.read(name).decode() for name in archive.namelist() if ".dist-info/" in name}
    metadata = email.message_from_string(info["METADATA"])
    assert (metadata["License-Expression"], metadata["License-File"]) == ("Apache-2.0", "LICENSE")
    assert [need.split(">")[0] for need in metadata.get_all("Requires-Dist") if "extra" not in need] == ["numpy", "pyarrow"]
    assert info["LICENSE"] == (ROOT / "LICENSE").read_text()
    assert all(work in info["LICENSE.third-party"] for work in ("Fashion-MNIST", "arrow-go", "The Go Authors"))


def test_ray_is_an_extra_that_the_wheel_explains_when_missing(installed, tmp_path):
    python = installed / "bin/python"
    extras = run(python, "-c", "import importlib.metadata as m; print(*m.requires('tensorql'), sep='\\n')", cwd=tmp_path).stdout
    assert [line.endswith("extra == 'ray'") for line in extras.splitlines() if line.startswith("ray")] == [True]
    assert "pip install 'tensorql[ray]'" in run(python, "-c", "import tensorql.ray", cwd=tmp_path, succeeds=False).stderr


def test_a_built_wheel_works(installed, tmp_path):
    check_use(installed, tmp_path)
    with open(installed / "bin/tql", "rb") as command:
        assert command.read(2) != b"#!"


@needs_turbo
def test_the_command_loads_the_wheels_libturbojpeg_even_through_a_link(installed, tmp_path):
    (tmp_path / "tql").symlink_to(installed / "bin/tql")
    done = run(tmp_path / "tql", "version", LD_DEBUG="libs")
    assert "libjpeg-turbo" in done.stdout
    loaded = [line.split()[-1] for line in done.stderr.splitlines() if "calling init" in line and "turbojpeg" in line]
    assert loaded == [str(installed / "libexec/tensorql/libturbojpeg.so.0")]
    assert "Independent JPEG Group" in next(installed.glob("lib/*/site-packages/*.dist-info/*/LICENSE.libjpeg-turbo")).read_text()


def path_with_cached_go(folder):
    """Go's build cache goes by paths, and pip clones to a new one. This `go` alone sees the clone in the checkout's place."""
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.getuid() else [])]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode:
        return CLEAN["PATH"]
    command = [*unshare, "sh", "-ec", 'mount --bind . "$0"; cd "$0"; exec "$@"', str(ROOT), shutil.which("go")]
    (folder / "go").write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    (folder / "go").chmod(0o755)
    return f"{folder}:{CLEAN['PATH']}"


def test_a_git_url_works(tmp_path):
    prefix = install(tmp_path / "environment", f"git+{ROOT.as_uri()}#subdirectory=python", PATH=path_with_cached_go(tmp_path))
    check_use(prefix, tmp_path)
    shutil.rmtree(prefix)


def test_building_without_go_says_so(tmp_path):
    done = run(*BUILD, ROOT / "python", cwd=tmp_path, succeeds=False, PATH="")
    assert "needs Go on the PATH" in done.stdout + done.stderr


def test_there_is_no_source_distribution(tmp_path):
    done = run(
        sys.executable, "-m", "hatchling", "build", "--target", "sdist", "--directory", tmp_path, cwd=ROOT / "python", succeeds=False
    )
    assert "its whole repository" in done.stderr and not list(tmp_path.iterdir())


def test_building_without_the_go_source_says_so(tmp_path):
    copy = shutil.copytree(ROOT / "python", tmp_path / "python")
    done = run(*BUILD, copy, cwd=tmp_path, succeeds=False)
    assert "its whole repository" in done.stdout + done.stderr
