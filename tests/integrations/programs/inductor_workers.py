"""Compiles a kernel in Inductor's own worker processes, before and after `enable`, and prints Inductor's cache tag."""

from functools import partial

import torch
from torch._inductor.async_compile import AsyncCompile, _load_triton_kernel_from_source
from torch._inductor.runtime.compile_tasks import _worker_compile_triton

import wavefit.triton

# As Inductor writes a kernel. Only the search for a GPU is taken out.
SOURCE = """
import triton
import triton.language as tl
from torch._inductor.runtime import triton_helpers, triton_heuristics
from torch._inductor.runtime.hints import DeviceProperties

triton_helpers.set_driver_to_gpu = lambda: None
device = DeviceProperties("hip", 0, 304, "gfx942", 9, 65536, 2048, warp_size=64)
signature = {"x": "*fp32", "out": "*fp32", "xnumel": "i32", "XBLOCK": "constexpr"}

@triton_heuristics.pointwise(
    size_hints={"x": 4096},
    filename=__file__,
    triton_meta={"signature": signature, "constants": {}, "configs": [{}], "device": device},
    inductor_meta={"grid_type": "Grid1D", "kernel_name": "NAME", "autotune_pointwise": False, "is_hip": True},
)
@triton.jit
def NAME(x, out, xnumel, XBLOCK: tl.constexpr):
    places = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)
    tl.store(out + places, tl.exp(tl.load(x + places, places < xnumel)), places < xnumel)
"""


def compile_in_a_worker(name):
    load = partial(_load_triton_kernel_from_source, name, SOURCE.replace("NAME", name))
    AsyncCompile.process_pool().submit(_worker_compile_triton, load, {}, {}).result()
    print(name, torch.compiler.config.cache_key_tag)


if __name__ == "__main__":
    compile_in_a_worker("before")
    wavefit.triton.enable(effort="fast")
    compile_in_a_worker("after")
