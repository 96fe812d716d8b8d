"""Makes one program of all the manual's Go blocks. Its argument is the page to run."""

import re
import subprocess
from pathlib import Path

from manual import pages

ASSIGNMENT = re.compile(r"^\t*(?:for )?(\w+(?:, \w+)*) :?= .*[^(,\s]$")


def checked(line):
    """The manual leaves out `if err != nil`, and does not use all that it declares. A call of use makes up for both."""
    line = re.sub(r" +// .*", "", line)
    assignment = ASSIGNMENT.match(line)
    if not assignment or (line.endswith("{") and not line.lstrip().startswith("for ")):
        return line
    return f"{line}; use({', '.join(name for name in assignment[1].split(', ') if name != '_')})"


def function(page):
    """Each block's scope lies inside that of the one before, whose names it can use or declare again."""
    blocks = [block for block in pages.blocks(page) if block.language == "go"]
    lines = [f'"{page}": func(ctx context.Context, ds *tensorql.Dataset) (err error) {{']
    for block in blocks:
        lines += ["{", f"//line {pages.ROOT / page}:{block.line}", *map(checked, block.text.splitlines()), "use(err)"]
    return "\n".join([*lines, "}" * len(blocks), "return nil },"])


PAGES = [page for page in pages.PAGES if any(block.language == "go" for block in pages.blocks(page))]


def build(folder):
    main = (Path(__file__).parent / "testdata/main.go").read_text()
    (folder / "main.go").write_text(main.replace("// The pages go here.", "\n".join(map(function, PAGES))))
    command = ["go", "build", "-ldflags=-s -w", "-o", folder / "manual", folder / "main.go"]
    done = subprocess.run(command, cwd=pages.ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return folder / "manual"
