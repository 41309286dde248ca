"""Reading the usual `compile` and `schedule` without Typer, which takes longer to start than a cache hit may."""

import re
from collections.abc import Sequence
from typing import Any

from wavefit.files import program_path
from wavefit.options import Effort, Goal, Options

_WELL_FORMED = re.compile(
    r"--(dynamic-lds|group-size|waves|max-spills)[=\0]([0-9]{1,9})\0"
    rf"|--(effort)[=\0]({'|'.join(Effort)})\0"
    rf"|--(goal)[=\0]({'|'.join(Goal)})\0"
    r"|(?:--(mcpu|llc|output)[=\0]|-(o)\0)([^\0]+)\0"
    r"|--(json|no-cache)()\0"
    r"|()(-|[^-\0][^\0]*)\0"
)


def plain_arguments(words: Sequence[str]) -> dict[str, Any] | None:
    """For `run_compile`. Help, rarer options and every mistake are left to the full command."""
    own, flags = (words[: words.index("--")], words[words.index("--") + 1 :]) if "--" in words else (words, [])
    line, position = "".join(f"{word}\0" for word in own), 0
    given: dict[str, str] = {}
    while position < len(line):
        if not (found := _WELL_FORMED.match(line, position)):
            return None
        name, value = (group for group in found.groups() if group is not None)
        if (name := {"": "path", "o": "output"}.get(name, name)) in given:
            return None
        given[name], position = value, found.end()
    if not {"path", "output"} <= given.keys():
        return None
    numbers: dict[str, Any] = {
        name.replace("-", "_"): int(given[name])
        for name in ("dynamic-lds", "group-size", "waves", "max-spills")
        if name in given
    }
    effort, goal = Effort(given.get("effort", Options.effort)), Goal(given.get("goal", Options.goal))
    return {
        "path": given["path"],
        "output": given["output"],
        "options": Options(effort=effort, goal=goal, **numbers),
        "chips": [given["mcpu"]] if "mcpu" in given else (),
        "llc": program_path(given["llc"]) if "llc" in given else None,
        "flags": list(flags) or (),
        "as_json": "json" in given,
        "use_cache": "no-cache" not in given,
    }
