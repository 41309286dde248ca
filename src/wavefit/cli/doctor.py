"""`wavefit doctor`."""

import json
from typing import Annotated

import typer

from wavefit.cli import common
from wavefit.printing import printable

SCHEMA_VERSION = 1
CANNOT_COMPILE = 1


def doctor(
    llc: common.Llc = None, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False
) -> None:
    """Show what is installed, what is missing and how to get it. It exits 1 if `compile` cannot work."""
    from wavefit.integrations.doctor import findings

    found = list(findings(llc))
    ready = all(each.ok for each in found if each.required)
    if as_json:
        checks = [
            {
                "name": each.name,
                "ok": each.ok,
                "detail": each.detail,
                "needed_for": each.needed_for,
                "required": each.required,
            }
            for each in found
        ]
        print(json.dumps({"schema_version": SCHEMA_VERSION, "ready": ready, "checks": checks}, indent=2))
    else:
        width = max(len(each.name) for each in found)
        for each in found:
            state = "ok" if each.ok else "MISSING" if each.required else "optional"
            purpose = "" if each.ok else f"\n{'':{width + 12}}Needed for {each.needed_for}."
            print(f"{state:10}{each.name:{width}}  {printable(each.detail)}{purpose}")
        print("\nwavefit can compile." if ready else "\nwavefit cannot compile until what is MISSING is installed.")
    raise typer.Exit(0 if ready else CANNOT_COMPILE)
