"""Result sets with the irregularities of published ones."""

import io
import json
import random
import re
import tracemalloc
import zipfile

import pytest
from mlperf_logging.result_summarizer.result_summarizer import _compute_olympic_average

import datajoust
from datajoust import Rejected
from datajoust.benchmarks.time_to_accuracy.reported import mlperf
from datajoust.data.archives import WITH_LOGS
from datajoust.data.submission import Submission
from datajoust.prepare.recipe import example_of
from datajoust.scoring.track import Track
from tests.support import written
from tests.support.racing import put

START = 1_650_000_000_000
SYSTEM = json.dumps({"system_name": "box", "framework": "JAX", "costPerHour": 3600})


def event(key, seconds=0, value=None, **metadata):
    record = {"time_ms": START + round(seconds * 1000), "key": key, "value": value, "metadata": metadata}
    return f"7: :::MLLOG {json.dumps(record)}\n"


def run(seconds, value=0.95, status="success", benchmark="bert"):
    opening = [event("submission_benchmark", -9, benchmark), event("run_start")]
    return [*opening, event("eval_accuracy", seconds, value), event("run_stop", seconds, status=status)]


def files_of(*runs, **others):
    texts = {f"result_{n}.txt": "".join(lines) for n, lines in enumerate(runs)} | {"system.json": SYSTEM} | others
    return {name: text.encode() if isinstance(text, str) else text for name, text in texts.items()}


@pytest.fixture(scope="module")
def track(tmp_path_factory):
    example = example_of("time-to-accuracy", "reported")
    return datajoust.load(written(example, tmp_path_factory.mktemp("race") / "race")).track()


def score(track, *runs, others=(), **settings):
    changed = Track(track.spec.model_copy(update=settings), track.files)
    return changed.evaluate(Submission.of_files(files_of(*runs, **dict(others))))


@pytest.mark.parametrize(("benchmark", "count", "dropped"), [("gpt3", 3, 1), ("bert", 40, 1), ("unet3d", 40, 4)])
def test_the_mean_is_that_of_mlperfs_own_package(track, benchmark, count, dropped):
    times = random.Random(count).sample(range(100, 5000), count)
    for failed in range(dropped + 2):
        runs = [run(time, 0.95, "abort" if n < failed else "success", benchmark) for n, time in enumerate(times)]
        if failed > dropped:
            with pytest.raises(Rejected, match=f"{failed} failed runs of {count} make the result void"):
                score(track, *runs)
        else:
            expected = _compute_olympic_average(times[failed:], failed, dropped)
            assert score(track, *runs).score == pytest.approx(expected)


@pytest.mark.parametrize(
    "lines",
    [
        run(5, status="fail"),
        run(5, float("nan"), "Aborted"),
        run(5, 1e9, None),
        run(5)[:3],
        run(5)[:2],
        run(5)[:1],
        [*run(5)[:2], run(5)[2][:-20]],
        ["Segmentation fault\n"],
        [],
    ],
)
def test_a_run_without_a_successful_stop_is_the_slowest(track, lines):
    result = score(track, lines, run(10), run(20), run(60))
    assert result.score == 40
    assert "result_0.txt counts as the slowest" in result.notes[0]


@pytest.mark.parametrize(
    "lines",
    [
        [*run(20)[:2], event("eval_accuracy", 900, 0.95), run(20)[3]],
        [*run(20)[:2], run(20)[3], event("eval_accuracy", 900, 0.95), event("eval_accuracy", 800, 0.2)],
        run(20)[::-1],
        [line for line in run(20) for _ in range(2)],
        [line.rstrip() + "\r" for line in run(20)],
        [event("eval_accuracy", -3, 0.1), event("eval_accuracy", 3, float("nan")), run(3)[2][:-9] + "\n", *run(20)],
        [event("note", 1, "run_stop"), *run(20)],
    ],
)
def test_a_time_is_the_stop_minus_the_start_wherever_the_lines_stand(track, lines):
    assert score(track, lines, run(10), run(60)).score == 20


def test_the_track_names_which_of_several_metrics_counts(track):
    together = [run(time, {"BBOX": 0.38, "SEGM": 0.34}) for time in (10, 20, 60)]
    apart = [
        [*lines[:2], *(event("eval_accuracy", 1, x, metric=m) for m, x in (("FID", 88), ("CLIP", 0.1))), lines[3]]
        for lines in together
    ]
    assert score(track, *together, quality="bbox", target=0.377, out_of=1).score == 20
    assert score(track, *apart, quality="FID", target=90, out_of=None, lower_is_better=True).score == 20
    with pytest.raises(Rejected, match=r"its best is 0\.34"):
        score(track, *together, quality="SEGM", target=0.377, out_of=1)
    with pytest.raises(Rejected, match=r"its best is 0\.1"):
        score(track, *apart, quality="CLIP", target=0.15, out_of=None)
    with pytest.raises(Rejected, match='has BBOX, SEGM, and the track\'s quality is "top1Accuracy"'):
        score(track, *together)


def test_a_scaling_factor_multiplies_time_and_cost(track):
    runs = [run(10), run(20), run(60)]
    result = score(track, *runs, others={"bert/Scaling.json": '\ufeff{"scaling_factor": 1.25}'})
    assert (result.score, result.metrics["cost_usd"]) == (25, 25)
    assert "multiplied by 1.25" in result.notes[0]
    for text in ('{"factor": 2}', '{"scaling_factor": 0}', '{"scaling_factor": "1,035"}', "1.1"):
        with pytest.raises(Rejected, match=r"^scaling\.json, line 1"):
            score(track, *runs, others={"scaling.json": text})


def test_times_in_seconds_do_not_make_a_run_a_thousand_times_as_fast(track):
    in_seconds = [re.sub(r"(\d{10})000", r"\1", line) for line in run(20)]
    with pytest.raises(Rejected, match=r"result_0\.txt, line 2: .* looks like seconds"):
        score(track, in_seconds, run(10), run(60))


def test_only_the_logs_of_one_result_are_its_runs(track):
    runs = [run(10), run(20), run(60)]
    result = score(track, *runs, others={"power/result_0/node_0.txt": event("power_reading"), "x.log": "".join(run(1))})
    assert result.score == 20
    assert "power/result_0/node_0.txt, x.log" in result.notes[0]
    with pytest.raises(Rejected, match=r"several results \(bert, ssd\)"):
        score(track, *runs, run(5, benchmark="ssd"))


@pytest.mark.parametrize("count", [1, 4])
def test_a_log_in_utf16_is_named_and_is_no_failed_run(track, count):
    saved = {f"result_{n}.txt": "".join(run(n + 1)).encode("utf-16") for n in range(count)}
    with pytest.raises(Rejected, match=r"result_0\.txt, line 1: .* not UTF-8"):
        score(track, *map(run, (10, 20, 30, 40)), others=saved)


@pytest.mark.parametrize("block", [7, 64, 1000])
def test_no_record_is_lost_between_blocks(monkeypatch, block):
    content = "".join(f"{'50%' * 40 * n}\r{line}" for n, line in enumerate(run(5) * 3)).encode()
    whole = mlperf.LogScanner().scan(io.BytesIO(content))
    monkeypatch.setattr(mlperf, "_BLOCK_BYTES", block)
    monkeypatch.setattr(mlperf, "_LONGEST_RECORD", 150)
    assert mlperf.LogScanner().scan(io.BytesIO(content)) == whole
    assert [line for line, _ in whole.records] == list(range(1, 13))


def test_a_log_of_40_mb_is_packed_and_read_in_a_few(track, tmp_path):
    noise = b"step 100 of 200\r" * (5 * 2**19)
    folder = put(tmp_path, files_of(run(10), run(60), **{"result_2.txt": noise + "".join(run(20)).encode()}))
    tracemalloc.start()
    try:
        result, peak = track.evaluate(folder), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.score == 20
    assert peak < 10 * 2**20
    assert result.submission_sha256 == Submission.open(folder, WITH_LOGS).sha256


def test_logs_past_the_limits_are_refused(track, tmp_path, monkeypatch):
    with (tmp_path / "result_0.txt").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(Rejected, match="1,024 MB"):
        track.evaluate(tmp_path)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("result_0.txt", "")
        archive.infolist()[0].file_size = 2**30 + 1
    with pytest.raises(Rejected, match="1,024 MB"):
        track.evaluate(Submission("a.zip", buffer.getvalue()))
    monkeypatch.setattr(mlperf, "MOST_MARKS", 10)
    with pytest.raises(Rejected, match="more than 10 :::MLLOG lines"):
        score(track, run(10), run(20), run(60))
