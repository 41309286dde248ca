"""Switches wavefit on for every AMD kernel that Triton compiles in this process."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from wavefit.driver import config as _config
from wavefit.driver import isolation as _isolation
from wavefit.integrations.triton import hook as _hook

__all__ = ["disable", "enable"]


def enable(
    *,
    effort: str | Mapping[str, str] | None = None,
    include: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    choices: str | os.PathLike[str] | None = None,
    config: str | os.PathLike[str] | None = None,
    profile: str | os.PathLike[str] | None = None,
) -> None:
    """Schedule the kernels that Triton compiles from now on. A later call replaces the settings.

    `effort` is "fast", "default" or "max", or maps kernel names to one of these. `include` and `exclude` name kernels.
    Names may hold `*` and `?`. `choices` is a file of saved hardware choices, and `profile` the output folder of
    `rocprofv3 --att`. All of them override `config`, which is the nearest wavefit.toml unless given. A bad setting
    raises WavefitError; an unsupported Triton gets a warning.
    """
    stored = _config.load_config(_config.config_path(config, Path.cwd()))
    _hook.install(stored.overridden(effort, include, exclude, choices, profile), _isolation.Interpreter())


def disable() -> None:
    """Leave Triton as it was before `enable`."""
    _hook.uninstall()
