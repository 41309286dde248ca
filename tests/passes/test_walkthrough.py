import re
import runpy
from pathlib import Path

from support.pass_files import assert_as_written

PAGE = Path(__file__).parents[2] / "docs/internals/walkthrough.md"


def test_the_pass_of_the_walkthrough_passes_its_test(tmp_path):
    (source := tmp_path / "settle.py").write_text(re.search(r"```python\n(.*?)```", PAGE.read_text(), re.S)[1])
    (case := tmp_path / "settle.mir").write_text(re.search(r"```\n(# Settle.*?)```", PAGE.read_text(), re.S)[1])
    assert_as_written(case, [runpy.run_path(str(source))["Settle"]])
