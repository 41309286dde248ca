"""The tests of autotuners, under each older Triton. Only `make test-toolchains` runs this."""

from pathlib import Path

import pytest
from support.toolchains import TRITONS, run_with


@pytest.mark.parametrize("release", [release for release in TRITONS if release != "triton-3.9"])
def test_autotuners(release):
    run_with(TRITONS[release], "-m", "pytest", "-p", "no:cacheprovider", Path(__file__).with_name("test_autotuning.py"))
