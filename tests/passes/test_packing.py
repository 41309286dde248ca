import re

import pytest
from support.kernels import from_opencl, gemm
from support.llc import llc, unscheduled_mir
from support.relief import peak_of

from wavefit.analysis.function_analysis import FunctionAnalysis
from wavefit.mir.hints import with_register_hints
from wavefit.mir.parser import parse_module
from wavefit.passes.allocation import allocate
from wavefit.passes.lifetimes import vector_lifetimes


@pytest.fixture(scope="module", params=["gfx906", "gfx942"])
def packed(request):
    module = parse_module(unscheduled_mir(from_opencl(gemm(), request.param), request.param))
    analysis = FunctionAnalysis(module.functions[0], module.ir)
    peak = peak_of(analysis.function, request.param).vgprs
    return request.param, module, analysis, peak, allocate(analysis, peak + 8).hints


def test_no_two_live_values_share_a_register(packed):
    _, _, analysis, peak, hints = packed
    taken = [0] * (peak + 8)
    for register, parts in vector_lifetimes(analysis).items():
        base = int(re.match(r"\$vgpr(\d+)", hints[register])[1])
        assert base % 2 == 0 or "align2" not in analysis.effects.register_class(register).name
        for offset, stretches in parts.items():
            points = sum((1 << end) - (1 << start) for start, end in stretches)
            assert not taken[base + offset] & points
            taken[base + offset] |= points


def test_there_is_no_allocation_below_the_peak(packed):
    _, _, analysis, peak, _ = packed
    assert not allocate(analysis, peak - 1).is_complete


def test_llc_follows_the_hints(packed):
    chip, module, analysis, peak, hints = packed

    def vgprs(shift):
        shifted = {
            register: re.sub(r"(?<=vgpr)\d+", lambda number: str(int(number[0]) + shift), name)
            for register, name in hints.items()
        }
        mir = str(module.with_function(with_register_hints(analysis.function, shifted)))
        assembly = llc(mir, chip, "-x=mir", "-start-before=machine-scheduler", "-enable-misched=false")
        return int(re.search(r"; NumVgprs: (\d+)", assembly)[1])

    assert vgprs(0) <= peak + 8
    assert vgprs(40) > peak + 8
