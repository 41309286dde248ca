"""The `wavefit` command. Each subcommand imports what it needs when it runs, so that the quick ones start quickly."""

from typing import Annotated

import typer

from wavefit.cli import cc
from wavefit.cli.batch import batch
from wavefit.cli.cache import cache_commands
from wavefit.cli.check import check
from wavefit.cli.compile import compile_kernel, schedule_mir
from wavefit.cli.diff import diff
from wavefit.cli.doctor import doctor
from wavefit.cli.explain import explain
from wavefit.cli.occupancy import occupancy
from wavefit.cli.pick import pick
from wavefit.cli.report import report
from wavefit.cli.run import COMMAND_FOLLOWS, run
from wavefit.cli.time import time
from wavefit.cli.verify import verify
from wavefit.version import VERSION

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
app.command("compile")(compile_kernel)
app.command("schedule")(schedule_mir)
app.command()(batch)
app.command()(explain)
app.command()(occupancy)
app.command()(verify)
app.command()(check)
app.command()(diff)
app.command()(time)
app.command(context_settings=COMMAND_FOLLOWS)(run)
app.command(context_settings=COMMAND_FOLLOWS)(pick)
app.command(help=cc.SUMMARY, context_settings=COMMAND_FOLLOWS | {"allow_extra_args": True})(cc.cc)
app.command()(report)
app.command()(doctor)
app.add_typer(cache_commands, name="cache")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"wavefit {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """An instruction scheduler for AMD GPUs. Waves, registers and spills are llc's; time is modelled."""
