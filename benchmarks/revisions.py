"""Another git revision of Datajoust, run with this environment's libraries, so that one run can give a ratio."""

import argparse
import compileall
import io
import os
import subprocess
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

PACKAGE_FOLDERS = ("evaluators", "challenges", "worker", "platform")
DEFAULT_REVISION = "205263a"


@dataclass(frozen=True)
class Checkout:
    name: str
    root: Path

    @property
    def variables(self) -> dict[str, str]:
        """With these, a Python process imports Datajoust from this checkout and not from the installed one."""
        return {"PYTHONPATH": os.pathsep.join(str(self.root / folder) for folder in PACKAGE_FOLDERS)}


THIS_CHECKOUT = Checkout("now", Path(__file__).parents[1])


@contextmanager
def checked_out(revision: str) -> Iterator[Checkout]:
    """A temporary copy, compiled to bytecode as an installed one is."""
    packed = subprocess.check_output(["git", "archive", revision], cwd=THIS_CHECKOUT.root)
    with TemporaryDirectory() as scratch:
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extractall(scratch, filter="data")
        for folder in PACKAGE_FOLDERS:
            compileall.compile_dir(Path(scratch, folder), quiet=1)
        yield Checkout(revision, Path(scratch))


def add_revision_option(parser: argparse.ArgumentParser) -> None:
    advice = f"the git revision to compare with (default: {DEFAULT_REVISION})"
    parser.add_argument("--beside", metavar="REVISION", default=DEFAULT_REVISION, help=advice)
