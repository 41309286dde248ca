"""`wavefit compile` and `wavefit schedule`."""

import logging
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wavefit.cli import common, sources
from wavefit.driver.request import MIR_SUFFIX
from wavefit.errors import WavefitError
from wavefit.files import protect_inputs
from wavefit.options import TRACE_LOG, Effort, Goal, Listing, Options, TimeLimits
from wavefit.printing import printable
from wavefit.tuning.saved import SavedChoice, read_choices

if TYPE_CHECKING:
    from wavefit.driver.picking import Picking


def _command(summary: str, input_argument: Any, output_option: Any, suffix: str | None = None) -> Callable[..., None]:
    """Both commands take the same options."""

    def command(
        path: Annotated[str, input_argument],
        output: Annotated[str, output_option],
        flags: common.LlcFlags = None,
        mcpu: sources.Chips = None,
        llc: common.Llc = None,
        as_json: common.AsJson = False,
        no_cache: common.NoCache = False,
        save_repro: common.SaveRepro = None,
        dynamic_lds: common.DynamicLds = 0,
        group_size: common.GroupSize = 0,
        config: common.ConfigFile = None,
        effort: common.EffortOption = Effort.DEFAULT,
        goal: common.GoalOption = Goal.SPEED,
        waves: common.Waves = None,
        max_spills: common.MaxSpills = 0,
        clusters: common.Clusters = True,
        opt_ins: common.OptIns = None,
        time_limit: common.TimeLimit = None,
        strategy: common.StrategyName = None,
        trace: common.TraceOption = False,
        error_margin: common.ErrorMargin = Listing.error_margin,
        sgpr_bias: common.SgprBias = Listing.sgpr_bias,
        vgpr_bias: common.VgprBias = Listing.vgpr_bias,
        profile: common.ProfileFolder = None,
        keep: common.Keep = None,
        pick_by: common.PickBy = None,
        choices: common.Choices = None,
        candidates: common.Candidates = common.CANDIDATES,
        pick_timeout: common.PickTimeout = common.PICK_TIMEOUT,
        includes: sources.Includes = None,
        defines: sources.Defines = None,
        clang_flags: sources.ClangFlags = None,
    ) -> None:
        from wavefit.cli.compiling import run_compile

        listing = Listing(strategy, error_margin, sgpr_bias, vgpr_bias, trace)
        options = Options(dynamic_lds, group_size, effort, goal, waves, max_spills, clusters, listing=listing)
        options = replace(options, opt_ins=tuple(opt_ins or ()), time_limits=TimeLimits.for_a_file(time_limit))
        if trace:
            _show_trace()
        protect_inputs([choices], [output])
        saved, picking = None, None
        if keep or choices or pick_by is not None:
            from wavefit.driver.picking import Picking

            saved, picking = _hardware_flags(Picking(keep, pick_by, choices, candidates, pick_timeout), options, suffix)
        for_clang = sources.clang_flags(includes, defines, clang_flags)
        status = run_compile(
            path,
            output,
            options,
            suffix=suffix,
            chips=mcpu or (),
            clang_flags=for_clang,
            llc=llc,
            flags=flags or (),
            config=config,
            choices=saved,
            profile=profile,
            as_json=as_json,
            use_cache=not no_cache,
            repro=save_repro,
            picking=picking,
        )
        raise typer.Exit(status)

    command.__doc__ = summary
    return command


compile_kernel = _command(
    "Compile a kernel, and keep the best of wavefit's schedules and LLVM's.",
    typer.Argument(metavar="KERNEL", help="LLVM IR as text or bitcode, or a .cl or .hip source; - is standard input."),
    typer.Option("--output", "-o", metavar="OUT", help="A .s, .o or .hsaco file."),
)
schedule_mir = _command(
    "Schedule MIR. Resume it with llc -start-before=machine-scheduler -enable-misched=false.",
    typer.Argument(metavar="IN.mir", help="From llc -stop-before=machine-scheduler."),
    typer.Option("--output", "-o", metavar="OUT.mir", help="The scheduled MIR."),
    MIR_SUFFIX,
)


def _hardware_flags(
    asked: "Picking", options: Options, suffix: str | None
) -> "tuple[tuple[SavedChoice, ...], Picking | None]":
    """`--choices` alone is an input. With the others the search starts afresh, whatever wavefit.toml names."""
    if suffix == MIR_SUFFIX:
        raise WavefitError("--keep, --pick-by and --choices are for `wavefit compile`, since MIR cannot be run")
    if options.listing.strategy is not None:
        raise WavefitError("--strategy runs one strategy alone, which leaves --keep, --pick-by and --choices no choice")
    if asked.choices is None or asked.command is not None:
        return (), asked
    if asked.keep is not None:
        raise WavefitError("--keep offers new candidates, and --choices applies an old one: give one of them")
    return read_choices(asked.choices), None


class _TraceLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage()), file=sys.stderr)


def _show_trace() -> None:
    log = logging.getLogger(TRACE_LOG)
    log.handlers, log.propagate = [_TraceLines()], False
    log.setLevel(logging.INFO)
