"""Compiling on this machine. Each kernel gets a process, so that a crash or a lack of memory costs only that one."""

from functools import partial

from wavefit.driver.entry import run_here
from wavefit.driver.isolation import Interpreter, run_isolated
from wavefit.driver.request import Request
from wavefit.driver.result import Result
from wavefit.toolchain.workers import core_count, limit_threads

_LEAST_THREADS = 2  # one runs llc while Python works


class LocalCores:
    def __init__(self, slots: int) -> None:
        self.slots = slots

    def compile(self, request: Request) -> Result:
        threads = max(_LEAST_THREADS, core_count() // self.slots)
        return run_isolated(partial(_result, request, threads), Interpreter())

    def close(self) -> None:
        """No process outlives its `compile`."""


def _result(request: Request, threads: int) -> Result:
    limit_threads(threads)
    return run_here(request)
