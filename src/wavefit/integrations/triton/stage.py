"""Our part of Triton's `amdgcn` stage: from Triton's normal assembly to the best one."""

import os
import sys
from dataclasses import replace
from functools import partial
from typing import Any

from wavefit.driver.config import Config
from wavefit.driver.isolation import Interpreter, describe, run_isolated
from wavefit.errors import UnsupportedError, WavefitError
from wavefit.integrations.log import choice_warnings, log, log_summary, warn_once
from wavefit.integrations.trial import compiled_in_trial
from wavefit.options import Options
from wavefit.toolchain.limits import check_size


def scheduled(ir: str, normal: str, metadata: dict[str, Any], options: Any, config: Config, host: Interpreter) -> str:
    """Never raises: at worst the result is `normal`. `options` are Triton's."""
    subject = f"Triton kernel {metadata.get('name')}"
    try:
        assembly, summary = _schedule(ir, normal, metadata, options, config, host)
        log_summary(subject, summary)
        for warning in choice_warnings(summary):
            warn_once(warning)
        metadata["wavefit"] = summary
        return assembly
    except WavefitError as error:
        log(subject, f"left to Triton: {error}")
    except Exception as error:
        log(subject, f"left to Triton: {describe(error)}")
        warn_once(f"wavefit failed, so Triton's normal result is used: {describe(error)}")
    return normal


def _schedule(
    ir: str, normal: str, metadata: dict[str, Any], options: Any, config: Config, host: Interpreter
) -> tuple[str, dict[str, Any]]:
    from triton.backends.amd import compiler

    if (ours := config.options_for(metadata["name"])) is None:
        raise UnsupportedError("it is excluded")
    _refuse_debugging_modes()
    check_size(ir, "it")
    ours = Options(metadata.get("shared") or 0, metadata["num_warps"] * options.warp_size, ours.effort)
    ours = replace(ours, choices=config.saved_choices)
    task = partial(_optimize, _llvm_fields(options), ir, normal, ours, config)
    assembly, summary = run_isolated(task, host)
    if assembly != normal:
        compiler.assemble_amdgcn(assembly, options.arch, "")  # the other build of LLVM assembles it, and must agree
    return assembly, summary


def _refuse_debugging_modes() -> None:
    from triton import knobs

    modes = {
        "DISABLE_LLVM_OPT": os.environ.get("DISABLE_LLVM_OPT", "").lower() not in ("", "0", "false", "off"),
        "TRITON_SWAP_MIR": knobs.amd.swap_mir,
        "TRITON_ENABLE_ASAN": knobs.compilation.enable_asan,
        "a code generator of the user's own": knobs.amd.codegen_path,
    }
    for mode, is_set in modes.items():
        if is_set:
            raise UnsupportedError(f"{mode} is set")


def _llvm_fields(options: Any) -> dict[str, Any]:
    import triton
    from triton._C import libtriton
    from triton.backends.amd import compiler

    library = os.stat(libtriton.__file__)  # noqa: PTH116
    return {
        "python": sys.executable,
        "library": libtriton.__file__,
        "version": f"Triton {triton.__version__} {compiler.get_amd_codegen_revision()} {library.st_size}",
        "triple": compiler.get_amd_codegen_target_triple(options.arch),
        "chip": options.arch,
        "fp_fusion": bool(options.enable_fp_fusion),
        "flags": tuple(f"-{flag}" for flag in compiler.get_llvm_flags(options.arch)),
    }


def _optimize(
    llvm: dict[str, Any], ir: str, normal: str, options: Options, config: Config
) -> tuple[str, dict[str, Any]]:
    """Runs in the worker, which alone loads the scheduler."""
    from wavefit.driver.summary import summary_json
    from wavefit.optimize.pipeline import Job, optimize
    from wavefit.toolchain.triton_backend import TritonBackend, TritonLlvm

    job = Job(TritonBackend(TritonLlvm(**llvm), ir, normal), ir)
    if on_trial := compiled_in_trial(job, options):
        return on_trial
    outcome = optimize(job, options)
    return outcome.assembly, summary_json(outcome)
