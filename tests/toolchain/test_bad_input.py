import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.round_trip import HSA, toolchain

from wavefit.errors import WavefitError
from wavefit.toolchain.children import tools_stopped
from wavefit.toolchain.llc_backend import LlcBackend
from wavefit.toolchain.process import ToolFailure, run_tool
from wavefit.toolchain.source import load_ir, load_mir
from wavefit.toolchain.tools import find_toolchain

KERNEL = (HSA + 'define amdgpu_kernel void @idle() "target-cpu"="gfx90a" {\n  ret void\n}\n').encode()


def compiled(data, chip=None):
    return LlcBackend(toolchain(), load_ir(data, "in.ll", toolchain(), chip)).direct()


def test_bitcode_crlf_and_a_bom_change_nothing():
    bitcode = subprocess.check_output(["llvm-as-22", "-o", "-"], input=KERNEL)
    assert compiled(KERNEL) == compiled(bitcode) == compiled(b"\xef\xbb\xbf" + KERNEL.replace(b"\n", b"\r\n"))
    with pytest.raises(WavefitError, match="cut off"):
        compiled(bitcode[:200])


@pytest.mark.parametrize(
    ("data", "chip", "cause"),
    [
        (b" \n", "gfx90a", "is empty"),
        (KERNEL[:-8], None, "cut off"),
        (KERNEL.replace(b"amdgcn-amd-amdhsa", b"x86_64-linux-gnu"), None, "not for an AMD GPU"),
        (b"---\nname: idle\nbody: |\n", "gfx90a", "is MIR"),
        (b"int main() {}", "gfx90a", "not LLVM IR"),
        (b"\x7fELF\0\0", "gfx90a", "binary file"),
        (KERNEL.decode().encode("utf-16"), None, "UTF-16"),
        (KERNEL, "gfx9000", "does not know the chip 'gfx9000'"),
        (KERNEL, "gfx90a:xnack+", "chip alone"),
        (KERNEL, "gfx942", "made for gfx90a"),
        (KERNEL.replace(b'"target-cpu"="gfx90a"', b""), None, "names no chip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_ir_gets_one_clear_line(data, chip, cause):
    with pytest.raises(WavefitError, match=cause) as error:
        compiled(data, chip)
    assert "\n" not in str(error.value)


def test_ir_given_as_mir():
    with pytest.raises(WavefitError, match="is LLVM IR, not MIR"):
        load_mir(KERNEL, "in.mir", toolchain(), None)


def test_a_missing_or_wrong_llc(tmp_path, monkeypatch):
    with pytest.raises(WavefitError, match="does not exist"):
        find_toolchain(tmp_path / "llc")
    with pytest.raises(WavefitError, match="is not llc"):
        find_toolchain(Path("true"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(WavefitError, match="cannot find llc"):
        find_toolchain(None)


def test_a_crash_is_one_line():
    with pytest.raises(ToolFailure, match=r"^sh crashed \(Segmentation fault\)$"):
        run_tool(["sh", "-c", "ulimit -c 0; kill -SEGV $$"])


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] not in "ZX"
    except OSError:
        return False


def test_a_hang_leaves_no_child(tmp_path):
    with pytest.raises(ToolFailure, match="did not finish"):
        run_tool(["sh", "-c", 'sleep 100 & echo $! > "$0"; wait', tmp_path / "pid"], timeout=1)
    pid = (tmp_path / "pid").read_text().strip()
    assert any(not is_running(pid) or time.sleep(0.05) for _ in range(100))


def test_the_main_thread_can_stop_the_tools_of_workers():
    started = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(lambda: started.set() or run_tool(["sleep", "100"]))
        started.wait()
        with tools_stopped():
            assert isinstance(running.exception(timeout=30), ToolFailure)
    assert run_tool(["echo", "again"]).text == "again\n"
