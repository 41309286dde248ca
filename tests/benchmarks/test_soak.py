"""A sample of `make soak`."""

from soak import soak
from soaking.compiles import TRANSFORMATIONS, findings_in
from soaking.kernels import generate


def test_a_sample_has_no_finding_and_most_transformations(tmp_path):
    findings, counts = soak(range(18), tmp_path)
    assert findings == []
    assert sum(counts[name] > 0 for name in TRANSFORMATIONS) >= 6
    assert len(list((tmp_path / "llc").iterdir())) == len(list((tmp_path / "wavefit").iterdir())) == 18
    kernel = generate(5)
    llc, ours = ((tmp_path / folder / f"{kernel.name}.s").read_text() for folder in ("llc", "wavefit"))
    assert findings_in(ours.replace("\ts_wait", "\t; s_wait"), llc, kernel)


def test_a_seed_names_one_kernel():
    assert generate(7) == generate(7) != generate(20)
