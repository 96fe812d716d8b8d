"""The manual's pages, the examples on them, and the few commands that are not run."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted(
    path.relative_to(ROOT).as_posix()
    for pattern in ("README.md", "*/README.md", "examples/*/README.md", "docs/*.md")
    for path in ROOT.glob(pattern)
)

# How a command starts, and why it is not run here.
EXEMPT = {
    r"make (demo|test)\b": "it builds; .ci/run runs both, the demo in scripts/check-install.sh",
    r"pip (install|wheel) ": "it installs; test_install.py runs each way",
    r"make bench|python3 bench/run\.py|go run \./bench/": "it is a benchmark",
    r"python3 -m venv /tmp/lake|/tmp/lake/bin/python ": "it installs Deep Lake, and rewrites its recorded answers",
    r"(python|torchrun .*) examples/fashion/": "it trains for a minute; python/tests/test_examples.py runs each of these, for fewer epochs",
    r"python examples/ray/": "it needs a cluster; integration/ray runs both scripts",
}

BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$|(?<=\n\n)((?: {4}[^\n]*\n|\n(?= {4}))+)", re.MULTILINE | re.DOTALL)
# A command ends with its line, or with its quotes or its here-document.
COMMAND = re.compile(r"""^[^\n]*<<'(\w+)'\n.*?^\1$|^(?!#)(?:"[^"]*"|[^"\n])+""", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def blocks(page):
    """An indented block counts as sh. Syntax, diagrams and output are fenced as text."""
    text = (ROOT / page).read_text()
    found = []
    for match in BLOCK.finditer(text):
        group, language, indent = (4, "sh", "    ") if match[4] else (3, match[2], match[1])
        line = text.count("\n", 0, match.start(group)) + 1
        found.append(Block(page, line, language, re.sub(f"(?m)^{indent}", "", match[group])))
    return found


def commands(script):
    return [match[0] for match in COMMAND.finditer(script)]


def exemption(command):
    return next((pattern for pattern in EXEMPT if re.match(pattern, command)), None)
