import subprocess
import sys

import pytest

from tests.support import ROOT, require


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
@pytest.mark.parametrize("is_first_start", [True])
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_works_when_installed_outside_the_checkout(deployment, tmp_path, source):
    if source == "wheel":
        uv("build", ROOT, "--out-dir", tmp_path / "dist")
        [package] = (tmp_path / "dist").glob("*.whl")
    else:
        require((ROOT / ".git").exists(), "a git checkout")
        package = f"git+file://{ROOT}"
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "install", "--python", tmp_path / "venv", "--compile-bytecode", "-c", ROOT / "constraints.txt", package)
    site = deployment.start("demo", "--port", "0", program=[tmp_path / "venv/bin/datajoust"])
    assert "make install-models" in site.output
    ada = deployment.visitor(site).sign_up("ada")
    assert [ada.get(f"/static/{name}.css").status_code for name in ("datajoust/base", "drawing/details")] == [200] * 2
    sample = ada.get("/challenges/spoken-commands/rounds/round-1/clips-25/sample/").content
    assert float(ada.score(ada.upload("spoken-commands", sample))) > 0.5
