import csv
import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.datasets import load_digits

import datajoust
from datajoust.data.archives import pack, unpack
from datajoust.data.media.images import read_image
from datajoust.data.media.labelled_files import by_folders
from datajoust.data.media.zips import Unreadable
from datajoust.prepare import datasets
from datajoust.prepare.embedders.standard import Pixels
from datajoust.prepare.images import prepare_images
from datajoust.prepare.noise import Noise

CLASSES = {3: "three", 5: "five", 8: "eight"}
QUICKLY = {"embedder": "pixels", "assess": False, "seed": 1}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("digits")
    for number, (pixels, digit) in enumerate(zip(*load_digits(return_X_y=True), strict=True)):
        if digit in CLASSES:
            (folder / CLASSES[digit]).mkdir(exist_ok=True)
            Image.fromarray((pixels.reshape(8, 8) * 15).astype(np.uint8)).save(
                folder / f"{CLASSES[digit]}/{number}.png"
            )
    return folder


@pytest.fixture
def photos(originals, tmp_path):
    return shutil.copytree(originals, tmp_path / "photos")


def placed(folder):
    with (folder / "sources.csv").open() as file:
        return {row["file"].removeprefix("./"): row for row in csv.DictReader(file)}


def data_of(folder):
    return {path.name: path.read_bytes() for path in (folder / "data").iterdir()}


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return io.BytesIO(file.getvalue())


def test_every_form_of_one_picture_reads_alike():
    grey = np.random.default_rng(0).integers(255, size=(6, 9), dtype=np.uint8)
    grey[0] = 255
    image, exif = Image.fromarray(grey), Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    see_through = np.dstack([np.where(grey == 255, 0, grey)] * 3 + [np.where(grey == 255, 0, 255)]).astype(np.uint8)
    forms = [
        saved(image.convert("RGB"), "BMP"),
        saved(image.convert("P"), "GIF"),
        saved(image.convert("RGB").convert("CMYK"), "TIFF"),
        saved(Image.fromarray(grey.astype(np.uint16) * 257), "PNG"),
        saved(Image.fromarray(see_through), "WEBP", lossless=True),
        saved(image.transpose(Image.Transpose.ROTATE_90), "PNG", exif=exif),
    ]
    for form in forms:
        assert (np.asarray(read_image(form)) == grey[:, :, None]).all()


def test_huge_and_damaged_images_are_unreadable():
    with pytest.raises(Unreadable, match="50 megapixels"):
        read_image(saved(Image.new("1", (10_000, 10_000)), "PNG"))
    with pytest.raises(Unreadable, match="damaged"):
        read_image(io.BytesIO(saved(Image.effect_noise((64, 64), 50), "PNG").getvalue()[:500]))


def test_a_folder_becomes_a_challenge_and_says_what_it_left_out(cli, photos, tmp_path):
    (photos / "five/5.png").rename(photos / "five/5.PNG")
    for name in ("five/.DS_Store", "five/broken.jpg", "five/notes.txt", "=loose.png"):
        (photos / name).write_bytes(b"nonsense")
    run = cli("prepare", "images", photos, tmp_path / "c", "--embedder", "pixels", "--credit", "By *someone*.")
    assert run.code == 0
    with (tmp_path / "c/left-out.csv").open() as file:
        assert sorted(row["file"] for row in csv.DictReader(file)) == [
            "./=loose.png",
            "./five/broken.jpg",
            "./five/notes.txt",
        ]
    assert run.err.count("Left out") == 3
    assert len(placed(tmp_path / "c")) == 539
    assert run.out.startswith((tmp_path / "c/report.txt").read_text())
    assert "By *someone*." in (tmp_path / "c/pages/data.md").read_text()
    assert np.load(tmp_path / "c/data/pool.npy").shape[1] == 64
    assert not list((tmp_path / "c").glob(".*"))
    assert not list((tmp_path / "c").rglob("*.zip"))


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["cat/1.png", "dog/a/2.png", "3.png"], ["cat", "dog", ""]),
        (["all/cat/1.png", "all/dog/2.png", "3.png"], ["cat", "dog", ""]),
        (["set/train/cat/1.png", "set/Test/dog/2.png"], ["cat", "dog"]),
        (["train/1.png", "test/2.png"], ["train", "test"]),
        (["train/cat/1.png", "train/dog/2.png", "test/3.png"], ["cat", "dog", ""]),
        (["training_set/cat/1.png", "test_set/dog/2.png", "unsup/3.png"], ["cat", "dog", ""]),
        (["train/steam/1.png", "car/2.png"], ["train", "car"]),
        (["cat/1.png", "cat/2.png"], ["cat", "cat"]),
    ],
)
def test_the_label_is_the_first_folder_that_tells_files_apart(names, labels):
    assert [file.label for file in by_folders(names)] == labels


@pytest.mark.parametrize("listing", ["metadata.csv", "metadata.jsonl"])
def test_a_listing_gives_the_same_challenge_as_folders(originals, photos, tmp_path, listing):
    rows = [
        (path.relative_to(photos).as_posix(), path.parent.name) for path in sorted(photos.glob("*/*"), reverse=True)
    ]
    if listing.endswith("csv"):
        lines = [
            "My digits;",
            "",
            "Label;File_Name",
            *(f"{label};" + name.upper().replace("/", "\\") for name, label in rows),
        ]
    else:
        lines = [json.dumps({"file_name": name, "label": label}) for name, label in rows]
    (photos / listing).write_text("\r\n".join(lines), encoding="utf-8-sig")
    prepare_images(originals, tmp_path / "a", **QUICKLY)
    prepare_images(photos, tmp_path / "b", **QUICKLY)
    assert data_of(tmp_path / "a") == data_of(tmp_path / "b")


@pytest.mark.parametrize("benchmark", ["selection", "debugging", "acquisition", "creation"])
def test_the_report_has_the_scorers_figures_and_no_group_crosses_into_a_test_set(photos, tmp_path, benchmark):
    writers = {path.relative_to(photos).as_posix(): f"w{int(path.stem) % 41}" for path in photos.glob("*/*")}
    rows = "".join(f"{name},{name.partition('/')[0]},{writer}\n" for name, writer in writers.items())
    (photos / "metadata.csv").write_text(f"file_name,label,writer\n{rows}")
    options = QUICKLY | {"assess": True, "benchmark": benchmark, "group": "writer", "media": True}
    options |= {"noise": Noise(rate=0.2)} if benchmark == "debugging" else {}
    found = prepare_images(photos, folder := tmp_path / "c", **options).assessment
    assert datajoust.check(folder) == []
    track = datajoust.load(folder).track()
    assert found.baselines == pytest.approx(
        {name: track.evaluate(track.baseline(name)).score for name in track.baselines.methods}
    )
    sign = 1 if found.higher_is_better else -1
    assert sign * found.ceiling > sign * found.constant + 0.1
    assert benchmark != "debugging" or found.ceiling <= min(found.baselines.values())
    assert 0 < found.resolution < 0.5
    sets = {}
    for name, row in placed(folder).items():
        sets.setdefault(writers[name], set()).add(row["split"])
    tested = [places for places in sets.values() if any(one.endswith(("test", "public", "private")) for one in places)]
    assert {len(places) for places in tested} == {1}
    assert {f"data/{path.relative_to(folder / 'data')}" for path in folder.rglob("*.zip")} <= set(track.files.visible)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 30), st.integers(0, 400)), min_size=1), st.integers(0, 99))
def test_groups_and_copies_are_never_divided(rows, seed):
    labels, groups, contents = map(np.array, zip(*rows, strict=True))
    joined = datasets.joined_groups(groups, contents)
    parts = datasets.by_group(labels, joined, [0.5, 0.1, 0.4], np.random.default_rng(seed))
    for together in (groups, contents):
        assert len(set(zip(together, parts, strict=True))) == len(set(together))
    assert len(set(parts)) == min(3, len(set(joined)))


def test_many_groups_are_split_in_proportion_and_by_the_seed():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(300), rng.integers(1, 12, 300))
    labels = (rng.random(300) < 0.2).astype(int)[groups]
    one, other = (datasets.by_group(labels, groups, [0.5, 0.1, 0.4], rng) for _ in range(2))
    assert (one != other).mean() > 0.3
    for label in (0, 1):
        assert np.bincount(one[labels == label]) / np.sum(labels == label) == pytest.approx([0.5, 0.1, 0.4], abs=0.02)


def test_labels_that_mean_nothing_leave_no_headroom(photos, tmp_path):
    rows = (
        f"{path.relative_to(photos)},{'yes' if n % 9 else 'no'}\n" for n, path in enumerate(sorted(photos.glob("*/*")))
    )
    (photos / "metadata.csv").write_text("file_name,label\n" + "".join(rows))
    report = prepare_images(photos, tmp_path / "c", **QUICKLY | {"assess": True})
    assert "Warning: no headroom" in str(report)
    assert "a constant answer" in report.assessment.warnings[0]


def test_an_interrupted_run_goes_on_where_it_stopped(photos, tmp_path, monkeypatch):
    def stop_early(items, message):
        yield from items[:10]
        raise KeyboardInterrupt

    (photos / "eight/0.png").write_bytes(b"nonsense")
    with pytest.raises(KeyboardInterrupt):
        prepare_images(photos, tmp_path / "c", progress=stop_early, **QUICKLY)
    for path in (tmp_path / "c").glob(".*/*"):  # as if it had been killed in the middle of a write
        path.write_bytes(path.read_bytes() + b'{"st')
    changed = sorted(photos.glob("*/*"), key=str)[200]
    Image.new("L", (8, 8), 99).save(changed)
    prepare_images(photos, tmp_path / "whole", **QUICKLY)
    sizes, embed = [], Pixels.embed_batch
    monkeypatch.setattr(Pixels, "embed_batch", lambda self, inputs: sizes.append(len(inputs)) or embed(self, inputs))
    report = prepare_images(photos, tmp_path / "c", **QUICKLY)
    assert sum(sizes) == 540 - 192
    assert list(report.left_out) == ["eight/0.png"]
    assert data_of(tmp_path / "c") == data_of(tmp_path / "whole")


@pytest.fixture
def shown(photos, tmp_path):
    exif = Image.Exif()
    exif[0x010E] = "a five"
    for number in range(8):
        Image.effect_noise((600, 400), 20 + number).save(
            photos / f"five/large{number}.jpg", exif=exif, comment="a five"
        )
    prepare_images(photos, tmp_path / "c", media=True, **QUICKLY)
    return tmp_path / "c"


def test_media_say_nothing_of_where_they_came_from(shown, photos):
    track = datajoust.load(shown).track()
    task = track.spec.tasks[0]
    pool = track.rows(task.pool)
    assert (task.public.media, task.private.media, pool.media("r0")) == (None, None, None)
    assert b"five" not in (shown / task.pool.media).read_bytes()
    with zipfile.ZipFile(shown / task.pool.media) as archive:
        assert [name.partition(".")[0] for name in archive.namelist()] == sorted(track.task().pool.ids)
    sizes = set()
    for name, row in placed(shown).items():
        if row["split"] == "pool":
            suffix, content = pool.media(row["id"])
            sizes.add((suffix, (image := Image.open(io.BytesIO(content))).size))
            assert (
                suffix == ".jpg"
                or image.tobytes() == read_image(io.BytesIO((photos / name).read_bytes())).tobytes()[::3]
            )
    assert sizes == {(".png", (8, 8)), (".jpg", (256, 171))}


def test_check_finds_media_that_are_missing_extra_or_not_media(shown):
    files = unpack((path := shown / "data/pool-media.zip").read_bytes())
    gone, forged, *_ = files
    files["hidden.png"], files[forged] = files.pop(gone), b"<script></script>"
    path.write_bytes(pack(files))
    messages = "\n".join(map(str, datajoust.check(shown)))
    for expected in (f"no file for 1 row: {gone.partition('.')[0]}", "for each row: hidden.png", f": {forged} [media]"):
        assert expected in messages
    track = datajoust.load(shown).track()
    assert track.rows(track.spec.tasks[0].pool).media(forged.partition(".")[0]) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--embedder", "mfcc"], "is for audio, not images"),
        (["--embedder", "pixles"], 'did you mean "pixels"'),
        (["--group", "writer"], "See --names"),
        (["--names", "{word}_*"], "--names needs {label}"),
        (["--embedder", "pixels", "--names", "{group}/*"], "These rows are in 3 groups"),
        (["--benchmark", "debugging", "--cap", 9], "and this is for debugging"),
    ],
)
def test_options_that_cannot_work_are_refused(cli, originals, tmp_path, options, message):
    run = cli("prepare", "images", originals, tmp_path / "c", *options)
    assert (run.code, message in run.err) == (1, True)
    assert not (tmp_path / "c/challenge.yaml").exists()


@pytest.mark.parametrize(("kind", "marker", "cause"), [("PNG", b"iCCP", "metadata"), ("JPEG", b"\xff\xda", "scans")])
def test_a_small_image_that_would_take_minutes_is_refused(kind, marker, cause):
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), kind, icc_profile=b"\0" * 128, progressive=True)
    content = file.getvalue()
    assert read_image(io.BytesIO(content)).size == (8, 8)
    start = content.rindex(marker) - 4 * (kind == "PNG")
    end = start + 12 + int.from_bytes(content[start : start + 4]) if kind == "PNG" else len(content) - 2
    with pytest.raises(Unreadable, match=cause):
        read_image(io.BytesIO(content[:start] + content[start:end] * 600 + content[end:]))
