import re
from pathlib import Path

from support.tools import wavefit

CASE = Path(__file__).parents[1] / "cases" / "barrier-loses-wait-gfx942.hip"


def test_the_barrier_that_opens_a_loop_keeps_its_wait():
    done = wavefit("compile", CASE, "--mcpu", "gfx942", "-o", "-")
    assert done.returncode == 0, done.stderr
    assert "lgkmcnt(0)" in re.search(r"Loop Header(.*?)s_barrier", done.stdout, re.S)[1]
