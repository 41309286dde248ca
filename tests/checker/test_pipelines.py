import pytest
from support.verdicts import verdict

START = "%0:vgpr_32 = COPY $vgpr0"
READ = "%1:vgpr_32 = DS_READ_B32_gfx9 %0, 0, 0 @E :: (load (s32), addrspace 3)"
WRITE = "DS_WRITE_B32_gfx9 %0, %0, 0, 0 @E :: (store (s32), addrspace 3)"
WORK = "%2:vgpr_32 = V_NOT_B32_e32 %0 @E"
GROUP, STAGE, AUTHORS = "SCHED_GROUP_BARRIER 256, 1, 0", "SCHED_BARRIER 6 ; stage", "SCHED_BARRIER 128"
ORIGINAL = [READ, WRITE, AUTHORS, WORK, GROUP]


def reason(before, after):
    return verdict(*("\n".join([START, *lines, "S_ENDPGM 0, implicit %1, implicit %2"]) for lines in (before, after)))


@pytest.mark.parametrize(
    "after",
    [
        [READ, WRITE, AUTHORS, WORK],
        [READ, STAGE, WRITE, AUTHORS, "SCHED_BARRIER 0 ; stage", WORK],
        [AUTHORS, WORK, READ, STAGE, WRITE],
    ],
)
def test_hints_may_become_stages_or_go(after):
    assert reason(ORIGINAL, after) is None


@pytest.mark.parametrize(
    "after",
    [
        [WRITE, STAGE, READ, AUTHORS, WORK],
        [READ, WRITE, WORK],
        [READ, WRITE, WORK, AUTHORS],
        [READ, WRITE, f"{AUTHORS} ; stage", WORK],
        [READ, WRITE, AUTHORS, WORK, "SCHED_BARRIER 6"],
        [READ, WRITE, AUTHORS, WORK, "S_BARRIER ; stage"],
        [READ, WRITE, AUTHORS, WORK, "SCHED_BARRIER 6, implicit-def %1 ; stage"],
        [READ, WRITE, AUTHORS, WORK, f"{GROUP}, implicit-def %1"],
    ],
)
def test_nothing_else_goes_with_them(after):
    assert reason(ORIGINAL, after)


def test_a_region_without_hints_gets_no_stages():
    assert reason([READ, "S_SETPRIO 1", WORK, GROUP], [STAGE, READ, "S_SETPRIO 1", WORK])
    assert reason([READ, WORK], [READ, STAGE, WORK])
