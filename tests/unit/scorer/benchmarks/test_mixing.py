import json
import random
import shutil

import numpy as np
import pytest

import datajoust
from datajoust import Refused, Rejected
from datajoust.benchmarks.mixing.reading import read_mixture
from datajoust.benchmarks.mixing.scoring import draw_rows
from datajoust.data.submission import Submission
from datajoust.data.tables.delimited import write_table
from datajoust.prepare.recipe import example_of
from datajoust.prepare.table import prepare_table
from datajoust.scoring.containers.texts import example
from datajoust.scoring.report_checks import check_result
from datajoust.scoring.roles import ContainerForm, input_members
from tests.support import editing, written

SOURCES = np.repeat([0, 1, 2], [500, 300, 10])
ONES, SIZES = np.ones(len(SOURCES), int), np.random.default_rng(0).integers(1, 200, len(SOURCES))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return written(example_of("mixing"), tmp_path_factory.mktemp("mixing") / "digits")


@pytest.fixture(scope="module")
def track(folder):
    return datajoust.load(folder).track()


@pytest.mark.parametrize(
    "text",
    [
        "source,weight\nbooks,0.125\nnews,0.875\nweb,0\n",
        "My mixture\n\nWeight;Source\n0;WEB\n0,875;news\n0,125;books\n",
        "news\t7e3\nbooks\t1e3\nweb\t0\n",
        "books,news,web\n.125,.875,0\n",
        ",source,weight\n0,books,12.5%\n1,news,87.5%\n2,web,0\n",
        '{"news": 0.7, "books": 0.1, "web": 0}',
    ],
)
def test_every_form_and_scale_gives_the_same_shares(text):
    assert read_mixture(["books", "news", "web"], "a.csv", text).tolist() == [0.125, 0.875, 0]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("high,1 large,-1 low,1 small,1", 'line 3: the weight of "large" cannot be negative'),
        ("high,nan large,inf low, small,1", r"(?s)line 2: .*must be a number.*line 3.*line 4"),
        ("high,1 large,. low,1 small,1", "line 3: .*must be a number"),
        ("high,0 large,0 low,0 small,0", "every weight is 0"),
        ("high,1 large,1 low,1", "there is no weight for small"),
        ("high,1 high,1", 'line 3: source "high" is listed twice'),
        ("tall,1", 'there is no source "tall"'),
        ("high,50% large,1 low,0 small,0", "only some weights are percentages"),
    ],
)
def test_a_faulty_mixture_is_rejected_by_line(track, lines, message):
    with pytest.raises(Rejected, match=message):
        track.validate(Submission("a.csv", "\n".join(["source,weight", *lines.split()]).encode()))


def test_the_draw_follows_the_weights_and_repeats_a_small_source_evenly():
    rows = draw_rows(np.array([0.5, 0.25, 0.25]), SOURCES, ONES, 100, seed=0)
    assert np.bincount(SOURCES[rows]).tolist() == [50, 25, 25]
    assert set(np.bincount(rows)[SOURCES == 2]) == {2, 3}
    assert len(set(rows[SOURCES[rows] < 2])) == 75


@pytest.mark.parametrize("shares", [[0.6, 0.3, 0.1], [1, 1e-320, 1e-9], [0, 0, 1]])
def test_no_weights_draw_more_than_the_cap(shares):
    rows = draw_rows(np.array(shares), SOURCES, SIZES, 20_000, seed=0)
    assert 19_800 < SIZES[rows].sum() <= 20_000
    assert np.bincount(SOURCES[rows], SIZES[rows], 3) / 20_000 == pytest.approx(shares, abs=0.02)


def test_an_own_worker_can_report_a_vanishing_weight(track):
    check_result(result := track.evaluate([1, 1e-200, 1, 2]), track)
    [task] = result.tasks.values()
    assert [row["weight"] for row in task.details["mixture"].rows] == [0.25, 0, 0.25, 0.5]


def test_nudging_a_weight_draws_no_new_sample(track):
    """The cheapest cheat is to send the same mixture again and again, a little changed, until its sample is lucky."""
    first, second = (draw_rows(np.array([0.5 + more, 0.5 - more, 0]), SOURCES, ONES, 100, 0) for more in (0, 0.01))
    assert len(set(first) - set(second)) == 1
    assert len({track.evaluate(weights).score for weights in ([4, 1, 3, 2], [4.0001, 1, 3, 2], [40, 10, 30, 20])}) == 1


def test_a_good_mixture_clearly_beats_the_pools_own(track):
    good = {"small": 1, "low": 4, "high": 4, "large": 0}
    assert track.compare(good, track.baseline("proportional")).score.better == "first"
    drawn = track.evaluate(good).tasks["digits"].details["mixture"].rows
    assert {row["source"]: row["rows"] for row in drawn} == {"high": 89, "large": 0, "low": 89, "small": 22}


def test_check_holds_the_sources_against_the_pool(folder, tmp_path):
    with editing(copy := shutil.copytree(folder, tmp_path / "copy")) as document:
        document["tracks"][0]["tasks"][0]["sources"].append("other")
    [problem] = datajoust.check(copy)
    assert "there is no row of other" in problem.message


def test_a_container_gets_each_rows_source_and_no_test_rows(folder, tmp_path):
    with editing(copy := shutil.copytree(folder, tmp_path / "copy")) as document:
        document["tracks"][0] |= {"division": "closed", "source_column": "site"}
    pool = copy / "data/pool.csv"
    pool.write_text(pool.read_text().replace("source", "site").replace("small", "SMALL"))
    assert datajoust.check(copy) == []
    track, inputs = datajoust.load(copy).track(), tmp_path / "input"
    inputs.mkdir()
    given = track.benchmark.role(ContainerForm).task_input(track, track.task().spec)
    for member in input_members(track, "digits", given, track.spec.container):
        (inputs / member.name).write_bytes(b"".join(member.chunks))
    assert {path.stem for path in inputs.iterdir()} == {"task", "pool", "dev"}
    exec(example(track)["main.py"], scope := {"__name__": "method"})
    scope["INPUT"] = inputs
    _, *lines = scope["answer"](json.loads((inputs / "task.json").read_text()), random.Random(0))
    visible = track.task().visible
    assert dict(lines) == pytest.approx(dict(zip(visible.names, np.sqrt(visible.sizes), strict=True)))


def test_a_table_with_a_column_of_sources_is_prepared_for_any_objective(tmp_path):
    rng = np.random.default_rng(0)
    rows = [(x, 3 * x + rng.normal(scale=0.1), f"site {n % 2}") for n, x in enumerate(rng.normal(size=300))]
    (table := tmp_path / "a.csv").write_bytes(write_table(["x", "y", "site"], rows))
    with pytest.raises(Refused, match="Name that column with --slice"):
        prepare_table(table, tmp_path / "new", benchmark="mixing", label="y")
    prepare_table(table, tmp_path / "new", benchmark="mixing", label="y", slice="site", assess=False, seed=1)
    track = datajoust.load(tmp_path / "new").track()
    result = track.evaluate({"site 0": 1, "site 1": 0}).tasks["rows"]
    assert (track.spec.objective, list(result.subgroups)) == ("regression", ["site 0", "site 1"])
    assert result.metrics["r2"] > 0.9
