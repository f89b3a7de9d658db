import csv
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import datajoust
from datajoust.data.tables.columns import read_numbers, read_table, write_safe_table
from datajoust.data.text import Malformed
from datajoust.prepare.table import prepare_table
from tests.support import blobs

QUICKLY = {"assess": False, "seed": 1, "benchmark": "creation"}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    vectors, labels = blobs(rng, 200, 2)
    words = [["calm", "quiet", "soft"], ["loud", "wild", "soft"]]
    return pd.DataFrame(
        {
            "patient_id": [f"p{n // 2}" for n in range(200)],
            "income": np.where(rng.random(200) < 0.2, np.nan, (3000 + 900 * vectors[:, 0].astype(float)).round(2)),
            "ward": rng.choice(["north", "target", "=SUM(A1)"], 200),
            "note": [f"{rng.choice(words[label])}, says visitor{n}" for n, label in enumerate(labels)],
            "scan": vectors[:, 1:].astype(float).round(3).tolist(),
            "seen": pd.date_range("2020-01-01", periods=200),
            "label": np.array(["well", "ill"])[labels],
        }
    )


def data_of(folder):
    return {path.name: path.read_bytes() for path in (folder / "data").iterdir()}


def made(frame, folder, **options):
    frame.to_csv(folder.with_suffix(".csv"), index=False)
    return prepare_table(folder.with_suffix(".csv"), folder, **QUICKLY | options)


def test_each_column_is_read_as_what_it_holds(cli, frame, tmp_path):
    frame.assign(number=range(200), verdict=frame.label.str[0]).to_csv(tmp_path / "t.csv")
    run = cli("prepare", "table", tmp_path / "t.csv", tmp_path / "c", "--json")
    assert json.loads(run.out)["notes"] == [
        "Numbers: income",
        "Categories: ward, verdict",
        "Text: note",
        "Embeddings: scan",
        "Not used (an id): column 1, patient_id",
        "Not used (dates): seen",
        "Not used (counts the rows): number",
        'Warning: column "verdict" says the same as the label. Drop it with --ignore.',
    ]


def test_a_table_saved_in_other_ways_gives_the_same_challenge(frame, tmp_path):
    frame.loc[0, "ward"] = "target"  # which is also a name for the column of labels
    made(frame, tmp_path / "clean")
    frame.to_parquet(tmp_path / "t.parquet")
    text = frame.assign(
        income=[f"{x:_.2f}".replace(".", ",").replace("_", ".").replace("nan", "N/A") for x in frame.income]
    )
    text = text.rename(columns={"label": " LABEL"}).to_csv(sep=";", lineterminator="\r\n")
    (tmp_path / "t.txt").write_text(f"Our patients;;\r\n\r\n{text};;;\r\nTotal: 200", encoding="utf-8-sig")
    for name in ("t.parquet", "t.txt"):
        report = prepare_table(tmp_path / name, tmp_path / name[2:], **QUICKLY)
        assert data_of(tmp_path / name[2:]) == data_of(tmp_path / "clean")
    assert report.left_out == {"t.txt, line 205": "no label"}


def test_nothing_that_participants_get_depends_on_a_test_row(frame, tmp_path):
    made(frame, tmp_path / "a", group="patient_id")
    with (tmp_path / "a/sources.csv").open() as file:
        hidden = [
            int(row["file"].split()[-1]) - 2 for row in csv.DictReader(file) if row["split"] in ("public", "private")
        ]
    frame.loc[hidden, "income"] *= 50
    frame.loc[hidden, "note"] += " secret"
    frame.loc[hidden, "ward"] = "secret"
    frame["scan"] = [[9 * x for x in scan] if row in hidden else scan for row, scan in enumerate(frame.scan)]
    made(frame, tmp_path / "b", group="patient_id")
    before, after = data_of(tmp_path / "a"), data_of(tmp_path / "b")
    assert {name for name in before if before[name] != after[name]} == {"public.npy", "private.npy"}
    assert b"'=SUM(A1)" in before["pool-table.csv"]


def test_the_pools_table_is_encoded_on_upload_as_it_was_when_prepared(frame, tmp_path):
    from datajoust.benchmarks.creation.scoring import upload_rows
    from datajoust.data.submission import Submission

    made(frame, tmp_path / "c")
    track = datajoust.load(tmp_path / "c").track()
    upload = track.benchmark.read(track, Submission.open(tmp_path / "c/data/pool-table.csv"), []).answers["rows"]
    order = np.argsort([int(origin.split()[-1]) for origin in upload.origins])
    assert upload_rows(track, upload).vectors[order] == pytest.approx(track.task().pool.vectors, abs=1e-6)


@pytest.mark.parametrize("benchmark", ["selection", "debugging", "acquisition"])
def test_texts_that_differ_only_in_unknown_words_do_not_end_up_in_two_splits(frame, tmp_path, benchmark):
    rng = np.random.default_rng(0)
    notes = [f"{' '.join(rng.choice(list('abcdefghijkl'), 4))} visitor{n}" for n in range(900)]
    table = pd.DataFrame({"note": notes, "label": ["a" in note.split() for note in notes]})
    report = made(table, tmp_path / "c", benchmark=benchmark)
    assert set(report.left_out.values()) == {"once encoded, it is the same as a row of another split"}
    assert datajoust.check(tmp_path / "c") == []


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,5", "1.234,5", "", "\u22122"], ";", [1.5, 1234.5, np.nan, -2]),
        (["1,234.5", "1e3", "NA", ".5"], ",", [1234.5, 1000, np.nan, 0.5]),
        (["1.234", "12"], ",", [1.234, 12]),
        (["1 234", "1'000"], ";", [1234, 1000]),
        (["12", "1,234"], ",", "may or may not group thousands"),
        (["12", "1.234"], ";", "may or may not group thousands"),
        (["1.5", "2,5"], ";", "mixes decimal points"),
        (["1", "inf"], ",", '"inf" is none'),
        (["1", "1e999"], ",", "beyond"),
    ],
)
def test_numbers_are_read_rightly_or_refused(cells, separator, expected):
    if isinstance(expected, list):
        assert read_numbers({"x": cells}, range(len(cells)), separator)["x"] == pytest.approx(expected, nan_ok=True)
    else:
        with pytest.raises(Malformed, match=expected) as caught:
            read_numbers({"x": cells}, [7, 8], separator)
        assert caught.value.line == 8


@given(st.lists(st.text("=+-@'\",; 1a", min_size=1, max_size=6).map(str.strip).filter(bool), min_size=1, max_size=5))
def test_text_that_is_written_for_spreadsheets_reads_back_and_starts_no_formula(cells):
    content = write_safe_table(["label", "text"], [("x", cell) for cell in cells]).decode()
    assert read_table(content, ["label"]).column("text") == cells
    for _, cell in csv.reader(content.splitlines()):
        assert cell[0] not in "=@+-" or cell[1:].isdigit()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda f: f.rename(columns={"label": "state"}), [], "Name the column of labels with --label"),
        (lambda f: f.rename(columns={"ward": "class"}), [], "Any of class, label might hold the labels"),
        (lambda f: f, ["--ignore", "incom"], 'did you mean "income"'),
        (
            lambda f: f.assign(income=[*range(1, 399, 2), "lots"]),
            [],
            'line 201: column "income" holds numbers, and "lots"',
        ),
        (lambda f: f.assign(income=[f"({n})" if n % 2 else n for n in range(200)]), [], '"(1)" is none'),
        (lambda f: f.assign(income="$5"), [], "numbers with a unit"),
        (lambda f: f.assign(scan=[*f.scan[:-1], [1.0]]), [], 'line 201: column "scan" needs a list of 5 numbers'),
        (lambda f: f[["seen", "label"]], [], "no column to learn from"),
        (lambda f: f[["ward", "label"]], [], "Each class needs 4 different usable rows"),
        (lambda f: f.drop(columns="note"), ["--embedder", "tfidf"], "Name them with --text"),
        (lambda f: f[:0], [], "the labels make 0"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused_with_the_cause(cli, frame, tmp_path, change, options, message):
    change(frame).to_csv(tmp_path / "t.csv", index=False)
    run = cli("prepare", "table", tmp_path / "t.csv", tmp_path / "c", *options)
    assert run.code == 1
    assert message in run.err
    assert not (tmp_path / "c/challenge.yaml").exists()


def test_rows_that_no_task_takes_are_reported(tmp_path):
    rows = [f"{n * 0.37:.2f},{n % 7},{['a', 'a', 'b'][n % 3]}" for n in range(2400)]
    (tmp_path / "t.csv").write_text("\n".join(["x,y,label", *rows]))
    report = prepare_table(tmp_path / "t.csv", tmp_path / "c", benchmark="debugging", seed=1, assess=False)
    used = (tmp_path / "c/sources.csv").read_text().splitlines()[1:]
    assert len(used) + len(report.left_out) == 2400
