"""The product as it is installed without a checkout: from a built wheel, and from a git URL."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from tests.support import ROOT, require_program
from tests.support.deployments import embedded_only, wait_for
from tests.support.environments import install_into, new_venv, uv

pytestmark = [pytest.mark.thorough, embedded_only]


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """One for both sources, so that the libraries are installed once."""
    return new_venv(tmp_path_factory.mktemp("venv"))


@pytest.fixture
def install(venv, deployment):
    """Leaves the package and what it declares, and nothing else. Returns its command."""

    def run(package):
        only_this = ["--exact", "--reinstall-package", "datajoust", "--constraint", ROOT / "constraints.txt"]
        install_into(venv, *only_this, package)
        deployment.environment.pop("PYTHONPATH", None)
        return venv / "bin/datajoust"

    return run


def assert_the_main_job_works(deployment, program):
    site = deployment.start("serve", "--port", "0", program=[program], DATAJOUST_WORKER_PROCESSES="1")

    def run(name, *arguments):
        login = {"DATAJOUST_URL": site.url, "DATAJOUST_TOKEN": deployment.tokens[name]}
        return subprocess.check_output([program, *arguments], env=deployment.environment | login, cwd=deployment.folder)

    run("olga", "init", "selection", "digits")
    run("olga", "publish", "digits")
    run("ada", "baseline", "digits", "random", "--seed", "5", "--output", "mine")
    score = pytest.approx(json.loads(run("ada", "evaluate", "digits", "mine", "--json"))["score"])
    assert json.loads(run("ada", "submit", "digits", "mine", "--wait", "--json"))["score"] == score
    board = json.loads(run("ada", "leaderboard", "digits", "--json"))
    assert [(row["rank"], row["team"], row["score"]) for row in board if not row["baseline"]] == [(1, "ada", score)]
    assert site.press_ctrl_c() == 0


@pytest.mark.parametrize("stage", ["peopled"])
def test_a_wheel_runs_the_main_job_and_the_demo(deployment, install, tmp_path):
    uv("build", ROOT, "--out-dir", tmp_path / "dist")
    [wheel] = (tmp_path / "dist").glob("*.whl")
    assert_the_main_job_works(deployment, program := install(wheel))
    site = deployment.start("demo", "--port", "0", program=[program])
    assert "make install-models" in site.output
    wait_for(lambda: "All the demo challenges are there" in site.output, seconds=180)
    bob = deployment.visitor(site).sign_up("bob")
    assert [bob.get(f"/static/{name}.css").status_code for name in ("datajoust/base", "drawing/details")] == [200] * 2
    sample = bob.sample("/challenges/spoken-commands/rounds/round-1/clips-25/")
    assert float(bob.score(bob.upload("spoken-commands", sample))) > 0.5


@pytest.mark.parametrize("stage", ["peopled"])
def test_a_git_url_gives_every_file_and_runs_the_main_job(deployment, install, venv, tmp_path):
    def git(*arguments):
        """On a repository of its own, so that what is tested is the tree as it stands."""
        places = [f"--git-dir={tmp_path}/source.git", f"--work-tree={ROOT}"]
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
        return subprocess.check_output([require_program("git"), *places, *author, *arguments], cwd=ROOT, text=True)

    subprocess.run([require_program("git"), "init", "--quiet", "--bare", tmp_path / "source.git"], check=True)
    git("add", "--all")
    git("commit", "--quiet", "--no-verify", "--message", "As it stands")
    program = install(f"git+file://{tmp_path}/source.git")
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    [installed] = venv.glob("lib/*/site-packages")
    files = [Path(*Path(one).parts[1:]) for one in git("ls-files", *wheel["packages"]).splitlines()]
    assert Path("datajoust/__init__.py") in files
    assert [one for one in files if not (installed / one).exists()] == []
    assert_the_main_job_works(deployment, program)
