"""Putting wavefit into Triton's pipeline, and taking it out again."""

import ctypes
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wavefit.driver.config import Config
from wavefit.driver.identity import key_of
from wavefit.driver.isolation import Interpreter
from wavefit.errors import describe
from wavefit.integrations.closing import print_summary_at_exit
from wavefit.integrations.log import warn_once
from wavefit.integrations.pick_run import TRIAL_VARIABLE
from wavefit.integrations.triton import autotuning
from wavefit.integrations.triton.autotuning import Treatment
from wavefit.integrations.triton.stage import scheduled
from wavefit.toolchain.releases import TRITON_RELEASES, triton_release


@dataclass
class _Hook:
    """Triton calls it with no arguments for a cache key, and with five to let it change the stages."""

    config: Config
    host: Interpreter
    key: str
    previous: Callable[..., Any] | None = None
    retired: bool = False  # another hook may still call this one

    def __call__(self, *arguments: Any) -> Any:
        how = Treatment.UNTOUCHED if self.retired else autotuning.treatment()
        if not arguments:
            key, digest = self.previous() if self.previous else ("", "")
            return (key, digest) if how is Treatment.UNTOUCHED else (key + self.key + how, f"{digest}{self.key}{how}")
        backend, stages, options = arguments[:3]
        # Ours goes first, so that a hook which wraps the stage wraps ours too, and keeps its effect.
        if how is not Treatment.UNTOUCHED and backend.target.backend == "hip" and "amdgcn" in stages:
            stages["amdgcn"] = self._wrapped(stages["amdgcn"], options, how)
        return self.previous(*arguments) if self.previous else None

    def _wrapped(self, stage: Callable[[str, dict[str, Any]], str], options: Any, how: Treatment) -> Callable[..., str]:
        config = self.config.overridden(exclude="*") if how is Treatment.PROVED else self.config
        return lambda ir, metadata: scheduled(ir, stage(ir, metadata), metadata, options, config, self.host)


_lock = threading.RLock()
_current: _Hook | None = None
_parse_options: Callable[..., Any] | None = None  # Triton's own, while ours stands in its place
switched_off = False  # by the program itself


def install(config: Config, host: Interpreter) -> bool:
    """False, after a warning, if this Triton cannot have the hook."""
    key = cache_key(config)
    if problem := why_unsupported():
        warn_once(f"{problem}, so its kernels are compiled as usual")
        return False
    with _lock:
        _retire()
        _put_in_front(_Hook(config, host, key))
        _watch_compiles()
        autotuning.uninstall()
        if not (config.choices or os.environ.get(TRIAL_VARIABLE)):  # there the user's own benchmark decides
            autotuning.install()
    print_summary_at_exit()
    return True


def uninstall() -> None:
    global switched_off, _parse_options
    with _lock:
        switched_off = True
        _retire()
        autotuning.uninstall()
        if _parse_options is not None:
            from triton.backends.amd.compiler import HIPBackend

            HIPBackend.parse_options, _parse_options = _parse_options, None


def cache_key(config: Config) -> str:
    choices = config.saved_choices, os.environ.get(TRIAL_VARIABLE)  # each run of `wavefit pick` has to compile
    return f"wavefit-{key_of(config.include, config.exclude, config.rules, config.opt_ins, choices, config.measured)}"


def why_unsupported() -> str | None:
    try:
        import triton

        if triton_release(triton.__version__) is None:
            first, *_, last = TRITON_RELEASES
            return f"wavefit works with Triton {first} to {last}, and this is Triton {triton.__version__}"
        from triton._C import libtriton
        from triton.backends.amd import compiler  # noqa: F401

        if not hasattr(ctypes.CDLL(libtriton.__file__), "LLVMParseCommandLineOptions"):
            return "this build of Triton hides its LLVM"
    except Exception as error:
        return f"wavefit cannot load Triton's AMD backend ({describe(error)})"
    return None


def _put_in_front(hook: _Hook) -> None:
    global _current
    from triton import knobs

    hook.previous = knobs.runtime.add_stages_inspection_hook
    knobs.runtime.add_stages_inspection_hook = _current = hook


def _retire() -> None:
    global _current
    if _current is None:
        return
    from triton import knobs

    _current.retired = True
    if knobs.runtime.add_stages_inspection_hook is _current:
        knobs.runtime.add_stages_inspection_hook = _current.previous
    _current = None


def _watch_compiles() -> None:
    """Triton has room for one hook, so a program that sets its own later would switch wavefit off in silence.

    Each AMD compile parses its options before it asks for the hook, which is when we take our place again.
    """
    global _parse_options
    from triton import knobs
    from triton.backends.amd.compiler import HIPBackend

    if _parse_options is not None:
        return
    original = _parse_options = HIPBackend.parse_options

    def parse_options(*arguments: Any, **keywords: Any) -> Any:
        with _lock:
            if (hook := _current) is not None and knobs.runtime.add_stages_inspection_hook is not hook:
                _retire()
                _put_in_front(_Hook(hook.config, hook.host, hook.key))
        return original(*arguments, **keywords)

    HIPBackend.parse_options = parse_options
