"""How `wavefit run` hands its settings to every Python process of a program."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wavefit.driver.config import load_config
from wavefit.driver.isolation import Interpreter
from wavefit.integrations.log import LOG_VARIABLE, log_path
from wavefit.integrations.triton import hook

_SETTINGS_VARIABLE = "_WAVEFIT_RUN"


def program_environment(config: Path | None, overrides: dict[str, Any]) -> dict[str, str]:
    """`overrides` are for `Config.overridden`. Bad settings are refused here, before the program starts."""
    hook.cache_key(load_config(config).overridden(**overrides))
    settings = {"config": config and str(config), "overrides": overrides, "host": asdict(Interpreter())}
    folders = [str(Path(__file__).with_name("startup")), *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {
        _SETTINGS_VARIABLE: json.dumps(settings),
        LOG_VARIABLE: str(log_path()),
        "PYTHONPATH": os.pathsep.join(folders),
    }


def enable_as_told() -> None:
    if _SETTINGS_VARIABLE in os.environ and not hook.switched_off:
        settings = json.loads(os.environ[_SETTINGS_VARIABLE])
        config = load_config(settings["config"] and Path(settings["config"]))
        hook.install(config.overridden(**settings["overrides"]), Interpreter(**settings["host"]))
