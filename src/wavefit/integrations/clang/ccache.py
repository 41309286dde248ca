"""ccache behind the launcher. A hit runs no compiler, so there would be nothing to schedule."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from wavefit.driver.config import CONFIG_VARIABLE, config_path, load_config
from wavefit.driver.identity import key_of
from wavefit.driver.inputs import SOURCE_SUFFIXES
from wavefit.errors import WavefitError
from wavefit.integrations.clang.scripts import python_command, write_script


def is_ccache(command: Sequence[str]) -> bool:
    """Also under a compiler's name. ccache switches itself off for what it runs."""
    found = shutil.which(command[0])
    return found is not None and Path(found).resolve().name == "ccache" and not runs_under_ccache()


def runs_under_ccache() -> bool:
    return "CCACHE_DISABLE" in os.environ


def swapped_order(command: Sequence[str], config: Path | None, scratch: Path) -> dict[str, str]:
    """Variables with which ccache runs us around the compiler, and keeps our results apart from plain ones."""
    launcher = scratch / "wavefit-cc"
    write_script(launcher, f'exec {python_command("wavefit.cli.start")} cc "$@"')
    folders = [Path(word).parent for word in command if Path(word).suffix.lower() in SOURCE_SUFFIXES]
    try:
        settings = load_config(config_path(config, *folders[:1], Path.cwd()))
        key = key_of(settings, settings.saved_choices)
    except WavefitError as error:  # the launcher inside warns of it
        key = key_of(str(error))
    variables = {
        "CCACHE_PREFIX": f"{launcher} {os.environ.get('CCACHE_PREFIX', '')}".strip(),
        "CCACHE_NAMESPACE": f"{os.environ.get('CCACHE_NAMESPACE', '')}wavefit-{key[:16]}",
    }
    return variables | ({CONFIG_VARIABLE: str(config.absolute())} if config else {})
