"""A program that forks while one of its threads compiles, as a DataLoader or a Pool does."""

from pathlib import Path

import pytest
from support.toolchains import run_with


@pytest.mark.parametrize("moment", ["import", "lazy import", "start", "input", "folder"])
def test_the_parent_and_the_child_both_finish(moment):
    assert run_with([], Path(__file__).with_name("programs") / "forks.py", moment) == "1 0\n"
