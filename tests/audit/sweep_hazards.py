"""The whole sweep of the hazard rules, which `make test-toolchains` runs. `test_hazard_rules.py` has a sample."""

import pytest
from support.hazard_forms import Target
from support.hazard_sweep import hold_rules_against

KINDS = [Target(chip, 64) for chip in ("gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100")]
KINDS += [Target(f"gfx{number}", 32) for number in (1010, 1030, 1100, 1150, 1201, 1250, 1251)]
KIN = [Target(f"gfx{name}", 64) for name in ("902", "904", "906", "909", "90c", "9-generic", "9-4-generic")]
KIN += [Target(f"gfx{name}", 64) for name in ("1010", "1150", "1201", "11-generic")]
KIN += [Target(f"gfx{name}", 32) for name in (1011, 1012, 1013, 1101, 1102, 1103, 1151, 1152, 1153, 1200)]
KIN += [Target(f"gfx{name}-generic", 32) for name in ("10-1", "11", "12")]


@pytest.mark.parametrize("llvm", ["llvm-22", "llvm-23", "triton"])
@pytest.mark.parametrize("target", KINDS, ids=str)
def test_every_pair(llvm, target):
    if (llvm, target.chip) == ("triton", "gfx1030"):
        pytest.skip("Triton deletes the unused s_denorm_mode, which the one hazard of gfx10.3 needs")
    hold_rules_against(llvm, target, pairs=None, longer=250)


@pytest.mark.parametrize("target", KIN, ids=str)
def test_the_other_chips_and_wave_sizes(target):
    hold_rules_against("llvm-23", target, pairs=2000, longer=60)
