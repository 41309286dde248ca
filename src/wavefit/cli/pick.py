"""`wavefit pick`."""

from pathlib import Path
from typing import Annotated

import typer

from wavefit.cli import common
from wavefit.options import Effort

_DEFAULT_FILE = "wavefit.choices.json"


def pick(
    command: Annotated[
        list[str],
        typer.Argument(metavar="-- COMMAND...", help="Compiles the kernels, runs them, and prints one time."),
    ],
    choices: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help=f"Where to save; by default as wavefit.toml says, or {_DEFAULT_FILE}."),
    ] = None,
    kernel: Annotated[
        list[str] | None, typer.Option(metavar="SYMBOL", help="Measure only these kernels; * and ? match.")
    ] = None,
    effort: Annotated[Effort | None, typer.Option(help="How long to search.")] = None,
    candidates: common.Candidates = common.CANDIDATES,
    pick_timeout: common.PickTimeout = common.PICK_TIMEOUT,
) -> None:
    """Run a Triton program or a HIP build once for each candidate, and save the fastest as a choice."""
    from wavefit.cli.console import warn
    from wavefit.driver.config import config_path, load_config
    from wavefit.integrations.program_picking import ProgramPicking
    from wavefit.printing import printable

    found = config_path(None, Path.cwd())
    path = choices or load_config(found).choices or Path(_DEFAULT_FILE)
    picking = ProgramPicking(command, tuple(kernel or "*"), effort, candidates, pick_timeout, warn)
    for line in picking.run(path, found):
        print(printable(line), flush=True)
