"""Compiles the hot loops while the package is built, so that no compile has to wait for Numba."""

import os
import subprocess
import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class WithMachineCode(build_py):
    def run(self) -> None:
        folders = [str(Path(__file__).with_name("src")), *filter(None, [os.environ.get("PYTHONPATH")])]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(folders)}
        subprocess.run([sys.executable, "-m", "wavefit.scheduler.search.self_test"], env=environment, check=True)
        super().run()


setup(cmdclass={"build_py": WithMachineCode})
