"""What worked with release 0.1.0 keeps working. The files here were written by it, and must never be written again."""

import json
from pathlib import Path

import pytest
from released.surface import surface
from support.tools import wavefit

import wavefit as api
from wavefit.tuning.saved import read_choices, write_choices

HERE = Path(__file__).parent


def test_no_name_flag_or_json_key_is_gone(tmp_path):
    assert sorted(set((HERE / "surface.txt").read_text().splitlines()) - surface(tmp_path)) == []


def test_each_variable_is_still_read():
    sources = "".join(path.read_text() for path in Path(api.__file__).parent.rglob("*.py"))
    assert all(f'"WAVEFIT_{name}"' in sources for name in ("CACHE_DIR", "CACHE_SIZE", "CONFIG", "LOG", "NO_CACHE"))


def test_its_settings_apply_to_ir_through_the_environment(monkeypatch):
    monkeypatch.setenv("WAVEFIT_CONFIG", str(HERE / "settings.toml"))
    (kernel,) = api.compile((HERE / "k.ll").read_bytes()).report["kernels"]
    assert kernel["launch"] == {"group_size": 256, "dynamic_lds": 40000}


def test_its_choices_lose_nothing_when_they_are_saved_again(tmp_path):
    write_choices(again := tmp_path / "again.json", read_choices(HERE / "choices.json"))
    assert json.loads(again.read_text())["choices"] == json.loads((HERE / "choices.json").read_text())["choices"]


def test_its_choice_gives_the_measured_code_or_says_why_not(tmp_path):
    words = ["--choices", HERE / "choices.json", "--dynamic-lds", 40000, "--group-size", 256, "--json"]
    done = wavefit("compile", HERE / "k.ll", "-o", tmp_path / "k.s", *words)
    (choice,), summary = read_choices(HERE / "choices.json"), json.loads(done.stdout)
    recalled = any("saved choice" in note for note in summary["kernels"][0]["notes"])
    assert done.returncode == 0 and recalled != ("nobody has measured: pick again" in done.stderr)
    assert summary["kernels"][0]["winner"] == choice.candidate


@pytest.mark.parametrize("report", ["compile.json", "explain.json", "batch.json"])
def test_its_reports_open_in_diff(report):
    done = wavefit("diff", HERE / report, HERE / "compile.json", "--json")
    (row,) = json.loads(done.stdout)["kernels"]
    saved = json.loads((HERE / "compile.json").read_text())["kernels"][0]["wavefit"]
    assert row["name"] == "gemm" and row["old"] and row["new"]["vgprs"] == saved["vgprs"]
