"""The verdicts of trials, in Triton's cache folder. They are apart from its own timings, which plain Triton reads."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from wavefit.integrations.triton.autotuning import TuningVerdict
from wavefit.integrations.triton.treatment import Treatment

_FILE = "wavefit-verdict.json"


def jit_function(kernel: Any) -> Any:
    """What is left inside autotuners and heuristics."""
    from triton.runtime import JITFunction

    return kernel if isinstance(kernel, JITFunction) else jit_function(kernel.fn)


class StoredVerdict:
    def __init__(self, tuner: Any, tuning_key: Any, theirs: Any, our_key: str) -> None:
        """Its key holds all that the key of Triton's timings does, Triton's choice, and our sources and settings."""
        from triton._C.libtriton import get_cache_invalidating_env_vars
        from triton.compiler import make_backend
        from triton.runtime import cache, driver

        source, target = jit_function(tuner), driver.active.get_current_target()
        compiler = cache.triton_key(), make_backend(target).hash(), sorted(get_cache_invalidating_env_vars().items())
        subject = our_key, compiler, target, source.cache_key, tuning_key, [*map(str, tuner.configs)], str(theirs)
        self._key = hashlib.sha256(ascii(subject).encode()).hexdigest()

    def read(self, configs: Iterable[Any]) -> TuningVerdict | None:
        """None if it is missing or damaged."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            config, treatment = json.loads(Path(self._folder().get_file(_FILE)).read_bytes())
            return TuningVerdict({str(each): each for each in configs}[config], Treatment(treatment))
        return None

    def write(self, verdict: TuningVerdict) -> None:
        self._folder().put(json.dumps([str(verdict.config), verdict.treatment]), _FILE, binary=False)

    def _folder(self) -> Any:
        from triton.runtime.cache import get_cache_manager

        return get_cache_manager(self._key)
