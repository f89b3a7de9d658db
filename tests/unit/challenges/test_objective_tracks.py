"""From `prepare` to a ranked leaderboard, on a site that knows nothing of objectives."""

import io
import zipfile

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_diabetes

import datajoust
from datajoust.kit.writer import write_kit
from datajoust.prepare.images import prepare_images
from datajoust.prepare.noise import Noise
from datajoust.prepare.table import prepare_table
from datajoust.scoring.report_checks import check_result
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.review import audits
from datajoust_challenges.submissions.models import Evaluation
from tests.support.site import send_upload, worked


def diabetes(tmp_path):
    data = load_diabetes(scaled=False)
    table, header = np.column_stack([data.data, data.target]), ",".join([*data.feature_names, "target"])
    np.savetxt(source := tmp_path / "diabetes.csv", table, "%g", ",", header=header, comments="")
    prepare_table(source, tmp_path / "c", seed=0, assess=False, noise=Noise(rate=0.2))


def coloured_squares(tmp_path, benchmark):
    """Each is red, green or both, and a listing says so in a column for each."""
    rng, lines = np.random.default_rng(0), ["file_name,red,green"]
    (source := tmp_path / "squares").mkdir()
    for number, flags in enumerate(rng.integers(2, size=(80, 2)).tolist()):
        pixels = 40 * np.array([*flags, 0]) + rng.integers(200, size=(4, 4, 3))
        Image.fromarray(pixels.astype(np.uint8)).save(source / f"{number}.png")
        lines.append(f"{number}.png,{flags[0]},{flags[1]}")
    (source / "metadata.csv").write_text("\n".join(lines))
    options = {"label": "red,green", "objective": "multilabel", "embedder": "pixels", "media": True}
    prepare_images(source, tmp_path / "c", benchmark=benchmark, seed=0, assess=False, **options)


@pytest.mark.parametrize(
    ("prepare", "detail", "is_ascending"),
    [
        (diabetes, "Residuals", True),
        (lambda path: coloured_squares(path, "selection"), "By class", False),
        (lambda path: coloured_squares(path, "creation"), "By class", False),
    ],
)
def test_a_prepared_challenge_is_ranked_shown_and_given_out(
    db, sent, tmp_path, client, person, prepare, detail, is_ascending
):
    prepare(tmp_path)
    board = publish_folder(folder := tmp_path / "c").challenge.current_round().boards.get()
    track, scores = datajoust.load(folder).track(), {}
    for team in list(track.baselines.methods)[:3]:
        submission = send_upload(person(team), board, entry := track.baseline(team))
        worked(submission.evaluations.get())
        scores[team] = track.evaluate(entry).score
    rows = [row for row in client.get("/api/v1/challenges/c/leaderboard").json()["items"] if not row["baseline"]]
    assert [row["score"] for row in rows] == pytest.approx(sorted(scores.values(), reverse=not is_ascending))
    assert all(row["interval"][0] <= row["score"] <= row["interval"][1] for row in rows)
    assert client.get("/challenges/c/leaderboard/").status_code == 200
    client.force_login(person(team))
    assert detail in client.get(submission.get_absolute_url()).text
    if prepare is not diabetes:
        assert client.get("/challenges/c/browse/round-1/main/images/pool/").text.count("<img") >= 10
    check_result(track.resampling().evaluate(entry), track)  # as from an own worker
    write_kit(file := io.BytesIO(), "c", [track])
    zipfile.ZipFile(file).extractall(tmp_path / "kit")
    assert datajoust.load(tmp_path / "kit").track().evaluate(entry).metrics == track.evaluate(entry, "dev").metrics


def test_an_audit_judges_an_error_by_its_size(db, sent, tmp_path):
    diabetes(tmp_path)
    rerun = Evaluation(version=publish_folder(tmp_path / "c").challenge.boards().get().version, state="scored")
    pairs = [(5e7, 5e7 + 1e-6), (5e7, 5e7 + 1), (2e-10, 3e-10)]
    assert [audits._verdict(rerun, {"public": pair}) for pair in pairs] == ["reproduced", "differs", "differs"]
