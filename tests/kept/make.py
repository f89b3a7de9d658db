"""Keep what a commit's code stores: `python -m tests.kept.make [COMMIT]` writes tests/kept/COMMIT.tar.xz.

It holds a small site's home, its challenge folders, a kit, and what that code said of them. Never remake one.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

HERE = Path(__file__).parent


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=HERE.parent.parent)


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main(commit="HEAD"):
    target = HERE / f"{git('rev-parse', '--short=7', commit).decode().strip()}.tar.xz"
    if target.exists():
        sys.exit(f"{target} exists, and must stay as it was made.")
    with tempfile.TemporaryDirectory() as scratch:
        checkout, kept = Path(scratch, "checkout"), Path(scratch, "kept")
        with tarfile.open(fileobj=io.BytesIO(git("archive", commit))) as archive:
            archive.extractall(checkout, filter="data")
        packages = [str(checkout / name) for name in ("", "evaluators", "challenges", "worker", "platform")]
        # So that the commit's own commands are found, and not those of the installed version.
        (info := checkout / "datajoust-0.1.0.dist-info").mkdir()
        (info / "METADATA").write_text("Name: datajoust\nVersion: 0.1.0\n")
        project = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]
        commands = [f"{name} = {place}\n" for name, place in project["entry-points"]["datajoust.commands"].items()]
        (info / "entry_points.txt").write_text("".join(["[datajoust.commands]\n", *commands]))
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(packages)}
        subprocess.run([sys.executable, "-P", HERE / "filling.py", kept, checkout], env=environment, check=True)
        for path in kept.rglob("*"):
            if path.is_file() and scratch.encode() in path.read_bytes():
                sys.exit(f"{path.relative_to(kept)} names a folder of this machine.")
        with tarfile.open(target, "w:xz") as archive:
            archive.add(kept, ".", filter=anonymous)
    print(f"Wrote {target}: {target.stat().st_size // 1000} kB.")


if __name__ == "__main__":
    main(*sys.argv[1:])
