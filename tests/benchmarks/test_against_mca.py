import subprocess

import against_mca
import pytest
from against_mca import MCA, OURS
from comparison.growth import product_kernel

from wavefit.toolchain.tools import find_toolchain


def test_both_models_see_a_stall_that_is_added_to_a_loop(tmp_path, capsys):
    command = ["llc-22", "-O3", "-mcpu=gfx942"]
    fast = subprocess.run(command, input=product_kernel(1, 1), text=True, capture_output=True, check=True).stdout
    # The loop has just waited for everything here, so no other latency hides part of the stall.
    head, product, tail = fast.partition("\tv_fmac_f32")
    stall = "\tglobal_load_dword v100, v[0:1], off\n\ts_waitcnt vmcnt(0)\n"
    for side, text in (("before", head + stall + product + tail), ("after", fast)):
        (tmp_path / side).mkdir()
        (tmp_path / side / "k.s").write_text(text)
    _, (loop,) = against_mca.compare(find_toolchain(), tmp_path / "before" / "k.s", tmp_path / "after" / "k.s")
    assert loop.before[OURS] - loop.after[OURS] == 16 + 320 + 4  # bandwidth, latency and the wait
    assert loop.before[MCA] - loop.after[MCA] == pytest.approx(4 * (80 + 1), abs=4)
    assert against_mca.main([str(tmp_path / "before"), str(tmp_path / "after")]) == 0
    assert "llvm-mca finds 1 faster, 0 level and 0 slower" in capsys.readouterr().out


def test_folders_with_nothing_to_compare_are_an_error(tmp_path, capsys):
    assert against_mca.main([str(tmp_path), str(tmp_path)]) == 2
    assert "no gfx9 assembly" in capsys.readouterr().err
