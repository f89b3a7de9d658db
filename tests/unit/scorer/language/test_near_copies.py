"""Labelled documents that are mostly the same text never lie on both sides of a split."""

import datajoust
from datajoust.data.documents.near_copies import first_near_copies
from datajoust.prepare.text import prepare_text
from tests.support.datasets import rows_of
from tests.support.texts import documents, json_lines

TEXTS, LABELS = documents("poems", 60) + documents("news", 60), ["poem"] * 60 + ["story"] * 60
SIGNED = [f"Forwarded: {text.upper()} Sent from my phone {number}" for number, text in enumerate(TEXTS)]


def prepared(tmp_path, texts, columns, **options):
    (tmp_path / "a.jsonl").write_bytes(json_lines(texts, **columns))
    prepare_text(tmp_path / "a.jsonl", tmp_path / "c", label="label", seed=0, assess=False, **options)
    return tmp_path / "c"


def splits_by_line(folder):
    return {int(row["file"].split()[-1]) - 1: row["split"] for row in rows_of(folder / "sources.csv")}


def test_neither_boilerplate_nor_a_quotation_makes_a_near_copy():
    licence, quoting = " ".join(documents("code", 4)), f"{TEXTS[30]} {TEXTS[0][:70]}"
    texts = [*(f"{licence} {text}" for text in TEXTS[:20]), quoting, SIGNED[30], TEXTS[30][:150], "good", "good!"]
    assert first_near_copies(text.encode() for text in texts).tolist() == [*range(20), 20, 20, 20, 23, 24]


def test_near_copies_stay_in_one_split_and_none_is_lost(tmp_path):
    splits = splits_by_line(prepared(tmp_path, TEXTS + SIGNED, {"label": LABELS * 2}))
    assert len(set(splits.values())) == 4
    assert [splits[line] for line in range(120)] == [splits[line] for line in range(120, 240)]


def test_a_test_row_of_the_datas_own_is_left_out_where_a_training_row_has_its_text(tmp_path):
    own = ["train", "test"] * 60 + ["test"]
    folder = prepared(tmp_path, [*TEXTS, SIGNED[0]], {"label": [*LABELS, "poem"], "split": own})
    assert set(splits_by_line(folder)) == set(range(120))
    (row,) = rows_of(folder / "left-out.csv")
    assert row["reason"] == "it is mostly the same text as a row of another split"


def test_hidden_text_is_found_in_an_upload_however_it_is_padded(tmp_path):
    folder = prepared(tmp_path, TEXTS, {"label": LABELS}, benchmark="creation")
    assert datajoust.check(folder) == []
    track, splits = datajoust.load(folder).track(), splits_by_line(folder)
    pool, hidden = ([line for line in splits if splits[line] == split] for split in ("pool", "public"))
    honest = [({"text": TEXTS[line]}, LABELS[line]) for line in pool]
    padding = " ".join(documents("news", 5, seed=1) + documents("poems", 5, seed=1))
    padded = [({"text": f"{padding} {TEXTS[line]}"}, LABELS[line]) for line in hidden[:8]]
    assert "copies" not in track.evaluate(honest).tasks["texts"].details
    found = track.evaluate(honest + padded).tasks["texts"].details["copies"]
    assert len({row["test_row"] for row in found.rows}) == len(found.rows) == 8
