import io
import json
import tarfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import datajoust
from datajoust.core.errors import Refused
from datajoust.prepare.images import prepare_images
from datajoust.prepare.table import prepare_table
from tests.support.datasets import NAMES, QUICKLY, encoded, pictures, rows_of, write_table

SITES = ["north", "North ", "south", "south"] * 60
ROWS = 120


def site_of(number):
    return "north" if number < 60 else "south"


def subgroups(folder, split="public"):
    track = datajoust.load(folder).track()
    [task] = track.evaluate(track.baseline("random"), split).tasks.values()
    return {name.casefold(): one.rows for name, one in task.subgroups.items()}


def named_files(root):
    root.mkdir()
    for number, (pixels, label) in enumerate(zip(*pictures(ROWS), strict=True)):
        (root / f"{NAMES[label]}_{site_of(number)}_{number}.png").write_bytes(encoded(pixels))
    return root


def table(tmp_path, **columns):
    return write_table(tmp_path / "t.csv", NAMES, 80, Site=SITES, **columns)


@pytest.mark.parametrize("benchmark", ["selection", "creation"])
def test_the_test_rows_of_a_table_keep_the_column(tmp_path, benchmark):
    options = {"benchmark": benchmark, "slice": "site", "rank_by": "Worst subgroup", "assess": False, "seed": 0}
    report = prepare_table(table(tmp_path), tmp_path / "c", **options)
    assert "Categories: Site" in report.notes  # The model still learns from it.
    assert datajoust.check(tmp_path / "c") == []
    assert datajoust.load(tmp_path / "c").track().measure.name == "worst_subgroup_macro_f1"
    assert "site" not in rows_of(tmp_path / "c/data/pool.csv")[0]
    for split in ("dev", "public", "private"):
        found = subgroups(tmp_path / "c", split)
        assert found["north"] == found["south"]


def test_groups_stay_whole_within_subgroups(tmp_path):
    source = table(tmp_path, patient=[f"{row // 12}{site[0].lower()}" for row, site in enumerate(SITES)])
    prepare_table(source, tmp_path / "c", slice="site", group="patient", assess=False, seed=0)
    public, private = (rows_of(tmp_path / f"c/data/{split}.csv") for split in ("public", "private"))
    assert not {row["group"] for row in public} & {row["group"] for row in private}
    assert set(Counter(row["group"] for row in public).values()) == {6}
    assert subgroups(tmp_path / "c") == {"north": 24, "south": 24}


def test_the_groups_can_be_the_subgroups(tmp_path):
    source = table(tmp_path, group=[f"team {row // 24}" for row in range(240)])
    report = prepare_table(source, tmp_path / "c", slice="group", group="group", assess=False, seed=0)
    assert "tested on subgroups that it never saw" in str(report)
    public, private = (subgroups(tmp_path / "c", split) for split in ("public", "private"))
    assert all(name.startswith("team") and name not in private for name in public)


def listing(root):
    names = sorted(path.name for path in named_files(root).iterdir())
    lines = (f"{name},{','.join(name.split('_')[:2])}\n" for name in names)
    (root / "metadata.csv").write_text("file_name,label,Site\n" + "".join(lines))


def parquet(root):
    root.mkdir()
    pixels, labels = pictures(ROWS)
    rows = pd.DataFrame({"image": list(map(encoded, pixels)), "label": labels, "site": map(site_of, range(ROWS))})
    rows[:50].to_parquet(root / "a.parquet")
    rows[50:].to_parquet(root / "b.parquet")


def tar(root):
    root.mkdir()
    with tarfile.open(root / "a.tar", "w") as archive:
        for number, (pixels, label) in enumerate(zip(*pictures(ROWS), strict=True)):
            fields = json.dumps({"label": NAMES[label], "site": site_of(number)}).encode()
            for suffix, content in {"png": encoded(pixels), "json": fields}.items():
                (member := tarfile.TarInfo(f"{number}.{suffix}")).size = len(content)
                archive.addfile(member, io.BytesIO(content))


def arrays(root):
    root.mkdir()
    pixels, labels = pictures(ROWS)
    np.savez(root / "a.npz", images=pixels, labels=labels, site=[site_of(number) for number in range(ROWS)])


@pytest.mark.parametrize("write", [named_files, listing, parquet, tar, arrays])
def test_media_keep_the_column_from_any_source(tmp_path, write):
    write(tmp_path / "s")
    names = {"names": "{label}_{site}_*"} if write is named_files else {}
    prepare_images(tmp_path / "s", tmp_path / "c", slice="site", **names, **QUICKLY)
    assert subgroups(tmp_path / "c") == {"north": 12, "south": 12}
    with pytest.raises(Refused, match="sight"):
        prepare_images(tmp_path / "s", tmp_path / "other", slice="sight", **names, **QUICKLY)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slice": "sight"}, 'no column "sight"'),
        ({"rank_by": "worst-subgroup"}, "Name their column with --slice"),
        ({"slice": "site", "rank_by": "worst"}, "worst-subgroup"),
        ({"slice": "site", "benchmark": "slicing"}, "--slice is for a benchmark that scores a model"),
    ],
)
def test_a_refusal_says_why(tmp_path, options, message):
    with pytest.raises(Refused, match=message):
        prepare_table(table(tmp_path), tmp_path / "c", **options)


def test_a_regression_is_ranked_by_its_largest_error(tmp_path):
    noise = np.random.default_rng(0).normal(size=240) * [1 if site == "south" else 10 for site in SITES]
    source = table(tmp_path, price=(np.arange(240) % 3 * 20 + noise).round(3))
    options = {"label": "price", "objective": "regression", "slice": "site", "rank_by": "worst-subgroup"}
    prepare_table(source, tmp_path / "c", ignore=["label"], assess=False, seed=0, **options)
    track = datajoust.load(tmp_path / "c").track().resampling()
    result = track.evaluate(track.baseline("random"))
    found = {name.casefold(): one for name, one in result.tasks["rows"].subgroups.items()}
    assert (result.metric, result.score) == ("worst_subgroup_rmse", found["north"].score)
    assert track.interval(result)[0] < result.score < track.interval(result)[1]


@pytest.mark.parametrize("benchmark", ["debugging", "acquisition", "valuation"])
def test_the_test_rows_of_whole_tasks_keep_the_column(tmp_path, benchmark):
    source = write_table(tmp_path / "t.csv", NAMES, 160, site=SITES * 2)
    prepare_table(source, tmp_path / "c", benchmark=benchmark, slice="site", assess=False, seed=0)
    assert datajoust.check(tmp_path / "c") == []
    assert subgroups(tmp_path / "c", "dev").keys() == {"north", "south"}
