"""Intervals and badges against known truths. `python -m benchmarks.intervals` runs the simulations in full."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

import datajoust
from benchmarks.intervals import CASES, TRIALS
from datajoust.benchmarks.time_to_accuracy.figures import Amount
from datajoust.metrics import Outcome, accuracy, macro_f1
from datajoust.objectives.classification import Classification
from datajoust.objectives.measurement import Measurement
from datajoust.resampling.certainty import interval
from datajoust.resampling.classification import resampled
from datajoust.resampling.crossings import first_steps, first_touches
from datajoust.resampling.draws import Draws
from datajoust.results import TaskResult, mean_resamples
from tests.support import id_list, selection_folder, write_acquisition, write_debugging, write_selection, written
from tests.support.plain import of_board
from tests.support.racing import write_data_only

SGD = {"model": {"name": "softmax_sgd", "parameters": {"rate": 5}}}


def with_errors(errors, rows):
    truth = np.arange(rows) % 2
    return Outcome(truth, truth ^ (np.arange(rows) < errors), 2)


@pytest.mark.parametrize(("rows", "rate"), [(100, 0.01), (100, 0.03), (200, 0.005), (50, 0.02), (20, 0.05)])
@pytest.mark.parametrize("metric", [accuracy, replace(accuracy, name="plug-in")], ids=["built-in", "plug-in"])
def test_few_errors_are_held_as_often_as_promised(rows, rate, metric):
    draws, held = Draws.of(rows, None, 0), 0
    for errors in range(10):
        result = Measurement(Classification(), [metric], [with_errors(errors, rows)], draws).result()
        low, high = interval(result.resamples, result.score, metric)
        held += binom.pmf(errors, rows, rate) * (low <= 1 - rate <= high)
    assert 0.94 <= held <= (0.995 if metric is accuracy else 1)


@pytest.mark.parametrize("metric", [accuracy, macro_f1])
def test_a_score_with_many_errors_is_resampled_plainly(metric):
    outcomes, draws = [with_errors(60, 300)], Draws.of(300, None, 0)
    result = Measurement(Classification(), [metric], outcomes, draws).result()
    assert result.resamples == pytest.approx(draws.widened(resampled(metric, outcomes, draws), result.score))


def test_the_tasks_of_a_track_share_one_unseen_row():
    tasks = [TaskResult(score=1, metrics={}, resamples=[1 - pull], unseen=[-pull]) for pull in (0.1, 0.3, 0.2)]
    assert mean_resamples(tasks) == pytest.approx([0.9])


@pytest.mark.parametrize(
    ("name", "trials"),
    [
        ("Macro F1, a class of 5 rows", 150),
        ("Difference in the F1 of a class of 5 rows", 100),
        ("Board: none beats an equal baseline, 300 rows", 20),
        ("Board: the best is level with the leader, 300 rows", 20),
    ],
)
def test_a_short_simulation_is_right(name, trials):
    assert CASES[name](trials)[0] >= 0.94


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_a_full_simulation_is_right(name):
    assert CASES[name](TRIALS)[0] >= (0.95 if name.startswith("Board") else 0.93 if "Ordinary" in name else 0.94)


@pytest.mark.parametrize(
    ("write", "settings"), [(write_selection, {}), (write_acquisition, {"trials": 1}), (write_debugging, {"rows": 12})]
)
def test_spare_seeds_widen_the_spread_and_change_no_score(tmp_path, monkeypatch, write, settings):
    track = datajoust.load(written(write, tmp_path / "c", **SGD, **settings)).track()
    entries = [track.baseline("random", seed) for seed in range(3)]
    results = list(map(track.resampling().evaluate, entries))
    assert results[0].model_dump() == track.evaluate(entries[0]).model_dump()
    monkeypatch.setattr("datajoust.models.FixedModel.fewest_runs", 1)
    without = map(track.resampling().evaluate, entries)
    assert sum(np.std(one.resamples) for one in results) > sum(np.std(one.resamples) for one in without)


def test_a_resample_that_touches_the_target_by_chance_has_not_reached_it():
    is_reached = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0]], dtype=bool)
    assert (first_touches(is_reached).tolist(), first_steps(is_reached).tolist()) == ([0, 1, 2], [0, 3, 4])


def test_few_test_rows_put_off_the_end_of_a_data_only_interval(tmp_path, monkeypatch):
    track = datajoust.load(written(write_data_only, tmp_path / "c", target=0.65)).track().resampling()
    later = track.evaluate(track.baseline("random"))
    monkeypatch.setattr("datajoust.benchmarks.time_to_accuracy.data_only.progress._SMOOTH_UNITS", 0)
    earlier = track.evaluate(track.baseline("random"))
    assert later.score == earlier.score
    delays = np.subtract(later.resamples, earlier.resamples)
    assert delays.min() == 0 < delays.max()


def test_a_model_without_a_seed_gets_no_spare_ones(tmp_path):
    assert datajoust.load(selection_folder(tmp_path / "c")).track().resampling().spare_seeds == []


def test_the_ends_of_an_interval_are_not_the_places_of_wrong_labels(tmp_path, monkeypatch):
    monkeypatch.setattr(Draws, "stretch", 1)
    track = datajoust.load(written(write_debugging, tmp_path / "c", rows=60, noise={"rate": 0.5})).track().resampling()
    rows = np.array(track.evaluate({"open": range(60)}).resamples) * 60
    assert not np.isclose(rows, rows.round(), rtol=0, atol=1e-9).any()


def margins(sizes, teams):
    """A board whose first rows are these many standard errors above all the rest."""
    scores = 0.5 + 0.01 * np.append(sizes, np.zeros(teams + 1 - len(sizes)))
    noise = np.random.default_rng(0).normal(0, 0.01 / 2**0.5, (teams + 1, 1000))
    return of_board(scores, scores[:, None] + noise, [False] * teams + [True], accuracy)


def test_a_badge_takes_a_wider_margin_among_more_teams():
    assert [one.beats_baselines for one in margins([5, 2.8], 2)] == [True, True, None]
    assert [one.beats_baselines for one in margins([5, 2.8], 200)[:2]] == [True, False]
    assert [one.may_lead for one in margins([2.8], 2)] == [True, False, False]
    assert np.mean([one.may_lead for one in margins([2.8], 200)]) > 0.9
    assert sum(one.may_lead for one in margins([5.5], 200)) == 1


def test_a_team_must_beat_every_baseline_and_not_only_the_luckiest():
    luck, other = np.random.default_rng(0).normal(0, 0.02, (2, 1000))
    scores = np.array([0.71, 0.7, 0.69])
    assert not of_board(scores, scores[:, None] + [luck, luck, other], [False, True, True], accuracy)[0].beats_baselines


def test_what_misses_its_target_is_behind_a_leader_that_sometimes_does():
    measure, at_times = Amount(name="examples", title="Examples", missed=120, bounds=(0, 120)), np.arange(1000) < 100
    resamples = np.array([np.where(at_times, 121.5, 30), np.where(at_times, 50, 120), np.full(1000, 120)])
    leader, missed, baseline = of_board(np.array([30.0, 120, 120]), resamples, [False, False, True], measure)
    assert (leader.interval, leader.rank_range, leader.beats_baselines) == ((30, 120), (1, 1), False)
    assert (missed.interval, missed.rank_range, missed.may_lead, missed.beats_baselines) == (None, None, False, False)
    assert (baseline.interval, measure.format_ends(*leader.interval)) == (None, ("30.0000 or more", ""))


def test_the_command_line_says_a_miss_once(cli, tmp_path):
    folder = written(write_data_only, tmp_path / "c", target=0.65)
    (missed := tmp_path / "missed.csv").write_bytes(id_list([0, 1]))
    (reached := tmp_path / "reached.csv").write_bytes(id_list(range(30)))
    said = cli("evaluate", folder, missed, "--interval", "--html", tmp_path / "report.html").out
    assert (said.count("Not reached"), "interval" in said) == (1, False)
    assert (tmp_path / "report.html").read_text().count("Not reached") == 1
    assert json.loads(cli("evaluate", folder, missed, "--interval", "--json").out)["interval"] is None
    said = cli("compare", folder, missed, reached).out
    assert (said.count("Not reached"), "interval" in said, "only the second reaches" in said) == (1, False, True)
