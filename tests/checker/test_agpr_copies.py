"""On gfx908, LLVM lets a copy between AGPRs read the VGPR that its source was written from."""

import pytest

from wavefit.checker.check import check_modules
from wavefit.mir.parser import parse_module

KERNEL = """---
name: k
machineFunctionInfo:
  vgprForAGPRCopy: '{relay}'
body: |
  bb.0:
    %0:vgpr_32 = COPY $vgpr0
    %1:agpr_32 = V_ACCVGPR_WRITE_B32_e64 %0, implicit $exec
    {}
    {}
    S_ENDPGM 0, implicit %0, implicit %2
...
"""
COPY, CHANGE = "%2:agpr_32 = COPY %1", "%0:vgpr_32 = V_NOT_B32_e32 %0, implicit $exec"


@pytest.mark.parametrize(("relay", "is_refused"), [("$vgpr255", True), ("", False)])
def test_that_vgpr_may_not_change_before_the_copy(relay, is_refused):
    before, after = (parse_module(KERNEL.format(*order, relay=relay)) for order in ((COPY, CHANGE), (CHANGE, COPY)))
    assert (check_modules(before, after) is not None) == is_refused
