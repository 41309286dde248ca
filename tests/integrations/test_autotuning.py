"""Triton's real autotuner, with a stand-in for the GPU and its timer."""

import pytest
import triton
from stand_in_gpu import Tensor, stand_in_gpu
from triton.runtime.autotuner import Autotuner
from triton_kernels import gemm

import wavefit.triton
from wavefit.driver.result import Result
from wavefit.integrations.triton import stage
from wavefit.integrations.triton.autotuning import finalists

TIMES = {16: 3.0, 32: 1.0, 64: 1.05}  # by the number of rows


@pytest.fixture
def asked(monkeypatch):
    """The requests that reach the worker. It only adds a comment, which is enough to be timed."""
    requests = []

    def answer(task, _):
        requests.append(request := task.args[0])
        return Result(b"" if request.llvm_only else f"{request.normal}; ours\n".encode(), {}), []

    monkeypatch.setattr(stage, "run_isolated", answer)
    wavefit.triton.enable()
    yield requests
    wavefit.triton.disable()


def last_launches(ours, calls=2):
    """Of a new autotuner: the rows of the kernel that each call ends with, and whether wavefit scheduled it."""

    def last():
        constants, metadata, _ = launches[-1]
        return constants["ROWS"], hasattr(metadata, "wavefit")

    def timer(launch, quantiles):
        launch()
        rows, is_scheduled = last()
        return [ours[rows] if is_scheduled else TIMES[rows]] * len(quantiles)

    configs = [triton.Config({"ROWS": rows, "COLUMNS": 16, "DEPTH": 16}, num_warps=1) for rows in TIMES]
    tuned = triton.autotune(configs, ["k"], do_bench=timer, cache_results=True)(triton.jit(gemm.fn))
    with stand_in_gpu("gfx942") as launches:
        return [tuned[(1,)](Tensor(), Tensor(), Tensor(), 64, 64) and last() for _ in range(calls)]


def test_only_finalists_are_scheduled_and_ours_can_change_the_winner(asked):
    assert last_launches({32: 0.95, 64: 0.9}) == [(64, True)] * 2
    assert [each.llvm_only for each in asked] == [False, False]


def test_where_ours_is_slower_tritons_code_is_proved_and_runs_also_from_stored_timings(asked):
    assert last_launches({32: 1.2, 64: 1.2}) == [(32, False)] * 2
    assert [each.llvm_only for each in asked] == [False, False, True]
    assert last_launches({}) == [(32, False)] * 2


def test_disable_gives_the_autotuner_back():
    before = dict(vars(Autotuner))
    wavefit.triton.enable()
    assert dict(vars(Autotuner)) != before
    wavefit.triton.disable()
    assert dict(vars(Autotuner)) == before


def test_a_slow_configuration_is_a_finalist_if_its_spills_can_explain_that():
    measured = {"best": (1.0, 0), "slow": (1.5, 0), "few spills": (1.5, 8), "many": (1.5, 64), "hopeless": (9.0, 900)}
    assert finalists(measured) == ["best", "many"]
