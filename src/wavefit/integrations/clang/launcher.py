"""`wavefit cc`: the user's compile as it is, and then, if it went well, better device code in its output.

The first run alone decides the diagnostics, the dependency files and the exit code.
"""

import contextlib
import os
import shlex
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from wavefit.driver.config import Config, config_path, load_config
from wavefit.driver.isolation import Interpreter, run_isolated
from wavefit.errors import UnsupportedError, WavefitError, describe
from wavefit.integrations.clang.jobs import Command, final_outputs, logging_environment, read_commands
from wavefit.integrations.log import log, warn_once
from wavefit.toolchain.children import child, scratch_folder


def launch(command: Sequence[str], config: Path | None = None) -> int:
    """The compiler's exit code, which is negative if a signal ended it."""
    with contextlib.ExitStack() as stack:
        try:
            _refuse_own_logging(command)
            scratch = stack.enter_context(scratch_folder())
        except (UnsupportedError, OSError) as error:
            log(shlex.join(command), f"passed through: {error}")
            return _run(command, {})
        status = _run(command, logging_environment(scratch / "commands"))
        if status == 0:
            _improve(shlex.join(command), config, scratch)
        return status


def _run(command: Sequence[str], variables: dict[str, str]) -> int:
    try:
        # Make's job server and shell redirections reach the compiler through open files.
        if "-" in command and os.isatty(0):  # only our own process group may read the terminal
            return subprocess.run(command, env=os.environ | variables, close_fds=False).returncode
        with child(command, env=os.environ | variables, close_fds=False) as process:
            return process.wait()
    except OSError as error:
        raise WavefitError(f"cannot run '{command[0]}': {error.strerror}") from error


def _refuse_own_logging(command: Sequence[str]) -> None:
    if {"-v", "--verbose", "-###"} & set(command) or "CC_PRINT_OPTIONS" in os.environ:
        raise UnsupportedError("clang is asked to print its commands, which it can do in one place only")


def _improve(subject: str, named_config: Path | None, scratch: Path) -> None:
    try:
        record = scratch / "commands"
        commands = read_commands(os.fsdecode(record.read_bytes())) if record.exists() else []
        _refuse_what_cannot_be_replayed(commands)
        source = next(command.words[-1] for command in commands if command.makes_gpu_code)
        config = load_config(config_path(named_config, Path(source).parent, Path.cwd()))
        _ = config.saved_choices  # a bad file gets a warning, as a bad wavefit.toml does
        for warning in run_isolated(partial(_replay, commands, config, scratch), Interpreter()):
            warn_once(warning)
    except UnsupportedError as error:
        log(subject, f"passed through: {error}")
    except Exception as error:
        log(subject, f"passed through: {describe(error)}")
        warn_once(f"the normal compile is used: {describe(error)}")


def _refuse_what_cannot_be_replayed(commands: Sequence[Command]) -> None:
    for_gpu = [command for command in commands if command.is_for_gpu]
    if not for_gpu:
        raise UnsupportedError("clang compiled nothing for an AMD GPU")
    if not all(command.makes_gpu_code for command in for_gpu):
        raise UnsupportedError(
            "clang did not compile straight to device code, as with -fgpu-rdc, --offload-new-driver, -save-temps, "
            "-S or -E"
        )
    for command in for_gpu:
        if not command.optimization_level:
            raise UnsupportedError("the compile does not optimize")
        if "-split-dwarf-file" in command.words:
            raise UnsupportedError("with -gsplit-dwarf, the debug files would describe other code")
    sources = [command.words[-1] for command in for_gpu]
    for path in (*sources, *final_outputs(commands)):
        if path == "-" or path.startswith(("/dev/std", "/dev/fd/")) or not Path(path).is_file():
            raise UnsupportedError(f"'{path}' is not a regular file")


def _replay(commands: Sequence[Command], config: Config, scratch: Path) -> list[str]:
    """Runs in the worker, which alone loads the scheduler. It gives back the warnings for the user."""
    from wavefit.integrations.clang.replay import replay

    warnings: list[str] = []
    replay(commands, config, scratch, warnings.append)
    return warnings
