"""Every dependency has a wheel for each platform and Python that the README names, so nothing is compiled."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest

from tests.support import ROOT

PROMISE = r"Python 3\.(\d+) to 3\.(\d+) and make, on (.+?)\."
TARGETS = {
    "Linux (x86-64 or arm64)": ["x86_64-manylinux_2_28", "aarch64-manylinux_2_28"],
    "macOS 14 or newer (Apple silicon)": ["aarch64-apple-darwin"],
}


def why_unresolved(target, minor):
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--constraint", "constraints.txt"]
    command += ["--extra", "models", "--only-binary", ":all:", "--no-python-downloads", "--quiet"]
    command += ["--python-platform", target, "--python-version", f"3.{minor}"]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    ended = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    return f"{target}, Python 3.{minor}: {ended.stderr}" if ended.returncode else ""


@pytest.mark.thorough
def test_what_the_readme_names_installs_from_wheels():
    oldest, newest, systems = re.search(PROMISE, (ROOT / "README.md").read_text()).groups()
    targets = [target for system in systems.split(" or on ") for target in TARGETS[system]]
    with ThreadPoolExecutor(4) as pool:
        wanted = product(targets, range(int(oldest), int(newest) + 1))
        assert not "\n".join(pool.map(lambda pair: why_unresolved(*pair), wanted)).strip()
    assert "numba" in why_unresolved("x86_64-apple-darwin", oldest)  # If this fails, Intel Macs can be named too.
