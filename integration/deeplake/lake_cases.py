"""Reads queries.txt, whose first lines explain its format."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
ANSWERS = HERE / "answers.jsonl"


@dataclass
class Case:
    """One query, and what is claimed of it."""

    table: str
    query: str
    params: str = "[]"
    compare: str = "rows"
    differs: str = ""
    only: str = ""
    ours: str = ""

    @property
    def arguments(self) -> list[Any]:
        """The values of the query's parameters."""
        return list(json.loads(self.params))

    @property
    def name(self) -> str:
        """What the recorded answer is filed under."""
        return f"{self.table}: {self.query}" + (f" {self.params}" if self.arguments else "")


def load() -> list[Case]:
    """The file's cases, in order."""
    table = ""
    entries: list[dict[str, str]] = []
    for line in (HERE / "queries.txt").read_text(encoding="utf-8").splitlines():
        if not line or line.startswith("#"):
            continue
        if line.startswith("["):
            table = line.strip("[]")
        elif line.startswith(" "):
            key, value = line.strip().split(": ", 1)
            entries[-1][key] = value
        else:
            entries.append({"table": table, "query": line})
    return [Case(**entry) for entry in entries]
