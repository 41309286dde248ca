"""From a request to its outcome and its output. Faults pass through: `entry.py` decides what becomes of them."""

from dataclasses import replace

from wavefit.driver.request import MIR_SUFFIX, Request
from wavefit.driver.result import Result
from wavefit.driver.set_aside import with_kernels_set_aside
from wavefit.driver.summary import summary_json
from wavefit.driver.vetting import distrust, newness_warning, remembered_traps
from wavefit.mir.parser import parse_module
from wavefit.optimize.outcome import Outcome
from wavefit.optimize.pipeline import CompileJob, left_to_llvm, optimize
from wavefit.options import Options
from wavefit.toolchain.backend import Backend
from wavefit.toolchain.clang_backend import ClangBackend
from wavefit.toolchain.emit import emit
from wavefit.toolchain.encodings import Printings
from wavefit.toolchain.llc_backend import LlcBackend
from wavefit.toolchain.process import decode, encode
from wavefit.toolchain.source import load_ir, load_mir
from wavefit.toolchain.triton_backend import TritonBackend
from wavefit.toolchain.triton_llvm import TritonLlvm
from wavefit.toolchain.workers import Progress
from wavefit.tuning.recall import recalled


def open_job(request: Request) -> CompileJob:
    toolchain, flags, normal = request.toolchain, request.flags, request.normal
    if isinstance(toolchain, TritonLlvm):
        assert normal is not None
        ir = decode(request.data)
        return CompileJob(TritonBackend(toolchain, ir, normal), ir, profile=request.profile)
    is_mir = request.suffix == MIR_SUFFIX
    source = (load_mir if is_mir else load_ir)(request.data, request.name, toolchain, request.chip)
    backend = LlcBackend(toolchain, source, flags) if normal is None else ClangBackend(toolchain, source, flags, normal)
    return CompileJob(backend, parse_module(source.text).ir if is_mir else source.text, flags, is_mir, request.profile)


def build(request: Request, progress: Progress | None = None) -> Outcome:
    job, toolchain = open_job(request), request.toolchain
    if request.llvm_only:
        return _unscheduled(job, request)
    if isinstance(toolchain, TritonLlvm) or toolchain.is_tested:
        return _scheduled(job, request, progress)
    if reason := distrust(toolchain, remembered_traps(toolchain)):
        return _unscheduled(job, request, f"{reason}: this is LLVM's own result")
    outcome, warning = _scheduled(job, request, progress), newness_warning(toolchain)
    return replace(outcome, warnings=[*outcome.warnings, warning]) if warning else outcome


def _unscheduled(job: CompileJob, request: Request, *warnings: str) -> Outcome:
    waves = request.options.waves
    return replace(left_to_llvm(job, *warnings), unmet=[f"{waves} waves were not sought"] if waves else [])


def _scheduled(job: CompileJob, request: Request, progress: Progress | None) -> Outcome:
    def schedule(job: CompileJob, options: Options) -> Outcome:
        if request.choices and options.listing.strategy is None and not job.is_mir:
            return recalled(job, options, request.choices, progress)
        return optimize(job, options, progress)

    def open_backend(ir: str) -> Backend:
        return open_job(replace(request, data=encode(ir), normal=None)).backend

    return with_kernels_set_aside(job, request.options, schedule, open_backend)


def result_of(request: Request, outcome: Outcome) -> Result:
    text = outcome.mir if request.suffix == MIR_SUFFIX else outcome.assembly
    assert text is not None
    return Result(
        output_of(request, text, outcome.chip, outcome.printings), summary_json(outcome), tuple(outcome.unmet)
    )


def output_of(request: Request, text: str, chip: str, printings: Printings | None) -> bytes:
    """Empty where the output of the user's own compiler stands."""
    if text == request.normal:
        return b""
    if request.suffix == MIR_SUFFIX or isinstance(request.toolchain, TritonLlvm):
        return encode(text)
    return emit(request.toolchain, text, chip, request.suffix, printings)
