"""Every example in the manual. They use their real ports and Deep Lake, so this runs under scripts/offline.sh.

The tutorial's `python` is the one that scripts/torch-python.sh has installed.
"""

import os
import re

import pytest
from manual import golang, inputs, pages
from manual.session import Session, run_page
from remote import servers

# These pages run where PyTorch is loaded and Ray started already.
ELSEWHERE = {"docs/training.md": "python/tests/test_manual.py", "docs/ray.md": "integration/ray/test_ray_manual.py"}
EXAMPLES = [block for page in pages.PAGES for block in pages.blocks(page)]


@pytest.fixture(scope="module")
def programs(tql):
    return {"tql": tql.path, "python": os.environ.get("TQL_TORCH_PYTHON") or pages.ROOT / "bin/torch/bin/python"}


@pytest.fixture(scope="module")
def s3(offline, tql, tmp_path_factory):
    folder = tmp_path_factory.mktemp("minio")
    with servers.minio(folder) as endpoint, servers.credentials(folder) as environment:
        environment.setenv("AWS_ENDPOINT_URL", endpoint)
        environment.setenv("TQL_BINARY", str(tql.path))
        for name in ("HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"):
            environment.setenv(name, "1")
        environment.setenv("HF_HOME", str(folder / "huggingface"))
        environment.setenv("BUGGER_OFF", "true")
        client = servers.client("s3", endpoint)
        client.create_bucket(Bucket="bucket")
        for key, data in inputs.objects().items():
            client.put_object(Bucket="bucket", Key=key, Body=data)
        yield client


@pytest.fixture
def bucket(s3):
    """Takes out what a page has added."""
    yield
    for key in {item["Key"] for item in s3.list_objects_v2(Bucket="bucket")["Contents"]} - inputs.objects().keys():
        s3.delete_object(Bucket="bucket", Key=key)


@pytest.mark.parametrize("page", sorted({block.page for block in EXAMPLES} - ELSEWHERE.keys()))
def test_a_pages_examples_run(page, programs, bucket, tmp_path):
    if page == "docs/import-python.md":
        (tmp_path / "work").mkdir()
        inputs.write_with_libraries(tmp_path / "work")
    run_page(page, tmp_path, programs)


@pytest.fixture(scope="module")
def go_program(offline, tmp_path_factory):
    return golang.build(tmp_path_factory.mktemp("go"))


@pytest.mark.parametrize("page", golang.PAGES)
def test_a_pages_go_runs(page, go_program, programs, bucket, tmp_path):
    with Session(tmp_path, programs | {"manual": go_program}) as session:
        session.script(f"tql demo\nmanual {page}")


def test_the_other_pages_have_their_tests():
    for page, test in ELSEWHERE.items():
        assert f'run_page("{page}"' in (pages.ROOT / test).read_text()


def test_exempt_commands_name_real_targets_files_and_flags():
    exempt = [command for block in EXAMPLES if block.language == "sh" for command in pages.commands(block.text) if pages.exemption(command)]
    assert set(map(pages.exemption, exempt)) == pages.EXEMPT.keys()
    for command in exempt:
        if target := re.match(r"make ([\w-]+)", command):
            assert re.search(f"(?m)^{target[1]}:", (pages.ROOT / "Makefile").read_text()), command
        for script, arguments in re.findall(r"(\S+\.py)\b([^#]*)", command):
            source = (pages.ROOT / script).read_text()
            assert all(f'"{flag}"' in source for flag in re.findall(r"--[\w-]+", arguments)), command


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sh", "tql nonsense | cat\n"),
        ("console", '$ tql "SELECT 1 AS n" -f csv\nn\n2\n'),
        ("console", "$ tql info\n"),
        ("python", "1 + 1  # -> 3\n"),
        ("sql", "SELECT nothing;\n"),
        ("text", "tql demo\n"),
        ("ruby", "puts 1\n"),
    ],
)
def test_a_wrong_example_fails(language, text, programs, tmp_path, monkeypatch):
    monkeypatch.delenv("TQL_UPDATE_MANUAL", raising=False)
    with Session(tmp_path, programs) as session, pytest.raises(AssertionError):
        session.run(pages.Block("none.md", 1, language, text), text)
