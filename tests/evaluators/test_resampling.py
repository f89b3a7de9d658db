import json
from dataclasses import replace

import numpy as np
import pytest

import datajoust
from datajoust.benchmarks.debugging import scoring as debugging
from datajoust.folder.rowset import RowSet
from datajoust.metrics import METRICS, Outcome, accuracy, macro_f1
from datajoust.resampling.certainty import interval, of_board
from datajoust.resampling.classification import one_by_one, resampled
from datajoust.resampling.draws import Draws
from datajoust.results import Measure
from tests.support import blobs, id_list, selection_folder, write_acquisition, write_debugging, written


def noisy(rng, count, classes=3, right=0.7):
    truth = rng.integers(classes, size=count)
    return Outcome(truth, np.where(rng.random(count) < right, truth, (truth + 1) % classes), classes)


@pytest.mark.parametrize(
    ("name", "classes"),
    [(name, n) for name in METRICS.names() for n in (2, 4) if n == 2 or not METRICS.get(name).binary_only],
)
def test_each_metric_is_resampled_as_its_plain_form_is(name, classes, monkeypatch):
    monkeypatch.setattr("datajoust.resampling.classification.COUNT", 25)
    rng = np.random.default_rng(classes)  # So few rows that resamples miss classes, and with tied scores.
    outcome = replace(noisy(rng, 9, classes), scores=rng.integers(4, size=(9, classes)).astype(float))
    draws = Draws.of(9, np.array([0, 0, 1, 2, 3, 4, 5, 5, 6]), seed=1)
    draws = replace(draws, times=draws.times[:25])
    assert resampled(METRICS.get(name), [outcome], draws) == pytest.approx(
        one_by_one(METRICS.get(name), outcome, draws), abs=1e-6
    )


@pytest.mark.parametrize(
    ("write", "settings"),
    [(write_debugging, {}), (write_debugging, {"conventions": "dataperf-2023"}), (write_acquisition, {})],
)
def test_a_resample_scores_as_a_test_set_of_its_rows_does(tmp_path, monkeypatch, write, settings):
    monkeypatch.setattr(Draws, "widened", lambda _, values, score: values.tolist())
    track = datajoust.load(written(write, tmp_path / "c", **settings)).track().resampling()
    entry, [task] = track.baseline("random"), track.spec.tasks_of("public")
    stored, test = track.evaluate(entry).resamples, track.rows(task.test)
    assert np.std(stored) > 0
    for number in range(6):
        rows, plain = track.draws(test).rows_of(number), datajoust.load(tmp_path / "c").track()
        drawn: RowSet = plain.rows(task.test)
        drawn.table, drawn.vectors = test.table.take(rows), test.vectors[rows]
        assert plain.evaluate(entry).score == pytest.approx(stored[number])


def test_the_draws_of_a_seed_never_change():
    draws = Draws.of(5, None, seed=7)
    assert (draws.unit_of_row.tolist(), draws.times[0].tolist()) == ([0, 3, 2, 1, 4], [1, 2, 0, 1, 1])


def coverage(metric, rows, group_size):
    """How often the interval holds the score on endless rows. Rows of a group share their chance of being right."""
    rng, held, trials = np.random.default_rng(0), 0, 400 if group_size == 1 else 3000
    groups = np.arange(rows) // group_size if group_size > 1 else None
    draws = Draws.of(rows, groups, seed=0)
    for _ in range(trials):
        outcome = noisy(rng, rows, right=0.7 if groups is None else rng.uniform(0.45, 0.95, groups.max() + 1)[groups])
        score = metric.compute(outcome)
        low, high = interval(draws.widened(resampled(metric, [outcome], draws), score), score, metric)
        held += low <= 0.7 <= high
    return held / trials


@pytest.mark.parametrize(
    ("metric", "rows", "group_size"),
    [(accuracy, 200, 1), (macro_f1, 200, 1), (accuracy, 20_000, 1), (accuracy, 2000, 50), (accuracy, 600, 100)],
)
def test_intervals_hold_the_truth_about_95_times_in_100(metric, rows, group_size):
    print(found := coverage(metric, rows, group_size))
    assert 0.92 <= found <= 0.98


def test_the_interval_of_a_fraction_repaired_holds_the_truth(tmp_path):
    """The truth is the score on 20,000 test rows, of which each trial sees 500."""
    track = datajoust.load(written(write_debugging, tmp_path / "repair", rows=120, noise={"rate": 0.45})).track()
    task, rng, held = track.spec.tasks[1], np.random.default_rng(0), 0
    train, (vectors, labels) = track.rows(task.train), blobs(rng, 20_000, 3, spread=0.8)
    given, truth, model = train.labels(task.classes), debugging.true_labels(track, task), track.spec.model.build()
    inspected = np.append(0, np.flatnonzero(given != truth) + 1)
    repaired = (np.where(np.arange(120) < count, truth, given) for count in inspected)
    hits = np.array([model.hits(np.array(train.vectors), one, [0], vectors, labels)[0] for one in repaired], float)

    def fractions(curves):
        return debugging._steps_to_target(track.spec, curves, inspected) / 120

    [true_score], draws = fractions(hits.mean(axis=1, keepdims=True)), Draws.of(500, None, seed=0)
    for _ in range(200):
        seen = hits[:, rng.choice(20_000, 500)]
        [score], spread = (
            fractions(seen.mean(axis=1, keepdims=True)),
            draws.means(np.array([*map(draws.by_unit, seen)])),
        )
        low, high = interval(draws.widened(fractions(spread), score), score, track.measure)
        held += low - 1e-9 <= true_score <= high + 1e-9
    print(true_score, held / 200)
    assert true_score > 0
    assert held / 200 >= 0.9


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_a_board_says_who_can_be_told_apart(higher_is_better):
    rng = np.random.default_rng(0)
    luck, merits = rng.normal(0, 0.05, 1000), np.array([0.7, 0.7, 0.69, 0.68, 0.5, 0.495])
    # The third is close and varies by itself. The fourth is always just behind, which only pairing can tell.
    own = np.outer([0, 0, 1, 0, 0, 1], rng.normal(0, 0.02, 1000))
    scores, resamples = (one if higher_is_better else 1 - one for one in (merits, merits[:, None] + luck + own))
    measure = Measure(name="m", title="M", higher_is_better=higher_is_better)
    found = of_board(scores, resamples, [False, False, False, False, True, False], measure)
    assert [one.may_lead for one in found] == [True, True, True, False, False, False]
    assert [one.beats_baselines for one in found] == [True, True, True, True, None, False]
    assert [one.rank_range for one in found] == [(1, 2), (1, 2), (1, 4), (3, 4), None, (5, 5)]
    assert found[0].interval == pytest.approx((scores[0] - 0.098, scores[0] + 0.098), abs=0.01)


def test_evaluate_resamples_when_asked_and_by_group(cli, tmp_path):
    folder, entry = selection_folder(tmp_path / "c"), tmp_path / "entry.csv"
    entry.write_bytes(id_list(range(12)))
    assert "interval" not in cli("evaluate", folder, entry).out + cli("evaluate", folder, entry, "--json").out
    assert "95% interval: 0." in cli("evaluate", folder, entry, "--interval").out
    result = json.loads(cli("evaluate", folder, entry, "--interval", "--json").out)
    assert result["interval"][0] < result["score"] < result["interval"][1]
    assert "resamples" not in str(result)
    header, *lines = (rows := folder / "data/first/public.csv").read_text().splitlines()
    rows.write_text("\n".join([f"{header},Group", *(f"{line},{n % 6 or ''}" for n, line in enumerate(lines))]))
    track = datajoust.load(folder).track().resampling()
    assert track.draws(track.rows(track.spec.tasks[0].public)).unit_count == 5 + 14
