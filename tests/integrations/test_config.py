import pytest

from wavefit.driver.config import Config, config_path, load_config
from wavefit.errors import WavefitError
from wavefit.options import Effort, Options

SAMPLE = """version = 1
effort = "fast"
exclude = ["debug_*"]
choices = "tuned/choices.json"

[[kernel]]
name = "gemm*"
effort = "max"
group-size = 256

[[kernel]]
name = "gemm_small"
group-size = 64
dynamic-lds = 4096
"""


def loaded(folder, data):
    (path := folder / "wavefit.toml").write_bytes(data.encode() if isinstance(data, str) else data)
    return load_config(path)


def test_later_tables_override_earlier_ones_key_by_key(tmp_path):
    config = loaded(tmp_path, SAMPLE)
    assert config.options_for("softmax") == Options(effort=Effort.FAST)
    assert config.options_for("gemm_large") == Options(0, 256, Effort.MAX)
    assert config.options_for("_Z1k", "gemm_small") == Options(4096, 64, Effort.MAX)
    assert config.options_for("debug_gemm") is None
    assert config.choices == tmp_path / "tuned/choices.json"


def test_arguments_override_the_file(tmp_path):
    config = loaded(tmp_path, SAMPLE).overridden({"gemm_*": "default"}, include="*gemm*", exclude=[])
    assert config.options_for("gemm_large") == Options(0, 256, Effort.DEFAULT)
    assert config.options_for("debug_gemm") == Options(effort=Effort.FAST)
    assert config.options_for("softmax") is None


def test_a_name_with_brackets_matches_itself():
    assert Config(exclude=("fill<int[4]>",)).options_for("fill<int[4]>") is None


def test_windows_saves_the_same_settings(tmp_path):
    assert loaded(tmp_path, "\ufeff" + SAMPLE.replace("\n", "\r\n")) == loaded(tmp_path, SAMPLE)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "must start with `version = 1`"),
        ("version = 2\nnew = 1", "has version 2, and this wavefit reads version 1"),
        ('version = "1"', "'version' must be a whole number"),
        ("version = true", "'version' must be a whole number"),
        ("version = 1\nefort = 'max'", "unknown key 'efort': did you mean 'effort'"),
        ("version = 1\ncolour = 1", "the keys are version, effort"),
        ("version = 1\neffort = 'huge'", "one of spills, fast, default, max, not 'huge'"),
        ("version = 1\nexclude = 'k'", "'exclude' must be a list"),
        ("version = 1\nexclude = [1]", "must list kernel names"),
        ("version = 1\n[kernel]\nname = 'k'", "with two brackets"),
        ("version = 1\n[[kernel]]\neffort = 'max'", "number 1: it has no name"),
        ("version = 1\n[[kernel]]\nname = ''", "it has no name"),
        ("version = 1\n[[kernel]]\nname = 'k'\ngroup_size = 64", "did you mean 'group-size'"),
        ("version = 1\n[[kernel]]\nname = 'k'\nexclude = ['k']", "move it above the first"),
        ("version = 1\n[[kernel]]\nname = 'k'\ngroup-size = 2048", "must be 1 to 1024"),
        ("version = 1\n[[kernel]]\nname = 'k'\ndynamic-lds = 1.5", "must be a whole number"),
        ("version = 1\neffort = max", "not valid TOML.*line 2"),
        (SAMPLE.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_mistake_is_named(tmp_path, data, message):
    with pytest.raises(WavefitError, match=rf"wavefit\.toml.*{message}"):
        loaded(tmp_path, data)


def test_the_nearest_file_counts_unless_one_is_named(tmp_path, monkeypatch):
    (inner := tmp_path / "a" / "b").mkdir(parents=True)
    assert config_path(None, inner) is None
    for folder in (tmp_path, inner.parent):
        (folder / "wavefit.toml").touch()
    assert config_path(None, inner, tmp_path) == inner.parent / "wavefit.toml"
    monkeypatch.setenv("WAVEFIT_CONFIG", "other.toml")
    assert config_path(None, inner) == tmp_path / "other.toml"
    assert config_path("named.toml", inner) == tmp_path / "named.toml"
