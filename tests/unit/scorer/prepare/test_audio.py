import csv
import io
import json
from importlib.metadata import version
from operator import attrgetter

import numpy as np
import pytest

import datajoust
from tests.support import require_module

PITCHES = {"high": 2500, "low": 300, "no": 900, "yes": 1500}


def tone(pitch, rate, rng):
    time = np.arange(int(rate * rng.uniform(0.2, 0.4))) / rate
    return 0.4 * np.sin(2 * np.pi * pitch * rng.uniform(0.95, 1.05) * time) + 0.01 * rng.normal(size=len(time))


@pytest.fixture
def clips(tmp_path):
    """Each word is a pitch, recorded at mixed rates, in mono and stereo, in two formats."""
    require_module("torchaudio")
    import soundfile

    rng = np.random.default_rng(0)
    for word, pitch in PITCHES.items():
        (tmp_path / "clips" / word).mkdir(parents=True)
        for n in range(20):
            rate = [8000, 16000, 44100][n % 3]
            samples = np.column_stack([tone(pitch, rate, rng)] * (1 + n % 2))
            soundfile.write(tmp_path / "clips" / word / f"{n}.{['wav', 'FLAC'][n % 2]}", samples, rate)
    return tmp_path / "clips"


def sources(folder):
    with (folder / "sources.csv").open() as file:
        return {row["file"]: (row["id"], row["split"]) for row in csv.DictReader(file)}


def baseline_score(cli, folder):
    assert cli("baseline", folder, "random", "--output", folder / "entry").code == 0
    return json.loads(cli("evaluate", folder, folder / "entry", "--json").out)["score"]


def test_clips_become_a_sound_challenge(cli, clips, tmp_path):
    (clips / "yes/broken.wav").write_bytes(b"RIFF")
    (clips / "yes/notes.txt").write_text("a note")
    (clips / "yes/.DS_Store").write_text("litter")
    for n in range(6):
        (clips / f"no/copy{n}.wav").write_bytes((clips / "no/0.wav").read_bytes())
    run = cli("prepare", "audio", clips, tmp_path / "c", "--seed", 1)
    assert run.code == 0
    assert sorted(line.split(":")[0] for line in run.err.splitlines()) == [
        "Left out yes/broken.wav",
        "Left out yes/notes.txt",
    ]
    placed = sources(tmp_path / "c")
    assert len(placed) == 86
    assert len({split for name, (_, split) in placed.items() if "copy" in name or name == "./no/0.wav"}) == 1
    assert baseline_score(cli, tmp_path / "c") > 0.95
    assert np.load(tmp_path / "c/data/pool.npy").mean(axis=0) == pytest.approx(0, abs=1e-4)
    assert "sources.csv" not in datajoust.load(tmp_path / "c").track().files.names


def test_keywords_cap_and_seed(cli, clips, tmp_path):
    for name, seed in {"a": ["--seed", 1], "b": ["--seed", 1], "c": [], "d": []}.items():
        assert (
            cli(
                "prepare", "audio", clips, tmp_path / name, "--keywords", "YES, no", "--cap", 9, "--no-assess", *seed
            ).code
            == 0
        )
    spec = datajoust.load(tmp_path / "a").track().spec
    assert (spec.tasks[0].classes, spec.cap) == (["nontarget", "no", "yes"], 9)
    assert sources(tmp_path / "a") == sources(tmp_path / "b")
    assert sources(tmp_path / "c") != sources(tmp_path / "d")


def test_resampling_gives_one_sound_the_same_vector_at_any_rate(tmp_path):
    require_module("torchaudio")
    import soundfile

    from datajoust.data.media.clips import read_clip
    from datajoust.prepare.embedders.standard import Mfcc

    def embed(pitch, rate):
        soundfile.write(tmp_path / "a.wav", np.cos(2 * np.pi * pitch * np.arange(rate) / rate) / 2, rate, "FLOAT")
        with (tmp_path / "a.wav").open("rb") as file:
            return Mfcc().embed_batch([read_clip(file)])[0]

    reference = embed(1000, 16000)
    for rate in (48000, 44101):
        assert np.linalg.norm(embed(1000, rate) - reference) < 0.2 * np.linalg.norm(embed(333, 16000) - reference)


def test_unusable_sources_are_refused_and_leave_nothing(cli, clips, tmp_path):
    assert "a subfolder of clips" in cli("prepare", "audio", clips / "yes", tmp_path / "c").err
    assert 'keyword "maybe"' in cli("prepare", "audio", clips, tmp_path / "c", "--keywords", "maybe").err
    for path in sorted((clips / "low").iterdir())[2:]:
        path.unlink()
    assert "low has 2" in cli("prepare", "audio", clips, tmp_path / "c").err
    assert not (tmp_path / "c").exists()


def test_without_the_extra_it_says_what_to_install(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("datajoust.core.registry.version", lambda name: version(f"absent-{name}"))
    for word in ("a", "b"):
        (tmp_path / "clips" / word).mkdir(parents=True)
        (tmp_path / "clips" / word / "1.wav").touch()
    assert '"models" extra' in cli("prepare", "audio", tmp_path / "clips", tmp_path / "c").err


def test_common_voice_is_split_by_speaker(cli, clips, tmp_path):
    (source := tmp_path / "en").joinpath("clips").mkdir(parents=True)
    lines, speakers = ["client_id\tpath\tsentence\tup_votes"], {}
    for number, path in enumerate(sorted(clips.glob("*/*"))):
        name = path.rename(source / "clips" / f"voice_{number}{path.suffix}").name
        # Nothing is quoted, so this mark must not swallow the lines below.
        sentence = {"high": '"Up we go', "low": "Down", "no": "No.", "yes": ["yes", "Yes!"][number % 2]}[
            path.parent.name
        ]
        speakers[f"./clips/{name}"] = f"speaker{number % 10}"
        lines.append(f"speaker{number % 10}\t{name}\t{sentence}\t2")
    (source / "validated.tsv").write_text("\n".join([*lines, "speaker1\tgone.mp3\tno\t2"]))
    run = cli("prepare", "audio", source, tmp_path / "c", "--keywords", "yes,no", "--json")
    report = json.loads(run.out)
    assert [name.lower() for name in report["classes"]] == ["nontarget", "no", "yes"]
    assert np.sum(list(report["counts"].values()), axis=0).tolist() == [40, 20, 20]
    assert report["left_out"] == {"validated.tsv, line 82": 'there is no file "gone.mp3"'}
    assert len({(speakers[name], split) for name, (_, split) in sources(tmp_path / "c").items()}) == 10
    public = (tmp_path / "c/data/public.csv").read_text()
    assert public.startswith("id,label,group\n")
    assert "speaker" not in public
    assert (tmp_path / "c/data/pool.csv").read_text().startswith("id,label\n")


def test_clips_are_given_out_in_one_form_and_can_be_sent_back(cli, clips, tmp_path):
    import soundfile

    assert cli("prepare", "audio", clips, tmp_path / "c", "--benchmark", "creation", "--no-assess").code == 0
    track = datajoust.load(tmp_path / "c").track()
    pool = track.rows(track.spec.task.pool)
    forms = {
        (suffix, *attrgetter("samplerate", "channels")(soundfile.info(io.BytesIO(content))))
        for suffix, content in map(pool.media, track.task().pool.ids)
    }
    assert forms == {(".wav", 16000, 1)}
    assert track.evaluate(track.baseline("augmented")).score > 0.9
    assert "torchaudio" in track.description.requirements
    soundfile.write(tmp_path / "long.flac", np.zeros(61 * 8000), 8000)
    with pytest.raises(datajoust.Rejected, match="position 1: this file is longer than 60 seconds"):
        track.validate([(clips / "no/0.wav", "no"), (tmp_path / "long.flac", "yes")])
