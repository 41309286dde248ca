import subprocess
import sys

import pytest

_SOURCES = {
    "__init__": "",
    "entry": (
        "from wavefit.timing.compiled import entry_point\n"
        "from hot import scaling\n"
        "@entry_point\n"
        "def run(x): return scaling.scaled(x)\n"
    ),
    "scaling": (
        "from wavefit.timing.compiled import inner\n"
        "from hot.derived import FACTOR\n"
        "@inner\n"
        "def scaled(x): return FACTOR * x\n"
    ),
    "derived": "from .machine import LANES\nFACTOR = 2 * LANES\n",
    "machine": "LANES = 32\n",
    "unrelated": "",
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (package := tmp_path / "hot").mkdir()
    for name, text in _SOURCES.items():
        (package / f"{name}.py").write_text(text)
    return package


def result_and_cache_hits():
    script = "from hot.entry import run; print(run(1), run.stats.cache_hits.total())"
    return subprocess.check_output([sys.executable, "-B", "-c", script], text=True).split()


def test_the_cache_follows_a_constant_through_the_imports_and_nothing_else(package):
    assert result_and_cache_hits() == ["64", "0"]
    (package / "unrelated.py").write_text("LANES = 16\n")
    assert result_and_cache_hits() == ["64", "1"]
    (package / "machine.py").write_text("LANES = 64\n")
    assert result_and_cache_hits() == ["128", "0"]


def test_a_damaged_cache_mends_itself(package):
    result_and_cache_hits()
    for path in package.glob("__pycache__/*.nb?"):
        path.write_bytes(path.read_bytes()[:40])
    assert [result_and_cache_hits() for _ in range(2)] == [["64", "0"], ["64", "1"]]


def test_it_works_where_no_cache_can_be_written(package, monkeypatch, capfd):
    (blocked := package / "__pycache__").touch()  # a file stops root too
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(blocked))
    assert result_and_cache_hits() == ["64", "0"] and "name one in NUMBA_CACHE_DIR" in capfd.readouterr().err
