import subprocess
import sys

import listing
import pytest


def test_the_package_keeps_to_its_listing():
    done = subprocess.run([sys.executable, listing.__file__], capture_output=True, text=True, check=False)
    if done.returncode:
        pytest.fail(done.stderr, pytrace=False)


def before(a: "int", b: "int" = 1): ...
def renamed(a: "int", c: "int" = 1): ...
def other_default(a: "int", b: "int" = 2): ...
def keyword_only(a: "int", *, b: "int" = 1): ...
def needs_more(a: "int", b: "int" = 1, *, c: "int"): ...
def offers_more(a: "int", b: "int" = 1, *, c: "int" = 0): ...


@pytest.mark.parametrize("after", [renamed, other_default, keyword_only, needs_more, offers_more])
def test_only_an_addition_can_be_listed(tmp_path, after):
    def check(function, update):
        return listing.check(tmp_path / "api.txt", set(listing.call_facts("f", "function", function)), update)

    assert check(before, True) == check(before, False) == ""
    if after is offers_more:
        assert "run make generate" in check(after, False) and "breaks" not in check(after, False)
        assert check(after, True) == check(after, False) == ""
    else:
        assert "breaks programs" in check(after, True) and "breaks programs" in check(after, False)
