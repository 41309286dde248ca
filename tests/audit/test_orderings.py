"""A sample of every fence and atomic as llc 22 lowers it. `every_ordering.py` has them all, with newer compilers."""

import random

import pytest
from support.orderings import TARGETS, cases, disagreements


@pytest.mark.parametrize("target", TARGETS)
def test_the_rules_ask_for_what_llc_gives(target):
    assert list(disagreements("llvm-22", target, random.Random(target).sample(list(cases(target)), 40))) == []
