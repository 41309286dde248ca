"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from wavefit.files import program_path
from wavefit.options import Effort, Goal, OptIn

_LAUNCH = "Launch"
_SEARCH = "Search"
_LISTING = "List scheduler"
_HARDWARE = "Measuring on hardware"

CANDIDATES = 5
PICK_TIMEOUT = 3600

LlcFlags = Annotated[list[str] | None, typer.Argument(metavar="[-- LLC FLAGS]", help="Flags for llc.")]
ChipOption = Annotated[str | None, typer.Option("--mcpu", metavar="CHIP", help="The chip, unless the file names it.")]
Llc = Annotated[
    Path | None, typer.Option("--llc", metavar="PATH", parser=program_path, help="The llc to use; llc-22 by default.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor store a cached result.")]
SaveRepro = Annotated[Path | None, typer.Option(metavar="DIR", help="Save all that a bug report needs here.")]
KernelNames = Annotated[
    list[str] | None, typer.Option("--kernel", metavar="NAME", help="Only these kernels; * and ? match.")
]
DynamicLds = Annotated[
    int, typer.Option(metavar="BYTES", help="The LDS that the launch adds to each workgroup.", rich_help_panel=_LAUNCH)
]
GroupSize = Annotated[
    int, typer.Option(metavar="N", help="Work-items per workgroup; 0 means unknown.", rich_help_panel=_LAUNCH)
]
ConfigFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A wavefit.toml with each kernel's launch.", rich_help_panel=_LAUNCH)
]
ProfileFolder = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The output of `rocprofv3 --att` for this code.", rich_help_panel=_HARDWARE),
]
EffortOption = Annotated[Effort, typer.Option(help="How long to search.", rich_help_panel=_SEARCH)]
GoalOption = Annotated[
    Goal, typer.Option(help="The least modelled time, or the most resident waves.", rich_help_panel=_SEARCH)
]
Waves = Annotated[
    int | None, typer.Option(metavar="N", help="Demand N waves per SIMD, or exit 1.", rich_help_panel=_SEARCH)
]
MaxSpills = Annotated[
    int,
    typer.Option(metavar="N", help="Allow N more spilled registers where that buys a wave.", rich_help_panel=_SEARCH),
]
OptIns = Annotated[
    list[OptIn] | None,
    typer.Option("--opt-in", help="Allow a change to more than the order of the code.", rich_help_panel=_SEARCH),
]
TimeLimit = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="Then take the best result so far, for each file.", rich_help_panel=_SEARCH),
]
Clusters = Annotated[
    bool,
    typer.Option("--clusters/--no-clusters", help="Keep LLVM's clusters of loads together.", rich_help_panel=_SEARCH),
]
StrategyName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Run one alone: max-occupancy, max-ilp, min-registers, memory-clause, ml, or your own as FILE.py:CLASS.",
        rich_help_panel=_LISTING,
    ),
]
TraceOption = Annotated[
    bool, typer.Option("--trace", help="Explain each pick on standard error.", rich_help_panel=_LISTING)
]
ErrorMargin = Annotated[
    int, typer.Option(metavar="N", help="Registers to leave free below each limit.", rich_help_panel=_LISTING)
]
SgprBias = Annotated[
    int, typer.Option(metavar="N", help="Further SGPRs to leave free under high pressure.", rich_help_panel=_LISTING)
]
VgprBias = Annotated[
    int, typer.Option(metavar="N", help="Further VGPRs to leave free under high pressure.", rich_help_panel=_LISTING)
]
Keep = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Save the best candidates as code objects.", rich_help_panel=_HARDWARE),
]
PickBy = Annotated[
    str | None,
    typer.Option(
        metavar="'COMMAND {}'",
        help="Run this on each candidate, and save the one for which it prints the least number as the choice.",
        rich_help_panel=_HARDWARE,
    ),
]
Choices = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Apply saved choices; --pick-by saves to it.", rich_help_panel=_HARDWARE),
]
Candidates = Annotated[
    int, typer.Option(metavar="N", min=2, help="How many to offer, with LLVM's own.", rich_help_panel=_HARDWARE)
]
PickTimeout = Annotated[
    int, typer.Option(metavar="SECONDS", min=1, help="How long one benchmark may run.", rich_help_panel=_HARDWARE)
]
