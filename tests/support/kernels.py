"""Small kernels with something to gain, as IR."""

import re
import subprocess
from pathlib import Path

from wavefit.driver.build import build
from wavefit.driver.request import Request
from wavefit.options import Effort, Options
from wavefit.toolchain.tools import find_toolchain

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
TRIPLE = 'target triple = "amdgcn-amd-amdhsa"\n'


def from_opencl(source, chip, *flags):
    """Without the copy of each kernel that clang makes for calls from other kernels."""
    command = ["clang-22", "-x", "cl", "-target", "amdgcn-amd-amdhsa", f"-mcpu={chip}", "-nogpulib", "-O3", *flags]
    ir = subprocess.run([*command, "-S", "-emit-llvm", "-o", "-", "-"], input=source, text=True, stdout=subprocess.PIPE)
    assert ir.returncode == 0
    return re.sub(r"^define [^\n]*@__clang_ocl_kern_imp_.*?^}\n", "", ir.stdout, flags=re.M | re.S)


def gemm(name="gemm", attributes=""):
    """The example with a shorter loop. LLVM saves registers in it for waves that launch-time LDS keeps out."""
    source = (EXAMPLES / "tiled_gemm.cl").read_text().replace("DEPTH 32", "DEPTH 16")
    return source.replace("kernel void tiled_gemm", f"{attributes} kernel void {name}")


def outcome_of(text, chip, *flags, suffix=".s", choices=(), **options):
    options = Options(**{"effort": Effort.FAST, **options})
    return build(Request(text.encode(), "test", suffix, chip, find_toolchain(), flags, options, choices))
