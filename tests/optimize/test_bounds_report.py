import sys
from dataclasses import replace

import pytest
from support.kernels import from_opencl, outcome_of

from wavefit.driver.summary import summary_json
from wavefit.efforts import ALLOWANCES
from wavefit.optimize import rules
from wavefit.options import Effort
from wavefit.report.bounds import bounds_lines

CHASE = """
kernel void chase(global const int *links, global int *out, int steps) {
    local int seen[256];
    int at = __builtin_amdgcn_workitem_id_x(), sum = 0;
    seen[at] = links[at];
    _Pragma("nounroll") for (int step = 0; step < steps; ++step) {
        int left = seen[at & 255], right = seen[(at >> 8) & 255];
        sum = sum * 3 + (left ^ step);
        at = left * 5 + right * 7 + sum;
    }
    out[0] = sum;
}
"""


def reported(monkeypatch, solver_work):
    """The most effort is slow, so the least is given its solver."""
    monkeypatch.setitem(ALLOWANCES, Effort.FAST, replace(ALLOWANCES[Effort.FAST], solver_work=solver_work))
    (kernel,) = summary_json(outcome_of(from_opencl(CHASE, "gfx942"), "gfx942", exhaustive=True))["kernels"]
    (loop,) = [trace for trace in kernel["bounds"]["traces"] if trace["loop"] is not None]
    return kernel, loop, "\n".join(bounds_lines(kernel["bounds"], kernel["winner"]))


@pytest.mark.parametrize("installed", [True, False])
def test_a_loop_above_its_bound_is_optimal_only_if_the_solver_proves_it(monkeypatch, installed):
    if not installed:
        monkeypatch.setitem(sys.modules, "ortools", None)
    monkeypatch.setattr(rules, "CLEAR_GAIN", 1.0)  # the report is of the winner, and this gain is small
    _, loop, text = reported(monkeypatch, ALLOWANCES[Effort.MAX].solver_work)
    assert loop["modelled_clocks"]["distance"] > 0
    assert loop["proof"] == ("solver" if installed else None)
    assert any(region["solved"] for region in loop["regions"]) == installed
    assert ("optimal within the model" in text) == installed


def test_every_region_has_its_distance(monkeypatch):
    kernel, _, text = reported(monkeypatch, 0)
    regions = [region for trace in kernel["bounds"]["traces"] for region in trace["regions"]]
    gaps = [region[kind] for region in regions for kind in ("modelled_clocks", "sgprs", "vgprs", "vgprs_and_agprs")]
    assert len(regions) >= 3 and all(0 <= gap["distance"] == gap["value"] - gap["bound"] for gap in gaps)
    assert 0 < kernel["bounds"]["vgprs"]["bound"] <= kernel["wavefit"]["vgprs"]
    assert f"(bound {kernel['bounds']['modelled_clocks']['bound']:,})" in text
