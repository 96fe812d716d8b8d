"""TensorQL's command, as a whole process."""

import os
import subprocess

from peers.contender import Phrasings, process, serve, stored
from reference import sources


def _count() -> Phrasings:
    tql = os.environ["TQL_BINARY"]

    def write(location: str) -> None:
        subprocess.run([tql, "import", str(sources.path_of("table")), "-d", location], check=True)
        subprocess.run([tql, "-d", location, "DROP INDEX IF EXISTS ON label"], check=True)

    location = stored("tensorql", "command", "table", write)
    return {"default": process(tql, "-d", location, "-f", "csv", "SELECT COUNT(*) WHERE label = 3")}


if __name__ == "__main__":
    serve("the command", {"Q9": _count})
