"""`wavefit report`."""

import json
from typing import Annotated

import typer

from wavefit.errors import WavefitError
from wavefit.files import STANDARD_STREAM, write_atomically


def report(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    html: Annotated[str | None, typer.Option(metavar="FILE", help="Also write a page.")] = None,
) -> None:
    """Show what became of each kernel in the last run of Triton, or the last build with `wavefit cc`."""
    from wavefit.integrations.ledger import last_run
    from wavefit.report.run import run_json, run_page, run_table

    if not (rows := last_run()):
        raise WavefitError("there is no run to report: none has compiled an AMD kernel with Triton or `wavefit cc`")
    found = run_json(rows)
    if html is not None:
        write_atomically(html, run_page(found).encode(errors="backslashreplace"))
    if html != STANDARD_STREAM:
        print(json.dumps(found, indent=2) if as_json else "\n".join(run_table(found)))
