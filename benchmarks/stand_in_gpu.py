"""As much of a GPU as Triton needs to launch and autotune a kernel. Nothing runs: a launch is only noted."""

from contextlib import contextmanager
from importlib.util import find_spec
from types import SimpleNamespace

import triton.language as tl
from triton.backends.amd.compiler import HIPBackend
from triton.backends.compiler import GPUTarget
from triton.runtime import driver

if not find_spec("torch"):  # Triton 3.7 imports it to ask this of any tensor
    HIPBackend.is_within_2gb = staticmethod(lambda tensor: tensor.ptr_range() < 1 << 31)


class Tensor:
    def __init__(self, dtype=tl.float16):
        self.dtype = dtype

    def data_ptr(self):
        return 0

    def element_size(self):
        return self.dtype.primitive_bitwidth // 8

    def ptr_range(self):
        return 1 << 20


@contextmanager
def stand_in_gpu(chip):
    """Gives the list of launches. Each is the kernel's constants, its metadata and its code object."""
    launches = []

    def launcher(source, metadata):
        constants = {source.fn.arg_names[path[0]]: value for path, value in source.constants.items()}
        return lambda x, y, z, stream, code, *_: launches.append((constants, metadata, code))

    gpu = SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda _: 0,
        get_current_target=lambda: GPUTarget("hip", chip, 32 if chip.startswith("gfx1") else 64),
        launcher_cls=launcher,
        utils=SimpleNamespace(
            load_binary=lambda name, code, *_: (None, code, 0, 0, 1024),
            get_device_properties=lambda _: {"max_shared_mem": 65536},
        ),
    )
    driver.set_active(gpu)
    try:
        yield launches
    finally:
        driver.set_active(None)
