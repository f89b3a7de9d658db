import pytest

import datajoust
from datajoust_platform.demo.challenges import CHALLENGES, write_demo


@pytest.mark.thorough
@pytest.mark.parametrize(
    "name", [pytest.param(one, marks=[pytest.mark.slow] if "network" in one else []) for one in CHALLENGES]
)
@pytest.mark.any_database
def test_the_best_baseline_clearly_beats_random(tmp_path, name):
    track = datajoust.load(write_demo(name, tmp_path)).tracks[0]
    sign = 1 if track.measure.higher_is_better else -1
    scores = {baseline: sign * track.evaluate(track.baseline(baseline)).score for baseline in track.baselines.methods}
    assert max(scores.values()) > scores["random"] + 0.05


def test_every_spoken_command_that_teams_get_can_be_heard(tmp_path):
    task = datajoust.load(folder := write_demo("spoken-commands", tmp_path)).tracks[0].task()
    for rows in (task.pool, task.dev):
        assert {rows.source.media(one)[0] for one in rows} == {".mp3"}
    assert sum(path.stat().st_size for path in folder.glob("data/*-media.zip")) < 2**20
