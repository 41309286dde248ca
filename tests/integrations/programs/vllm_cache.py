"""Prints what vLLM keys a compiled model by, and which graphs it finds in a `cache_dir` that the user has named."""

import json
import sys
from pathlib import Path

if sys.argv[1] == "before":
    import wavefit.triton

    wavefit.triton.enable()

from vllm.compilation.backends import CompilerManager
from vllm.compilation.caching import aot_compile_hash_factors
from vllm.config import DeviceConfig, VllmConfig

import wavefit.triton

config = VllmConfig(device_config=DeviceConfig("cpu"))
config.compilation_config.backend = "inductor"
(named := Path("named/rank_0_0/backbone")).mkdir(parents=True, exist_ok=True)


def start(name):
    """One start of the server, which stores a graph under this name unless it finds one."""
    key = aot_compile_hash_factors(config)[0]
    manager = CompilerManager(config.compilation_config, use_aot_compile=True)
    manager.initialize_cache(str(named), False, "backbone")
    if not manager.cache:
        manager.cache, manager.is_cache_updated = {((1, 8), 0, "inductor"): name}, True
        manager.save_to_file()
    return key, *manager.cache.values()


starts = [start("first")]
wavefit.triton.disable()
starts.append(start("off"))
wavefit.triton.enable()
starts.append(start("on"))
wavefit.triton.enable(effort="max")
starts.append(start("max"))
wavefit.triton.disable()
starts.append(start("off again"))
print(json.dumps(starts))
