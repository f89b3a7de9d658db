import json

import numpy as np
import pytest

import datajoust
from datajoust.benchmarks.debugging import scoring as debugging
from datajoust.data.rows import RowSet
from datajoust.metrics import Outcome
from datajoust.resampling.draws import Draws
from datajoust.results import Measure
from tests.support import id_list, selection_folder, write_acquisition, write_debugging, written
from tests.support.plain import of_board


def noisy(rng, count, classes=3, right=0.7):
    truth = rng.integers(classes, size=count)
    return Outcome(truth, np.where(rng.random(count) < right, truth, (truth + 1) % classes), classes)


@pytest.mark.parametrize(("write", "settings"), [(write_debugging, {}), (write_acquisition, {"trials": 2})])
def test_a_resample_scores_as_a_test_set_of_its_rows_does(tmp_path, monkeypatch, write, settings):
    monkeypatch.setattr(Draws, "stretch", 1)
    monkeypatch.setattr("datajoust.resampling.spread.FEW", -1)
    monkeypatch.setattr("datajoust.resampling.spread.ENOUGH", 0)
    track = datajoust.load(written(write, tmp_path / "c", **settings)).track().resampling()
    entry, [task] = track.baseline("random"), track.spec.tasks_of("public")
    stored, test, figure = track.evaluate(entry).resamples, track.rows(task.test), track.measure.name
    if write is write_debugging:
        whole = (slice(None), track.draws(track.rows(task.test)))
        stored, figure = debugging.repair_curves(track, task, np.arange(30), [whole])[0][0][-1, 1:], "accuracy_after"
    assert np.std(stored) > 0
    for number in range(6):
        rows, plain = track.draws(test).rows_of(number), datajoust.load(tmp_path / "c").track()
        drawn: RowSet = plain.rows(task.test)
        drawn.table, drawn.vectors = test.table.take(rows), test.vectors[rows]
        assert plain.evaluate(entry).metrics[figure] == pytest.approx(stored[number])


def test_the_draws_of_a_seed_never_change():
    draws = Draws.of(5, None, seed=7)
    assert (draws.unit_of_row.tolist(), draws.times[0].tolist()) == ([0, 3, 2, 1, 4], [1, 2, 0, 1, 1])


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
