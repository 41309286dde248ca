"""Running a finished compile again, with scheduled device code, and putting the result in its place."""

from collections.abc import Callable, Sequence
from pathlib import Path

from wavefit.driver.cache import open_cache
from wavefit.driver.config import Config
from wavefit.errors import WavefitError
from wavefit.files import write_atomically
from wavefit.integrations.clang.device import run_again, scheduled_object
from wavefit.integrations.clang.jobs import Command, final_outputs
from wavefit.integrations.log import choice_warnings, log, log_summary


def replay(commands: Sequence[Command], config: Config, scratch: Path, warn: Callable[[str], None]) -> None:
    """Until the very end it writes only to `scratch`, so any failure leaves the normal output."""
    better = {
        command: code
        for command in commands
        if command.makes_gpu_code and (code := _better_object(command, config, warn))
    }
    if not better:
        return
    paths = {}
    for number, command in enumerate(commands):
        # A tool may record the name of its output, or go by its suffix.
        path = scratch / str(number) / Path(command.output).name
        path.parent.mkdir()
        paths[command.output] = str(path)
        if command in better:
            path.write_bytes(better[command])
        else:
            run_again(command.redirected(paths).words)
    for output in final_outputs(commands):
        write_atomically(output, Path(paths[output]).read_bytes())


def _better_object(command: Command, config: Config, warn: Callable[[str], None]) -> bytes | None:
    source, cache = command.words[-1], open_cache(warn)
    try:
        code, summary = scheduled_object(command, config, cache)
    except WavefitError as error:
        log(source, f"{command.value('-target-cpu')} is left to clang: {error}")
        return None
    log_summary(source, summary)
    for warning in choice_warnings(summary):
        warn(warning)
    return code
