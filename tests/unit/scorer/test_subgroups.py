import json
import shutil
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

import datajoust
from benchmarks.intervals import CASES
from datajoust.data.subgroups import FEWEST_ROWS, MOST_SUBGROUPS, OTHERS, subgroup_rows
from datajoust.resampling.draws import Draws
from datajoust.resampling.subgroups import draws_within
from datajoust.results import Result, TaskResult, mean_resamples
from datajoust.scoring.work import _figures_only
from tests.support import add_subgroups, editing, id_list, selection_folder, write_acquisition, write_debugging, written
from tests.support.images import closed_selection
from tests.support.racing import write_data_only

ENTRY = [f"p{row}" for row in range(12)]


def sizes_of(**sizes):
    cells = [name for name, size in sizes.items() for _ in range(size)]
    return {name: len(rows) for name, rows in subgroup_rows(cells).items()}


def track_of(tmp_path, **settings):
    return datajoust.load(add_subgroups(selection_folder(tmp_path / "c"), **settings)).track()


def test_small_subgroups_are_pooled_and_a_small_pool_takes_in_the_next():
    assert sizes_of(a=10, b=30) == {"a": 10, "b": 30}
    assert sizes_of(a=12, b=30, c=4, d=6) == {"a": 12, "b": 30, OTHERS: 10}
    assert sizes_of(a=12, b=30, c=1) == {"b": 30, OTHERS: 13}
    assert sizes_of(a=3, b=4) == {OTHERS: 7}
    assert sizes_of(**{"Ann": 7, " ann": 3, "": 6, OTHERS: 6}) == {"Ann": 10, OTHERS: 12}
    assert len(sizes_of(**{str(n): 10 for n in range(300)})) == MOST_SUBGROUPS + 1


@given(st.lists(st.integers(1, 25), min_size=1, max_size=8))
def test_no_sum_or_difference_of_figures_is_of_few_rows(sizes):
    """The subgroups divide all rows, so any such figure is of whole subgroups."""
    found = subgroup_rows([str(number) for number, size in enumerate(sizes) for _ in range(size)])
    assert sorted(np.concatenate(list(found.values()))) == list(range(sum(sizes)))
    assert min(map(len, found.values())) >= min(FEWEST_ROWS, sum(sizes))


@pytest.mark.parametrize(("rank_by", "combine"), [("worst-subgroup", min), ("Subgroup mean", np.mean)])
def test_the_score_is_the_worst_or_the_mean_of_the_subgroups(tmp_path, rank_by, combine):
    track = track_of(tmp_path, rank_by=rank_by)
    pool, test = track.task().pool, track.task().public
    predicted = LogisticRegression().fit(pool.vectors[:12].astype(float), pool.labels[:12]).predict(test.vectors)
    parts = {"north": slice(30), "south": slice(30, 60), OTHERS: slice(60, None)}
    expected = {name: f1_score(test.labels[rows], predicted[rows], average="macro") for name, rows in parts.items()}
    result = track.resampling().evaluate(ENTRY)
    found = result.tasks["first"].subgroups
    assert {name: one.score for name, one in found.items()} == pytest.approx(expected)
    assert [one.rows for one in found.values()] == [30, 30, 20]
    assert all(one.interval[0] < one.score < one.interval[1] for one in found.values())
    assert result.score == result.metrics[result.metric] == pytest.approx(combine(list(expected.values())))
    assert result.metrics["macro_f1"] == pytest.approx(f1_score(test.labels, predicted, average="macro"))
    assert track.interval(result)[0] < result.score < track.interval(result)[1]


def test_subgroups_change_no_score_unless_they_are_ranked_by(tmp_path):
    plain = datajoust.load(selection_folder(tmp_path / "plain")).track().resampling().evaluate(ENTRY)
    shown = track_of(tmp_path).resampling().evaluate(ENTRY)
    assert (shown.score, shown.resamples, shown.metrics) == (plain.score, plain.resamples, plain.metrics)
    assert "subgroups" not in plain.model_dump_json()
    assert Result.model_validate_json(plain.model_dump_json()).tasks["first"].subgroups == {}


def test_the_command_line_shows_them(tmp_path, cli):
    add_subgroups(folder := selection_folder(tmp_path / "c"), rank_by="worst-subgroup")
    (entry := tmp_path / "entry.csv").write_bytes(id_list(range(12)))
    found = json.loads(cli("evaluate", folder, entry, "--json", "--interval").out)["tasks"]["first"]["subgroups"]
    assert {name: (one["rows"], len(one["interval"])) for name, one in found.items()}["north"] == (30, 2)
    printed = cli("evaluate", folder, entry).out
    assert printed.startswith("Macro F1 of the worst subgroup: ")
    assert f"{found['south']['score']:.4f}" in printed.partition("By subgroup")[2]


def test_a_subgroup_on_which_the_metric_means_nothing_is_pooled(tmp_path):
    folder = selection_folder(tmp_path / "c", classes=["0", "1"], metric="f1")
    labels = datajoust.load(folder).track().task().public.labels
    sites = ["no positives" if row < 30 and label == "0" else f"site {row % 3}" for row, label in enumerate(labels)]
    add_subgroups(folder, sites.__getitem__, rank_by="worst-subgroup")
    result = datajoust.load(folder).track().evaluate(ENTRY)
    assert len(found := result.tasks["first"].subgroups) == 3
    assert OTHERS in found
    assert result.score > 0


def test_where_less_is_better_the_worst_is_the_highest(tmp_path):
    folder = add_subgroups(written(write_data_only, tmp_path / "c", target=0.6), rank_by="worst-subgroup")
    track = datajoust.load(folder).track().resampling()
    result = track.evaluate(track.baseline("random"))
    scores = [one.score for task in result.tasks.values() for one in task.subgroups.values()]
    assert result.score == max(scores) > min(scores)


def test_the_subgroups_of_a_hidden_task_are_sealed(tmp_path):
    track = datajoust.load(add_subgroups(closed_selection(tmp_path / "c"))).track()
    results = track.evaluate_splits(track.baseline("random"), ["dev", "public"])
    assert all("north" in result.model_dump_json() for result in results.values())
    assert ["north" in result.without_sealed().model_dump_json() for result in results.values()] == [True, False]


def test_check_names_a_missing_column(tmp_path):
    with editing(folder := selection_folder(tmp_path / "c")) as document:
        document["tracks"][0]["rank_by"] = "worst-subgroup"
    assert "this needs `subgroups`" in str(datajoust.check(folder)[0])
    plain = shutil.copy(folder / "data/first/private.csv", tmp_path)
    assert datajoust.check(add_subgroups(folder)) == []
    shutil.copy(plain, folder / "data/first")
    with editing(folder) as document:
        document["tracks"][0]["subgroups"] = "SITE"
    [problem] = datajoust.check(folder)
    assert 'data/first/private.csv has no column "SITE"' in problem.message


def test_tracks_cannot_divide_the_same_test_rows_by_two_columns(tmp_path):
    with editing(folder := add_subgroups(selection_folder(tmp_path / "c"))) as document:
        document["tracks"].append(deepcopy(document["tracks"][0]) | {"name": "second", "subgroups": "Site"})
    assert datajoust.check(folder) == []
    with editing(folder) as document:
        document["tracks"][1]["subgroups"] = "label"
    [problem] = datajoust.check(folder)
    assert "track main divides the same test rows by site" in problem.message


def test_a_group_in_two_subgroups_is_drawn_for_both_at_once():
    groups = np.arange(400) // 20
    draws = Draws.of(400, groups, 0)
    even, odd = (draws_within(draws, groups, np.arange(start, 400, 2)) for start in (0, 1))
    assert (even.unit_count, even.times.tolist()) == (20, odd.times.tolist())
    assert draws_within(draws, groups, np.arange(20)).unit_count == 20  # the rows of its one group


def test_the_biases_of_tasks_do_not_average_out():
    tasks = [TaskResult(score=0, metrics={}, resamples=one, bias=one) for one in ([0.1, 0], [0, 0.3])]
    assert mean_resamples(tasks) == pytest.approx([0, 0.2])


def test_the_interval_of_the_worst_holds_where_plain_resampling_fails(monkeypatch):
    level = CASES["Subgroups: the worst of 6 that are level"]
    assert level(60)[0] >= 0.93
    monkeypatch.setattr("datajoust.scoring.subgroups.bias_of_lowest", lambda *_: 0)
    assert level(30)[0] < 0.8


@pytest.mark.parametrize(
    ("write", "settings"),
    [
        (write_debugging, {"benchmark": "valuation", "steps": 2}),
        (write_debugging, {}),
        (write_acquisition, {"trials": 2}),
    ],
)
def test_a_subgroup_scores_as_if_its_rows_were_all_the_test_rows(tmp_path, write, settings):
    folder = add_subgroups(written(write, tmp_path / "c", **settings), rank_by="worst-subgroup")
    track = datajoust.load(folder).track().resampling()
    [task] = track.evaluate(entry := track.baseline("random")).tasks.values()
    assert task.score in [one.score for one in task.subgroups.values()]
    assert task.subgroups["north"].interval[0] <= task.subgroups["north"].score <= task.subgroups["north"].interval[1]
    names = track.spec.tasks_of("public")[0].test
    np.save(folder / names.vectors, np.array(track.rows(names).vectors[:30]))
    (folder / names.rows).write_text("".join((folder / names.rows).read_text().splitlines(keepends=True)[:31]))
    assert datajoust.load(folder).track().evaluate(entry).score == pytest.approx(task.subgroups["north"].score)


def test_subgroups_point_to_no_wrong_label(tmp_path):
    track = datajoust.load(add_subgroups(written(write_debugging, tmp_path / "c"), rank_by="subgroup-mean")).track()
    result = track.evaluate(track.baseline("random"))
    for one in (result, _figures_only(result, "0" * 64)):  # The second is a harvest's, which has no details to seal.
        shown = one.without_sealed().model_dump_json()
        assert "north" not in shown
        assert '"area_under_curve":' not in shown
