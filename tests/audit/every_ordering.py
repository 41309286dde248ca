"""Every fence and atomic, lowered by the newest compilers. It takes minutes, so `make test-toolchains` names it."""

import pytest
from support.orderings import TARGETS, cases, disagreements


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("compiler", ["llvm-22", "llvm-23", "triton"])
def test_the_rules_ask_for_what_the_compiler_gives(compiler, target):
    assert list(disagreements(compiler, target, list(cases(target)))) == []
