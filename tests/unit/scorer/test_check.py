import os
import shutil

import numpy as np
import pytest

import datajoust
from datajoust.data import files
from datajoust.data.rows import write_rows
from tests.support import editing, selection_folder


@pytest.fixture
def folder(tmp_path):
    return selection_folder(tmp_path / "challenge")


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def report(folder):
    """Each problem's rule, and the text of the YAML line that it points at."""
    lines = (folder / "challenge.yaml").read_text().splitlines()
    return [(problem.rule, lines[problem.line - 1].strip()) for problem in datajoust.check(folder)]


def test_every_mistake_is_reported_at_once_with_its_line(folder):
    yaml = folder / "challenge.yaml"
    replace(yaml, "name: challenge", "name: My Challenge")
    replace(yaml, "pages/rules.md", "pages/gone.md")
    replace(yaml, "cap: 30", "cap: many\n    metrik: f1\n    model: {name: svc, parameters: {C: -1}}")
    replace(yaml, "labels: given", "labels: maybe")
    replace(yaml, "data/first/dev.npy", "data/first/gone.npy")
    replace(yaml, "title: Round 1", "closes: 2030-01-01\n    tracks: [mian]")
    replace(folder / "data/first/public.csv", "public-0,", "p5,")
    replace(folder / "data/first/private.csv", ",cat", ",emu")
    assert report(folder) == [
        ("invalid-value", "name: My Challenge"),
        ("missing-file", "rules: pages/gone.md"),
        ("invalid-value", "labels: maybe"),
        ("invalid-value", "cap: many"),
        ("unknown-key", "metrik: f1"),
        ("invalid-value", "model: {name: svc, parameters: {C: -1}}"),
        ("missing-file", "vectors: data/first/gone.npy"),
        ("shared-rows", "public:"),
        ("unknown-label", "rows: data/first/private.csv"),
        ("invalid-value", "closes: 2030-01-01"),
        ("unknown-track", "tracks: [mian]"),
    ]
    text = "\n".join(map(str, datajoust.check(folder)))
    assert 'tracks[0].metrik: there is no such setting; did you mean "metric"?' in text
    assert "tracks[0].tasks[0].public: shares 1 row with pool (same id): p5" in text


def test_a_broken_task_does_not_hide_or_misplace_the_next(tmp_path):
    folder = selection_folder(tmp_path / "c", tasks=["a", "b"])
    replace(folder / "challenge.yaml", "classes: [cat, dog, owl]", "classes: [cat, cat]")
    (folder / "data/b/dev.csv").unlink()
    assert report(folder) == [("invalid-value", "classes: [cat, cat]"), ("missing-file", "rows: data/b/dev.csv")]


def test_a_copied_vector_is_found_under_another_id_and_type(folder):
    test = np.load(folder / "data/first/private.npy").astype(float)
    test[4] = np.load(folder / "data/first/pool.npy")[7]
    np.save(folder / "data/first/private.npy", test)
    [problem] = datajoust.check(folder)
    assert problem.message.endswith("private: shares 1 row with pool (same vector): p7")


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        (lambda vectors: vectors[:-1], "row-count"),
        (lambda vectors: vectors[:, :-1], "dimensions"),
        (lambda vectors: vectors[:, 0], "vectors"),
        (lambda vectors: np.where(vectors > 3, np.nan, vectors), "not-finite"),
        (lambda vectors: vectors.astype(object), "file-type"),  # a pickle, which must never be loaded
    ],
)
def test_faults_in_vectors(folder, change, rule):
    np.save(folder / "data/first/public.npy", change(np.load(folder / "data/first/public.npy")))
    assert report(folder) == [(rule, "vectors: data/first/public.npy")]


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("format: 1", "format: 2", "invalid-value"),
        ("cap: 30", "cap: 30\n    cap: 40", "repeated-key"),
        ("cap: 30", "cap: [30", "syntax"),
        ("cap: 30", 'cap: "\\UFFFFFFFF"', "syntax"),
        ("cap: 30", "cap: 30\n    metric: f1", "metric"),
        ("cap: 30", "cap: 30\n    model: os.system", "invalid-value"),
        ("cap: 30", "cap: 30\n    model: {name: knn, parameters: {k: 3}}", "unknown-key"),
        ("labels: given", "labels: supplied", "pool-labels"),
        ("benchmark: selection", "benchmark: selektion", "invalid-value"),
        ("data/first/dev.csv", "../outside.csv", "invalid-value"),
        ("data/first/dev.csv", "/etc/hostname", "invalid-value"),
        ("pages/data.md", "data/first/private.csv", "exposed-file"),
        ("title: Round 1", "closes: 2001-01-01T00:00Z", "invalid-value"),
        ("title: Round 1", "reveal: 2999-01-01T00:00Z", "invalid-value"),
        ("title: Round 1", "x: &a [*a]", "too-large"),
    ],
)
def test_one_mistake_gives_one_problem(folder, old, new, rule):
    replace(folder / "challenge.yaml", old, new)
    assert [problem.rule for problem in datajoust.check(folder)] == [rule]


def test_a_file_hidden_in_one_track_may_not_be_open_in_another(folder):
    with editing(folder) as document:
        document["tracks"].append(document["tracks"][0] | {"name": "other", "open_test": True})
    assert [rule for rule, _ in report(folder)] == ["exposed-file", "exposed-file"]


def test_repeated_ids_and_names_and_a_missing_public_split(folder):
    replace(folder / "data/first/pool.csv", "p1,", "p0,")
    with editing(folder) as document:
        del document["tracks"][0]["tasks"][0]["public"]
        document["rounds"] *= 2
    assert sorted(rule for rule, _ in report(folder)) == ["missing-split", "repeated-id", "repeated-name"]


def test_yaml_that_expands_without_end_is_refused(folder):
    layers = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    (folder / "challenge.yaml").write_text("\n".join(["a0: &a0 x", *layers]))
    assert [problem.rule for problem in datajoust.check(folder)] == ["too-large"]


def test_bare_words_and_numbers_stay_text_and_merges_work(tmp_path):
    folder = selection_folder(tmp_path / "c", tasks=["007"], classes=["no", "yes", "010"])
    yaml = folder / "challenge.yaml"
    yaml.write_text(yaml.read_text().replace("'", ""))
    replace(yaml, "  - name: main", "  - &main\n    name: main")
    replace(yaml, "rounds:", "  - {<<: *main, name: small, cap: 5}\nrounds:")
    assert datajoust.check(folder) == []
    spec = datajoust.load(folder).track("small").spec
    assert (spec.cap, spec.tasks[0].name, spec.tasks[0].classes) == (5, "007", ["no", "yes", "010"])


def test_rows_may_be_parquet(folder):
    write_rows(folder / "pool.parquet", [f"p{n}" for n in range(90)], ["cat", "dog", "owl"] * 30)
    before = datajoust.load(folder).track()
    replace(folder / "challenge.yaml", "data/first/pool.csv", "pool.parquet")
    sample = before.baseline("random")
    assert datajoust.load(folder).track().evaluate(sample).tasks == before.evaluate(sample).tasks


def test_the_version_follows_settings_but_not_wording_or_place(folder, tmp_path):
    version = datajoust.load(folder).track().version
    moved = shutil.copytree(folder, tmp_path / "elsewhere")
    replace(moved / "challenge.yaml", "cap: 30", "cap: 30\n    title: New\n    metric: Macro-F1\n    seeds: [0]")
    assert datajoust.load(moved).track().version == version
    replace(moved / "challenge.yaml", "cap: 30", "cap: 31")
    assert datajoust.load(moved).track().version != version


def test_a_remembered_hash_is_dropped_when_the_file_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_REMEMBERED_FROM_BYTES", 0)
    monkeypatch.setattr(files, "_SETTLED_SECONDS", -1)
    path, folder = tmp_path / "pool.npy", files.FolderFiles(tmp_path)
    path.write_bytes(b"one")
    first = folder.sha256("pool.npy")
    with monkeypatch.context() as patch:
        patch.setattr(files, "file_sha256", None)
        assert folder.sha256("pool.npy") == first
    path.write_bytes(b"two")
    os.utime(path, (1, 1))
    assert folder.sha256("pool.npy") == files.file_sha256(path) != first


@pytest.mark.parametrize(("old", "new"), [("[cat, dog, owl]", "[cat]"), ("benchmark: selection", "benchmark: chess")])
def test_the_files_of_an_unusable_task_are_still_checked(folder, old, new):
    replace(folder / "challenge.yaml", old, new)
    (folder / "data/first/dev.npy").write_bytes(b"\x93NUMPY\x01\x00\x04\x00{'(\n")
    assert sorted(rule for rule, _ in report(folder)) == ["file-type", "invalid-value"]


def test_one_mistake_in_pages_or_rows_hides_no_other(folder):
    replace(folder / "challenge.yaml", "pages/rules.md", "../rules.md")
    (folder / "pages/data.md").unlink()
    replace(folder / "data/first/dev.csv", "dev-3,", "dev-3,x,")
    np.save(folder / "data/first/dev.npy", np.full((30, 6), np.nan))
    assert [rule for rule, _ in report(folder)] == ["invalid-value", "missing-file", "columns", "not-finite"]


def test_a_copy_of_a_hidden_file_is_found(folder):
    shutil.copy(folder / "data/first/private.csv", folder / "pages/data.md")
    assert report(folder) == [("exposed-file", "rows: data/first/private.csv")]


@pytest.mark.parametrize("secret", ["private", "pool"])
def test_labels_that_one_track_withholds_and_another_gives_are_found(tmp_path, secret):
    folder = selection_folder(tmp_path / "c", labels="supplied")
    np.save(folder / "extra.npy", np.load(folder / f"data/first/{secret}.npy")[:2])
    write_rows(folder / "extra.csv", ["x", "y"], ["cat", "dog"])
    with editing(folder) as document:
        [track] = document["tracks"]
        task = {key: track["tasks"][0][key] for key in ("name", "classes", "public")}
        task["pool"] = {"rows": "extra.csv", "vectors": "extra.npy"}
        document["tracks"].append(track | {"name": "other", "labels": "given", "tasks": [task]})
    [problem] = datajoust.check(folder)
    assert f"{secret}: shares 2 rows with extra.csv, whose labels track other gives" in problem.message


def test_labels_under_another_heading_are_still_labels(folder):
    replace(folder / "data/first/pool.csv", "id,label", "ImageID,Class")
    assert report(folder) == []
    replace(folder / "challenge.yaml", "labels: given", "labels: supplied")
    assert [rule for rule, _ in report(folder)] == ["pool-labels"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2030-03-31", "2030-03-31T21:59:59.999999+00:00"),
        ("2030-1-5 9:30", "2030-01-05T08:30:00+00:00"),
        ("2030-01-05 09:30 UTC", "2030-01-05T09:30:00+00:00"),
        ("2030-01-05t09:30-0500", "2030-01-05T14:30:00+00:00"),
        ("2030-03-31 02:30", "twice or never"),
        ("2030-10-27 02:30", "twice or never"),
        ("05/01/2030", "such as 2030-01-31"),
        ("2030-02-30", "day is out of range"),
    ],
)
def test_times_are_read_in_the_rounds_zone_and_a_bare_end_is_the_end_of_that_day(folder, text, expected):
    replace(folder / "challenge.yaml", "title: Round 1", f"closes: {text}\n    zone: europe/paris")
    problems = datajoust.check(folder)
    assert expected in (problems[0].message if problems else datajoust.load(folder).rounds[0].closes.isoformat())
