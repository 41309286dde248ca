"""The real vLLM, as far as it goes without a GPU. It is large, so only `make test-toolchains` runs this."""

import json
import sys
from pathlib import Path

import pytest
from support.toolchains import INSTALLED, run_with

PROGRAM = Path(__file__).with_name("programs") / "vllm_cache.py"
COMMANDS = {"enable": [PROGRAM, "before"], "run": ["-m", "wavefit", "run", sys.executable, PROGRAM, "run"]}


@pytest.mark.parametrize("way", COMMANDS)
def test_a_warm_cache_follows_the_switch_in_both_directions(way, tmp_path, monkeypatch):
    monkeypatch.setenv("VLLM_CACHE_ROOT", str(tmp_path))
    printed = run_with([INSTALLED / each for each in ("triton-3.8", "torch", "vllm")], *COMMANDS[way])
    keys, graphs = zip(*json.loads(printed.splitlines()[-1]), strict=True)
    assert graphs == ("first", "off", "first", "max", "off")
    assert [keys.index(key) for key in keys] == [0, 1, 0, 3, 1]
