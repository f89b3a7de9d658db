import csv
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from datajoust.core.errors import Refused
from datajoust.prepare.table import prepare_table
from tests.support import ROOT, install_plugin


@pytest.fixture
def sorted_table(tmp_path):
    rng = np.random.default_rng(0)
    lines = (f"{name},{rng.normal(5 * n)},{rng.normal()}\n" for n, name in enumerate("abc") for _ in range(100))
    (tmp_path / "t.csv").write_text("label,x,y\n" + "".join(lines))
    return tmp_path / "t.csv"


def test_a_plug_in_with_a_recipe_is_prepared_and_its_rows_are_shuffled(sorted_table, tmp_path):
    install_plugin(tmp_path, "", "[datajoust.benchmarks]\nspotting = spot_mislabels:benchmark\n")
    paths = os.pathsep.join([str(tmp_path), str(ROOT / "examples/plugin"), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-m", "datajoust", "prepare", "table", sorted_table, tmp_path / "c", "--seed", "1"]
    report = subprocess.check_output(
        [*command, "--benchmark", "Spotting", "--noise", "0.2"], env=os.environ | {"PYTHONPATH": paths}, text=True
    )
    assert "Rows: 300 rows" in report
    assert "Labels made wrong: 60." in report
    assert "Left out" not in report
    scores = dict(re.findall(r"Baseline (\w+): Precision ([\d.]+) on the public split", report))
    assert float(scores["outliers"]) > float(scores["random"])
    truth = [row["label"] for row in csv.DictReader((tmp_path / "c/data/truth.csv").read_text().splitlines())]
    assert truth != sorted(truth)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"benchmark": "prompting"}, 'cannot be prepared for "prompting"; choose from .*selection'),
        ({"benchmark": "debuging"}, 'did you mean "debugging"'),
        ({"benchmark": "acquisition", "cap": 9}, "A cap is for creation, .*selection.*, and this is for acquisition."),
    ],
)
def test_what_no_recipe_offers_is_refused(sorted_table, tmp_path, options, message):
    with pytest.raises(Refused, match=message):
        prepare_table(sorted_table, tmp_path / "c", **options)
