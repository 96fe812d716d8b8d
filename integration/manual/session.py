"""A reader who types a page's examples."""

import contextlib
import os
import re
import shlex
import signal
import subprocess

from manual import inputs, pages

# What differs from run to run: ids, times, and sizes, which depend on those.
PASSING = re.compile(r"\b[0-9a-f]{8,}\b|\d{4}-\d\d-\d\d.\d\d:\d\d:\d\dZ?|[\d.]+ (ms|s|[kM]?B)\b")
SERVER = re.compile(r"tql (serve|ui)\b")


def run_page(page, folder, programs, bucket="s3://bucket"):
    """Runs all but the Go blocks. `programs` gives the path of each command, such as tql, and `bucket` stands for the manual's."""
    with Session(folder, programs) as session:
        session.script(inputs.BEFORE.get(page, ""))
        for block in pages.blocks(page):
            try:
                session.run(block, block.text.replace("s3://bucket", bucket).replace("/usr/share/datasets/", ""))
            except Exception as error:
                error.add_note(f"in the example at {block}")
                raise


class Session(contextlib.ExitStack):
    def __init__(self, folder, programs):
        super().__init__()
        self.folder = folder.resolve()
        work, commands = self.folder / "work", self.folder / "bin"
        commands.mkdir()
        for name, path in programs.items():
            (commands / name).symlink_to(os.path.abspath(path))
        inputs.write(work)
        self.enter_context(contextlib.chdir(work))
        self.server = self.enter_context(contextlib.ExitStack())
        self.names = {"__name__": "manual"}
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(("TQL_", "PYTHONDONT"))} | {
            "PATH": f"{commands}:{os.environ['PATH']}",
            "PYTHONPATH": str(pages.ROOT / "python"),
            "HOME": str(self.folder),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "TQL_BINARY": str(commands / "tql"),
            "TQL_GRAPHICS": "256",
            "OMP_NUM_THREADS": "1",  # PyTorch's idle threads spin, which is slow on few cores
        }

    def run(self, block, text):
        match block.language:
            case "sh":
                self.script(text)
            case "console":
                self.transcript(block, text)
            case "python":
                self.python(block, text)
            case "sql" if block.page != "docs/tql.md":  # whose results docs/manual_test.go checks
                self.succeed("tql", text)
            case "sql" | "go":
                pass
            case "text":
                assert not re.search(r"(?m)^(\$|tql|tql>) ", text), "a command is fenced as text, where it is not run"
            case other:
                raise AssertionError(f"nothing runs a block of {other!r}")

    def script(self, text):
        for command in pages.commands(text):
            if not pages.exemption(command):
                self.succeed(command)

    def transcript(self, block, text):
        """Lines that start with `$ ` are commands, and those with `tql> ` are typed into the last one. The rest is what it prints."""
        now = ""
        for command, typed, shown in re.findall(r"^\$ (.*)\n((?:tql> .*\n)*)((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
            status, printed = self.shell(command, typed.replace("tql> ", ""))
            assert (status != 0) == shown.startswith("error: "), f"{command}\n{printed}"
            now += f"$ {command}\n{typed}{printed.replace(str(self.folder), '/data') if shown else ''}"
        if PASSING.sub("", now) != PASSING.sub("", text):
            assert os.environ.get("TQL_UPDATE_MANUAL"), f"the commands now give this, which TQL_UPDATE_MANUAL=1 writes to the page:\n{now}"
            page = pages.ROOT / block.page
            page.write_text(page.read_text().replace(text, now))

    def python(self, block, text):
        """A block that starts with a file's name is saved as that file. A comment that starts with an arrow is the value of its line."""
        if name := re.match(r"# (\w+\.py)\n", text):
            (self.folder / "work" / name[1]).write_text(text)
            return
        checked = re.sub(r"(?m)^(\S.*?) +# -> (.*)$", r"assert (\1) == \2", text)
        exec(compile("\n" * (block.line - 1) + checked, pages.ROOT / block.page, "exec"), self.names)

    def succeed(self, command, typed=""):
        status, printed = self.shell(command, typed)
        assert status == 0, f"{command}\n{printed}"

    def shell(self, command, typed):
        """Returns the exit status and the output. A server is left running until the next one starts."""
        if command.startswith("export "):
            self.environment.update(word.split("=", 1) for word in shlex.split(command, comments=True)[1:])
            return 0, ""
        if SERVER.match(command):
            self.server.close()
            log = self.folder / "server.log"
            with log.open("w") as stderr:
                address = self.server.enter_context(self.start(f"exec {command}", stderr)).stdout.readline()
            return (0, address) if address else (1, log.read_text())
        with self.start(command, subprocess.STDOUT) as process:
            printed, _ = process.communicate(typed, timeout=120)
            return process.returncode, printed

    @contextlib.contextmanager
    def start(self, command, stderr):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
        with subprocess.Popen(
            ["bash", "-eo", "pipefail", "-c", command], env=self.environment, text=True, process_group=0, **pipes
        ) as bash:
            try:
                yield bash
            finally:
                if bash.returncode is None:
                    os.killpg(bash.pid, signal.SIGKILL)
