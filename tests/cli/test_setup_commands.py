"""`doctor`, `--version`, completion, and the quick reading of `compile`'s arguments."""

import json
import shlex
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import wavefit
from wavefit.cli import compiling
from wavefit.cli.main import app
from wavefit.cli.plain_compile import plain_arguments


def doctor(*words):
    done = CliRunner().invoke(app, ["doctor", "--json", *words], catch_exceptions=False)
    return done.exit_code, {check["name"]: check for check in json.loads(done.stdout)["checks"]}


def test_doctor_finds_what_is_there_and_says_how_to_get_the_rest(cache_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("ROCM_PATH", str(tmp_path / "rocm"))
    (tmp_path / "rocm/include/hip").mkdir(parents=True)
    (tmp_path / "rocm/include/hip/hip_version.h").write_text("#define HIP_VERSION_MAJOR 6\n#define HIP_VERSION_MINOR 4")
    (tmp_path / "rocm/bin").mkdir()
    (tmp_path / "rocm/bin/.hipVersion").write_text("HIP_VERSION_MAJOR=6\nHIP_VERSION_MINOR=4\nHIP_VERSION_PATCH=0\n")
    monkeypatch.setenv("WAVEFIT_CONFIG", str(tmp_path / "absent.toml"))
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, checks = doctor()
    assert status == 0 and "LLVM 22." in checks["llc"]["detail"] and checks["Cache"]["detail"] == str(cache_folder)
    assert all(checks[name]["ok"] for name in ("Numba", "ld.lld", "clang", "HIP headers", "Triton"))
    assert checks["Dask"]["detail"] == "not installed: pip install 'wavefit[cluster]'"
    assert "set ROCM_PATH" in checks["ROCm device libraries"]["detail"] and not checks["wavefit.toml"]["ok"]


def test_doctor_fails_without_llc(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    done = CliRunner().invoke(app, ["doctor"])
    (line,) = (line for line in done.stdout.splitlines() if line.startswith("MISSING"))
    assert done.exit_code == 1 and "on Debian: llvm-22" in line


def test_the_version():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"wavefit {wavefit.__version__}\n"


def test_completion_in_a_real_bash(tmp_path):
    (program := tmp_path / "wavefit").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m wavefit "$@"')
    program.chmod(0o755)
    script = """PATH=$1:$PATH; eval "$(_WAVEFIT_COMPLETE=source_bash wavefit)"
    COMP_WORDS=(wavefit compile k.ll --effort ""); COMP_CWORD=4; _wavefit_completion wavefit; echo "${COMPREPLY[@]}"
    """
    done = subprocess.run(["bash", "-c", script, "bash", tmp_path], capture_output=True, text=True)
    assert done.stdout == "spills fast default max\n"


@pytest.mark.parametrize(
    "line",
    [
        "k.ll -o k.s",
        "-o - - --json --no-cache --effort max --goal=occupancy --waves 4 --max-spills=02",
        "'a b.cl' --output=--json --mcpu gfx942,gfx1100 --llc ./llc --dynamic-lds 4 --group-size=64 -- -O2 -o -- x",
    ],
)
def test_the_quick_reading_of_arguments_equals_the_full_one(line, monkeypatch):
    def normal(arguments):
        return {name: value for name, value in arguments.items() if value}

    calls = []
    monkeypatch.setattr(compiling, "run_compile", lambda *given, **named: calls.append((given, named)))
    CliRunner().invoke(app, ["compile", *shlex.split(line)], catch_exceptions=False)
    ((given, named),) = calls
    full = dict(zip(("path", "output", "options"), given, strict=True)) | named
    assert normal(plain_arguments(shlex.split(line))) == normal(full)


@pytest.mark.parametrize(
    "line",
    ["k.ll", "a.ll b.ll -o k.s", "k.ll -o", "k.ll -o k.s --help", "k.ll -o k.s --effort=fastest", "--json=1 k -o k"],
)
def test_all_else_is_left_to_the_full_reading(line):
    assert plain_arguments(line.split()) is None
