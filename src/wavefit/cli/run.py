"""`wavefit run`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from wavefit.cli.become import become, become_without_wavefit
from wavefit.errors import WavefitError
from wavefit.options import Effort

_Names = list[str] | None

COMMAND_FOLLOWS = {"allow_interspersed_args": False}


def run(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="Such as: python train.py")],
    effort: Annotated[Effort | None, typer.Option(help="How long to search.")] = None,
    include: Annotated[_Names, typer.Option(metavar="NAME", help="Schedule only these kernels; * and ? match.")] = None,
    exclude: Annotated[_Names, typer.Option(metavar="NAME", help="Leave these kernels to Triton.")] = None,
    choices: Annotated[Path | None, typer.Option(metavar="FILE", help="Apply saved hardware choices.")] = None,
    profile: Annotated[Path | None, typer.Option(metavar="DIR", help="The output of `rocprofv3 --att`.")] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="By default the nearest wavefit.toml.")] = None,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Search no more once the run has spent this on it.")
    ] = None,
    explain: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Afterwards, write the page of `explain` for each kernel here.")
    ] = None,
) -> None:
    """Run a program, and schedule every AMD kernel that Triton compiles in it or in its child processes."""
    overrides: dict[str, Any] = {
        "effort": effort,
        "include": include or None,
        "exclude": exclude or None,
        "choices": choices and str(choices.absolute()),
        "profile": profile and str(profile.absolute()),
        "time_limit": time_limit,
    }
    try:
        from wavefit.driver.config import load_config
        from wavefit.integrations.triton.environment import nearest_config, program_environment

        environment = program_environment(config := nearest_config(config), overrides)
    except WavefitError:
        raise
    except Exception as error:
        become_without_wavefit(command, error)
    if explain is not None:
        from wavefit.cli.run_explain import run_and_explain

        settings = load_config(config).overridden(**overrides)
        raise typer.Exit(run_and_explain(command, environment, explain, settings))
    become(command, environment)
