import gzip
import io
import json
import struct
import tarfile
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

import datajoust
from datajoust.core.errors import Refused
from datajoust.data.media.images import bits_used, read_image
from datajoust.data.media.zips import Unreadable
from datajoust.prepare.audio import prepare_audio
from datajoust.prepare.images import prepare_images
from datajoust.prepare.table import prepare_table
from tests.support import require_module
from tests.support.datasets import NAMES, QUICKLY, encoded, pictures, placed

SPLITS = {"train": pictures(30, 1), "test": pictures(12, 2)}
NUMBERS = ["0", "1", "2"]
CLASS_LABEL = {"_type": "ClassLabel", "names": NAMES}


def write_parquet(path, columns, **features):
    path.parent.mkdir(parents=True, exist_ok=True)
    notes = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table(columns).replace_schema_metadata(notes), path, row_group_size=7)


def write_tar(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as archive:
        for name, content in members:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.astype(np.uint8).tobytes()


def cells(pixels):
    return [{"bytes": encoded(one), "path": None} for one in pixels]


def hub_parquet(root, split, pixels, labels):
    columns = {"img": cells(pixels), "mask": cells(0 * pixels), "species": labels}
    write_parquet(root / f"data/{split}-00000-of-00001.parquet", columns, img={"_type": "Image"}, species=CLASS_LABEL)


def converted_parquet(root, split, pixels, labels):
    write_parquet(root / f"default/{split}/0000.parquet", {"png": list(map(encoded, pixels)), "label": labels * 1.0})


def parquet_with_a_card(root, split, pixels, labels):
    write_parquet(root / f"data/{split}-0.parquet", {"image": cells(pixels), "label": labels})
    feature = "{name: label, dtype: {class_label: {names: {'1': bee, '0': ant, '2': fly}}}}"
    (root / "README.md").write_text(f"---\ndataset_info:\n  features:\n  - {feature}\n---\n# Bugs\n")


def metadata_parquet(root, split, pixels, labels):
    names = [f"{n}.png" for n in range(len(labels))]
    write_parquet(root / split / "metadata.parquet", {"file_name": names, "label": labels}, label=CLASS_LABEL)
    for name, one in zip(names, pixels, strict=True):
        (root / split / name).write_bytes(encoded(one))


def webdataset(root, split, pixels, labels):
    for shard in (0, 1):
        samples = [(f"./{n}", pixels[n], labels[n]) for n in range(shard, len(labels), 2)]
        members = [[(f"{k}.cls", b"%d\n" % n), (f"{k}.png", encoded(p)), (f"{k}.mask.png", b"")] for k, p, n in samples]
        write_tar(root / f"bugs-{split}-{shard:04}.tar", [one for sample in members for one in sample])
    (root / "classnames.txt").write_text("\n".join(NAMES) + "\n")


def webdataset_with_json(root, split, pixels, labels):
    notes = [(f"a/{n}.json", json.dumps({"label": NAMES[label]}).encode()) for n, label in enumerate(labels)]
    write_tar(root / split / "0.tar.gz", [*((f"a/{n}.png", encoded(one)) for n, one in enumerate(pixels)), *notes])


def packed_folders(root, split, pixels, labels):
    write_tar(root / f"{split}.tar", [(f"{NAMES[labels[n]]}/x.{n}.png", encoded(one)) for n, one in enumerate(pixels)])


def idx_files(root, split, pixels, labels):
    stem = split.replace("test", "t10k")
    for name, content in {f"{stem}-images-idx3-ubyte": idx(pixels), f"{stem}-labels-idx1-ubyte": idx(labels)}.items():
        (root / name).write_bytes(content)
        (root / f"{name}.gz").write_bytes(gzip.compress(content))


def keras_npz(root, *_):
    arrays = {f"{axis}_{split}": SPLITS[split][n] for split in SPLITS for n, axis in enumerate("xy")}
    np.savez(root / "bugs.npz", **arrays)


def medical_npz(root, *_):
    arrays = {f"{split}_images": np.stack([pixels] * 3, axis=3) for split, (pixels, _) in SPLITS.items()}
    np.savez_compressed(root / "bugs.npz", **arrays, **{f"{one}_labels": SPLITS[one][1][:, None] for one in SPLITS})


def an_npz_for_each_array(root, split, pixels, labels):
    np.savez(root / f"bugs-{split}-imgs.npz", np.asfortranarray(pixels[:, None] / 255))
    np.savez(root / f"bugs-{split}-labels.npz", np.eye(3)[labels])


def an_npz_for_each_split(root, split, pixels, labels):
    np.savez(root / f"{split}.npz", data=pixels.reshape(-1, 64).astype(int), target=labels, classes=NAMES)


def npy_files(root, split, pixels, labels):
    np.save(root / f"X_{split}.npy", pixels[..., None])
    np.save(root / f"y_{split}.npy", np.array(NAMES)[labels])


FORMS = {
    **dict.fromkeys([hub_parquet, metadata_parquet, webdataset, webdataset_with_json, packed_folders], NAMES),
    **dict.fromkeys([converted_parquet, idx_files, keras_npz, medical_npz, an_npz_for_each_array], NUMBERS),
    **dict.fromkeys([parquet_with_a_card, an_npz_for_each_split, npy_files], NAMES),
}


def written(tmp_path, form):
    (root := tmp_path / "s").mkdir()
    for split, rows in SPLITS.items():
        form(root, split, *rows)
    return root


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_each_image_its_pixels_label_and_split(tmp_path, form):
    report = prepare_images(written(tmp_path, form), tmp_path / "c", media=True, **QUICKLY)
    found = {
        (vector * 255).round().astype(np.uint8).tobytes(): ("train" if split in ("pool", "dev") else "test", label)
        for split, label, vector in placed(tmp_path / "c").values()
    }
    assert report.left_out == {}
    assert found == {
        one.tobytes(): (split, FORMS[form][label])
        for split, rows in SPLITS.items()
        for one, label in zip(*rows, strict=True)
    }
    assert datajoust.check(tmp_path / "c") == []


@pytest.mark.parametrize(
    ("form", "name"),
    [
        (hub_parquet, "data/train-00000-of-00001.parquet"),
        (metadata_parquet, "train/metadata.parquet"),
        (webdataset_with_json, "train/0.tar.gz"),
        (idx_files, "train-images-idx3-ubyte.gz"),
        (an_npz_for_each_split, "train.npz"),
    ],
)
def test_one_file_may_be_the_source_and_is_refused_when_cut_short(tmp_path, form, name):
    path = written(tmp_path, form) / name
    assert sum(prepare_images(path, tmp_path / "c", **QUICKLY).sizes.values()) == 30
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(Refused, match="cut short"):
        prepare_images(path, tmp_path / "d", **QUICKLY)
    assert not (tmp_path / "d").exists()


@pytest.mark.parametrize("end", [3072, 3100])
def test_a_tar_that_ends_between_members_is_not_taken_for_whole(tmp_path, end):
    path = written(tmp_path, packed_folders) / "train.tar"
    path.write_bytes(path.read_bytes()[:end])
    with pytest.raises(Refused, match="cut short"):
        prepare_images(path.parent, tmp_path / "c", **QUICKLY)


def test_a_class_label_of_minus_one_is_no_label_and_its_names_are_never_in_doubt(tmp_path):
    pixels, labels = SPLITS["train"]
    names, columns = {"_type": "ClassLabel", "names": ["A", "a", "NA"]}, {"image": cells(pixels)}
    write_parquet(
        tmp_path / "s/train.parquet", columns | {"x": labels + np.arange(30) / 99, "label": labels}, label=names
    )
    write_parquet(tmp_path / "s/test.parquet", columns | {"x": [0.5] * 30, "label": [-1] * 30}, label=names)
    images = prepare_images(tmp_path / "s", tmp_path / "a", **QUICKLY)
    for report in (images, prepare_table(tmp_path / "s", tmp_path / "b", assess=False)):
        assert (report.classes, sum(report.sizes.values()), len(report.left_out)) == (["A", "NA", "a"], 30, 30)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": np.zeros((9, 8, 8)), "y": np.ones((9, 4))}, "multi-label"),
        ({"x": np.zeros((9, 8, 8)), "y": np.arange(8)}, "has 9 rows, and .* has 8"),
        ({"x": np.zeros((9, 8, 8, 8)), "y": np.arange(9)}, r"shape \(9, 8, 8, 8\)"),
        ({"x": np.zeros((9, 8, 8)), "y": np.array([{}] * 9)}, "Python objects"),
        ({"x": np.zeros((9, 8, 8))}, "No array holds a label"),
        ({"x": np.zeros((9, 8, 8)), "fine_labels": np.arange(9), "coarse_labels": np.arange(9)}, "--label"),
    ],
)
def test_arrays_that_are_no_labelled_images_are_refused(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(Refused, match=cause):
        prepare_images(tmp_path / "a.npz", tmp_path / "c", **QUICKLY)


def test_the_names_of_shards_are_no_labels_unless_the_pattern_says_so(tmp_path):
    pixels, labels = SPLITS["train"]
    for label, name in enumerate(NAMES):
        write_tar(
            tmp_path / f"s/{name}.tar", [(f"{n}.png", encoded(one)) for n, one in enumerate(pixels[labels == label])]
        )
    with pytest.raises(Refused, match="have no labels"):
        prepare_images(tmp_path / "s", tmp_path / "c", **QUICKLY)
    assert prepare_images(tmp_path / "s", tmp_path / "c", names="{label}.tar/*", **QUICKLY).classes == NAMES


def test_two_versions_of_a_dataset_are_not_merged(tmp_path):
    for version in ("full", "cropped"):
        hub_parquet(tmp_path / "s" / version, "train", *SPLITS["train"])
    with pytest.raises(Refused, match="several datasets here, in the folders cropped/data, full/data"):
        prepare_images(tmp_path / "s", tmp_path / "c", **QUICKLY)


def test_clips_are_read_from_parquet_and_tar_with_their_speakers(tmp_path):
    require_module("torchaudio")
    import soundfile

    labels, speakers, clips = np.arange(24) % 3, [f"s{n // 3}" for n in range(24)], []
    waves = [np.sin(np.arange(2000 + 10 * n) * (0.1 + label / 3)) for n, label in enumerate(labels)]
    for wave in waves:
        soundfile.write(file := io.BytesIO(), wave, 16000, "FLOAT", format="WAV")
        clips.append(file.getvalue())
    for name, audio in {
        "a.parquet": [{"bytes": clip, "path": "gone.wav"} for clip in clips],
        "b.parquet": [{"array": wave, "sampling_rate": 16000} for wave in waves],
    }.items():
        write_parquet(tmp_path / name, {"audio": audio, "label": labels, "who": speakers}, label=CLASS_LABEL)
    notes = [
        json.dumps({"label": NAMES[label], "who": who}).encode() for label, who in zip(labels, speakers, strict=True)
    ]
    write_tar(
        tmp_path / "c.tar", [(f"{n}.{k}", v[n]) for n in range(24) for k, v in {"wav": clips, "json": notes}.items()]
    )
    made = []
    for name in ("a.parquet", "b.parquet", "c.tar"):
        prepare_audio(tmp_path / name, tmp_path / name[0], group="who", assess=False, seed=1)
        made.append({path.name: path.read_bytes() for path in (tmp_path / name[0] / "data").iterdir()})
    assert made[0] == made[1] == made[2]


def deep_colour_png(values):
    """Pillow cannot write 16 bits a channel."""
    header = struct.pack(">IIBBBBB", values.shape[1], values.shape[0], 16, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in values))
    chunks = (b"IHDR" + header, b"IDAT" + rows, b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks)


DEEP = {
    "12-bit.png": (12, lambda values: encoded(values.astype(np.uint16))),
    "16-bit.png": (16, lambda values: encoded(values.astype(np.uint16))),
    "10-bit.tif": (10, lambda values: encoded(values.astype(np.uint16), "TIFF")),
    "signed.tif": (14, lambda values: encoded(values.astype(np.int32), "TIFF")),
    "float.tif": (12, lambda values: encoded(values.astype(np.float32), "TIFF")),
    "colour.png": (12, lambda values: deep_colour_png(np.dstack([values] * 3))),
}


@pytest.mark.parametrize("name", DEEP)
def test_deep_images_are_scaled_by_the_datasets_depth_also_in_previews_and_uploads(tmp_path, name):
    from datajoust.benchmarks.creation.scoring import upload_rows

    (bits, encode), (pixels, labels) = DEEP[name], pictures(30)
    pixels[1:] //= 4  # Scaled by its own brightest pixel, each of these would come out too bright.
    paths = [tmp_path / "s" / NAMES[label] / f"{n}-{name}" for n, label in enumerate(labels)]
    for path, one in zip(paths, pixels, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode((one * ((2**bits - 1) / 255)).round()))
    prepare_images(tmp_path / "s", tmp_path / "c", benchmark="creation", **QUICKLY)
    rows, track = placed(tmp_path / "c"), datajoust.load(tmp_path / "c").track()
    vectors = np.array([rows[f"{path.parent.name}/{path.name}"][2] for path in paths])
    assert (vectors * 255).round().tolist() == pixels.reshape(30, -1).tolist()
    pool = track.rows(track.spec.task.pool)
    previews = [np.asarray(Image.open(io.BytesIO(pool.media(one)[1]))).ravel() for one in track.task().pool.ids]
    assert np.array(previews) / 255 == pytest.approx(pool.vectors)
    sent = track.submission([(path, path.parent.name) for path in paths[:2]])
    upload = track.benchmark.read(track, sent, []).answers["images"]
    assert upload_rows(track, upload).vectors[np.argsort(upload.labels)] == pytest.approx(vectors[:2])


@pytest.mark.parametrize("form", ["files", "array"])
@pytest.mark.parametrize(("hot", "value"), [(1, 65535), (1, 5000), (24, 65535)])
def test_hot_pixels_do_not_darken_a_dataset(tmp_path, form, hot, value):
    pixels, labels = pictures(24)
    deep = pixels.astype(np.uint16) * 16
    deep[:hot, 7, 7] = value
    (source := tmp_path / "s").mkdir()
    if form == "array":
        np.savez(source / "set.npz", x=deep, y=labels)
    for number, image in enumerate(deep if form == "files" else ()):
        (source / NAMES[labels[number]]).mkdir(exist_ok=True)
        (source / NAMES[labels[number]] / f"{number}.png").write_bytes(encoded(image))
    report = prepare_images(source, tmp_path / "c", **QUICKLY)
    assert (report.notes, report.left_out) == (["The images use 12 bits: 4,095 is white."], {})
    mean = np.mean([vector for _, _, vector in placed(tmp_path / "c").values()])
    assert mean == pytest.approx(deep.clip(max=4095).mean() / 4095, abs=0.005)


def test_small_bright_things_are_no_hot_pixels():
    sky = np.random.default_rng(0).integers(100, 200, size=(5, 100, 100))
    sky[:, 0, :12] = [300, 400, 600, 900, 1100, 2000, 2100, 4000, 5000, 6000, 9000, 9900]
    assert bits_used(sky) == 14


def test_without_a_depth_sixteen_bits_are_whole_and_with_one_a_far_brighter_image_is_refused():
    content = encoded(np.full((4, 4), 257 * 100, dtype=np.uint16))
    assert read_image(io.BytesIO(content)).getpixel((0, 0)) == (100, 100, 100)
    with pytest.raises(Unreadable, match="white of 4,095"):
        read_image(io.BytesIO(content), 12)


@pytest.mark.parametrize("form", ["parquet", "npz", "tar"])
def test_numbered_classes_that_share_a_name_stay_apart(tmp_path, form):
    (pixels, labels), names, source = SPLITS["train"], ["crane", "crane ", "owl"], tmp_path / "s"
    source.mkdir()
    if form == "parquet":
        write_parquet(source / "a.parquet", {"image": cells(pixels), "label": labels}, label={"names": names})
    elif form == "npz":
        np.savez(source / "a.npz", x=pixels, y=labels, class_names=names)
    else:
        write_tar(source / "a.tar", samples("", pixels, labels))
        (source / "classnames.txt").write_text("\n".join(names))
    assert prepare_images(source, tmp_path / "c", **QUICKLY).classes == ["crane #0", "crane #1", "owl"]


def samples(folder, pixels, labels):
    for n, (one, label) in enumerate(zip(pixels, labels, strict=True)):
        yield from [(f"{folder}{n}.png", encoded(one)), (f"{folder}{n}.cls", b"%d" % label)]


def test_splits_may_be_named_within_one_file(tmp_path):
    write_tar(tmp_path / "a.tar", [one for split, rows in SPLITS.items() for one in samples(f"{split}/", *rows)])
    pixels, labels = map(np.concatenate, zip(*SPLITS.values(), strict=True))
    np.savez(tmp_path / "a.npz", x=pixels, y=labels, split=["train"] * 30 + ["test"] * 12)
    for form in ("tar", "npz"):
        report = prepare_images(tmp_path / f"a.{form}", tmp_path / form, **QUICKLY)
        assert "kept (30 train, 12 test)" in report.notes[0]


def test_two_arrays_of_the_same_rows_are_not_both_read(tmp_path):
    pixels, labels = SPLITS["train"]
    np.savez(tmp_path / "a.npz", images=pixels, data=pixels.reshape(30, -1), target=labels)
    assert sum(prepare_images(tmp_path / "a.npz", tmp_path / "a", **QUICKLY).sizes.values()) == 30
    np.savez(tmp_path / "b.npz", images=pixels, x=pixels // 2, target=labels)
    with pytest.raises(Refused, match="Name one with --column"):
        prepare_images(tmp_path / "b.npz", tmp_path / "b", **QUICKLY)
    assert sum(prepare_images(tmp_path / "b.npz", tmp_path / "b", column="x", **QUICKLY).sizes.values()) == 30
