"""The real Inductor, as far as it goes without a GPU. torch is large, so only `make test-toolchains` runs this."""

from pathlib import Path

from support.toolchains import INSTALLED, run_with

PROGRAMS = Path(__file__).with_name("programs")


def test_inductors_workers_schedule_after_enable(build_log, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "inductor"))
    monkeypatch.setenv("TORCHINDUCTOR_COMPILE_THREADS", "2")
    tags = run_with([INSTALLED / "triton-3.8", INSTALLED / "torch"], PROGRAMS / "inductor_workers.py")
    assert tags.startswith("before \nafter wavefit-")
    assert "Triton kernel after" in build_log() and "Triton kernel before" not in build_log()
    assert "passed through" not in build_log()
