"""`wavefit compile` and `wavefit schedule`."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from wavefit.cli import common, sources
from wavefit.options import Effort, Goal, Listing, Options
from wavefit.printing import printable


def _command(summary: str, input_argument: Any, output_option: Any, *, for_mir: bool) -> Callable[..., None]:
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
        strategy: common.StrategyName = None,
        trace: common.TraceOption = False,
        error_margin: common.ErrorMargin = Listing.error_margin,
        sgpr_bias: common.SgprBias = Listing.sgpr_bias,
        vgpr_bias: common.VgprBias = Listing.vgpr_bias,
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

        listing = Listing(strategy, error_margin, sgpr_bias, vgpr_bias, _print_trace if trace else None)
        options = Options(dynamic_lds, group_size, effort, goal, waves, max_spills, clusters, listing=listing)
        picking = None
        if keep or choices or pick_by is not None:
            from wavefit.driver.picking import Picking, with_hardware_flags

            asked = Picking(keep, pick_by, choices, candidates, pick_timeout)
            options, picking = with_hardware_flags(options, asked, for_mir=for_mir)
        for_clang = sources.clang_flags(includes, defines, clang_flags)
        status = run_compile(
            path,
            output,
            options,
            for_mir=for_mir,
            chips=mcpu or (),
            clang_flags=for_clang,
            llc=llc,
            flags=flags or (),
            config=config,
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
    for_mir=False,
)
schedule_mir = _command(
    "Schedule MIR. Resume it with llc -start-before=machine-scheduler -enable-misched=false.",
    typer.Argument(metavar="IN.mir", help="From llc -stop-before=machine-scheduler."),
    typer.Option("--output", "-o", metavar="OUT.mir", help="The scheduled MIR."),
    for_mir=True,
)


def _print_trace(line: str) -> None:
    print(printable(line), file=sys.stderr)
