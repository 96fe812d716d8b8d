from pathlib import Path

import pytest


def test_the_examples_for_pytorch_run(binary, tmp_path, monkeypatch):
    pytest.importorskip("torchvision")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "integration")
    from manual.session import run_page

    run_page("docs/training.md", tmp_path, {"tql": binary})
