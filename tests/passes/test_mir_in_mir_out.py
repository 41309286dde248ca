"""Each file in `mir/` is one test: a pass, a function, and after `# becomes` what the pass makes of it.

The first line gives the pass's class, and then `chip`, the limit on `vgprs`, or a field of `PassInput`. In place of a
function, the answer may be `# refuses NAME`. The checker must accept each function that comes out.
"""

import re
from pathlib import Path

import pytest
from support.relief import analysis_of, limits_of, target_of
from support.verdicts import module_text

from wavefit.checker.check import Checker
from wavefit.mir.parser import parse_function, parse_module
from wavefit.passes.order import PASSES
from wavefit.passes.protocol import Pass, PassInput, Refusal, run_pass
from wavefit.scheduler.search.tuner import Tuner

FILES = sorted(Path(__file__).with_name("mir").glob("*.mir"))


def subclasses(kind):
    return [each for child in kind.__subclasses__() for each in (child, *subclasses(child))]


def result_of(path):
    """What the pass gives, and the file's answer."""
    heading, _, rest = path.read_text().partition("\n")
    _, name, *words = heading.split()
    settings = dict(word.split("=") for word in words)
    given, answer = re.split(r"^(?=# becomes|# refuses)", rest, flags=re.M)
    chip, limits = settings.pop("chip", "gfx942"), limits_of(int(settings.pop("vgprs", 256)))
    analysis, target = analysis_of(without_comments(given)), target_of(chip)
    fields = {key: int(value) for key, value in settings.items()}
    (kind,) = (each for each in subclasses(Pass) if each.__name__ == name)
    result = run_pass(kind(), PassInput(Tuner(target).survey(analysis), target, limits, limits, **fields))
    if not isinstance(result, Refusal):
        checker = Checker(analysis.function, f'attributes #0 = {{ "target-cpu"="{chip}" }}')
        assert checker.check(parse_function(str(result.function))) is None
    return result, answer


def without_comments(text):
    return re.sub(r"^#.*\n", "", text, flags=re.M)


def code(function):
    return [[each.text for each in block.instructions] for block in function.blocks]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_what_a_pass_makes_of_a_function(path):
    result, answer = result_of(path)
    if answer.startswith("# refuses"):
        assert result is Refusal[answer.split()[2]]
    else:
        assert not isinstance(result, Refusal), result
        assert code(result.function) == code(parse_module(module_text(without_comments(answer))).functions[0])


def test_every_pass_has_a_file():
    names = {name for each in PASSES for name in each.name.split(", ")}
    assert names <= {path.stem.partition("-")[0] for path in FILES}
