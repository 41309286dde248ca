import subprocess
import sys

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


def test_the_cache_follows_a_constant_through_the_imports_and_nothing_else(tmp_path):
    package = tmp_path / "hot"
    package.mkdir()
    for name, text in _SOURCES.items():
        (package / f"{name}.py").write_text(text)

    def result_and_cache_hits():
        script = "from hot.entry import run; print(run(1), run.stats.cache_hits.total())"
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, text=True).split()

    assert result_and_cache_hits() == ["64", "0"]
    (package / "unrelated.py").write_text("LANES = 16\n")
    assert result_and_cache_hits() == ["64", "1"]
    (package / "machine.py").write_text("LANES = 64\n")
    assert result_and_cache_hits() == ["128", "0"]
