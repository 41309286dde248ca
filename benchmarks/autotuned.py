"""Tunes a GEMM over 30 configurations without a GPU. A made-up timer prefers large tiles."""

from itertools import product

import triton
from stand_in_gpu import Tensor, stand_in_gpu
from triton_kernels import gemm

TILES = ((64, 64), (64, 128), (128, 64), (128, 128), (256, 128))


def timer(launch, quantiles):
    launch()
    constants = launches[-1][0]
    return [1 / constants["ROWS"] + 1 / constants["COLUMNS"] + 1 / constants["DEPTH"]] * len(quantiles)


configs = [
    triton.Config({"ROWS": rows, "COLUMNS": columns, "DEPTH": depth}, num_warps=warps)
    for (rows, columns), depth, warps in product(TILES, (32, 64), (2, 4, 8))
]
with stand_in_gpu("gfx942") as launches:
    triton.autotune(configs, ["k"], do_bench=timer)(gemm)[(1,)](Tensor(), Tensor(), Tensor(), 1024, 1024)
