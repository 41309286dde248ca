"""One module of a build, for the launcher and the Triton hook alike."""

import time
from dataclasses import replace
from math import inf

from wavefit.driver.cache import open_cache
from wavefit.driver.entry import BUG_WARNING_START, compiled
from wavefit.driver.request import Request
from wavefit.driver.result import BOUNDS_WARNING_START, TRUST_WARNING_START, Result
from wavefit.errors import AUDIT_WARNING_STARTS, LATE_WARNING_START, LDS_WARNING_START
from wavefit.integrations.ledger import compiled_rows, enter, this_run
from wavefit.integrations.log import log, log_summary
from wavefit.integrations.pick_run import current_run
from wavefit.toolchain.releases import UNTESTED_WARNING_START
from wavefit.tuning.saved import WARNING_START

# A build shows these, and only logs the others: its user believes that measured code is running, that we work, or
# that the spills cannot be helped.
_SHOWN = (
    WARNING_START,
    BUG_WARNING_START,
    *AUDIT_WARNING_STARTS,
    UNTESTED_WARNING_START,
    BOUNDS_WARNING_START,
    TRUST_WARNING_START,
    LATE_WARNING_START,
    LDS_WARNING_START,
    "the profile in ",
)


def built(request: Request, configuration: str = "", counts: bool = True) -> tuple[Result, list[str]]:
    """With the warnings that the user has to see. `configuration` tells an autotuner's namesakes apart."""
    start = time.monotonic()
    warnings: list[str] = []
    request = _within_the_runs_limit(request)
    run = None if request.llvm_only else current_run()
    result = (run and run.compile(request)) or compiled(request, open_cache(warnings.append))
    if result.cached:
        log(request.name, f"the result for {request.chip} comes from the cache")
    log_summary(request.name, result.summary)
    if run is None and counts:
        skips = enter(compiled_rows(request.name, result.summary, time.monotonic() - start, configuration))
        warnings += (each for each in skips if BUG_WARNING_START not in each)  # that one is shown as it is
    return result, [*warnings, *(each for each in result.summary["warnings"] if each.startswith(_SHOWN))]


def _within_the_runs_limit(request: Request) -> Request:
    if (limits := request.options.time_limits).run == inf:
        return request
    left = max(limits.run - sum(row["seconds"] for row in this_run()), 0)
    return replace(request, options=replace(request.options, time_limits=replace(limits, file=min(limits.file, left))))
