"""DataPerf's layouts, written here, so that the importers are tested without the reference material."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

import datajoust
from tests.support import blobs


def write_parquet(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


@pytest.fixture
def speech(tmp_path):
    root, rng = tmp_path / "source/dataperf_pt_data", np.random.default_rng(0)
    for split, listing in {"train": "allowed_training_set.yaml", "eval": "eval.yaml"}.items():
        for word in ("yes", "no", "other"):
            clips = [f"{word}/{split}{n}.wav" for n in (2, 0, 3, 1)]
            write_parquet(
                root / f"{split}_embeddings/{word}.parquet",
                clip_id=clips,
                mswc_embedding_vector=list(rng.random((4, 5))),
            )
        names = {word: [f"{word}/{split}{n}.wav" for n in range(3)] for word in ("yes", "no", "other")}
        (root / listing).write_text(
            f"targets:\n  yes: {names['yes']}\n  no: {names['no']}\nnontargets: {names['other']}\n"
        )
    return root


def test_speech_keeps_listed_clips_in_file_order(cli, speech, tmp_path):
    assert cli("import", "dataperf-speech", speech.parent, tmp_path / "c").code == 0
    challenge = datajoust.load(tmp_path / "c")
    assert [(track.name, track.spec.cap) for track in challenge.tracks] == [("pt-25", 25), ("pt-60", 60)]
    track = challenge.track("pt-25")
    task = track.spec.tasks[0]
    assert task.classes == ["nontarget", "no", "yes"]
    pool = track.rows(task.pool)
    assert pool.ids(np.arange(4)) == ["no/train2.wav", "no/train0.wav", "no/train1.wav", "yes/train2.wav"]
    stored = pq.read_table(speech / "train_embeddings/no.parquet")["mswc_embedding_vector"].to_pylist()
    assert pool.vectors[2].tolist() == np.float32(stored[3]).tolist()
    assert set(task.public.names) <= set(track.visible_files)
    assert list(json.loads(track.baseline("random").content)) == ["targets", "nontargets"]


def test_speech_names_a_listed_clip_that_has_no_embedding(cli, speech, tmp_path):
    listing = speech / "eval.yaml"
    listing.write_text(listing.read_text().replace("no/eval1", "no/eval9"))
    run = cli("import", "dataperf-speech", speech, tmp_path / "c")
    assert run.code == 1
    assert "no/eval9.wav" in run.err
    assert not (tmp_path / "c").exists()


def test_vision_with_a_pool_in_parts_scores_as_plain_scikit_learn(cli, tmp_path):
    source, rng = tmp_path / "source", np.random.default_rng(0)
    (pool, labels), (test, truth) = blobs(rng, 60, 2), blobs(rng, 40, 2)
    ids = [f"{n:05d}e1" for n in range(60)]
    for part, rows in enumerate([slice(0, 25), slice(25, 60)]):
        write_parquet(source / f"d/pool.parquet/part-{part}.parquet", ImageID=ids[rows], embedding=list(pool[rows]))
    write_parquet(
        source / "d/t.parquet", ImageID=list(map(str, range(40))), Confidence=truth * 1.0, embedding=list(test)
    )
    (source / "task_setup.yaml").write_text(
        "data_dir: d\nemb_file: pool.parquet\neval_tasks: [Hawk]\nHawk: [unused.csv, t.parquet]\n"
    )
    assert cli("import", "dataperf-vision", source, tmp_path / "c").code == 0
    (tmp_path / "Hawk.csv").write_text(
        "ImageID,Confidence\n" + "".join(f"{ids[n]},{labels[n]}\n" for n in range(10, 50))
    )
    predicted = LogisticRegression().fit(pool[10:50].astype(float), labels[10:50]).predict(test)
    result = datajoust.load(tmp_path / "c").track().evaluate(tmp_path / "Hawk.csv")
    assert result.score == pytest.approx(f1_score(truth, predicted))
