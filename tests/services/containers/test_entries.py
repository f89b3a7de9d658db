"""Each form that a submission to the closed division takes."""

import gzip
import io
import json
import tarfile

import numpy as np
import pytest
from docker.errors import NotFound

import datajoust
from datajoust.data.archives import pack
from datajoust.data.submission import Submission
from datajoust.sandbox.engine import EXPIRES, OWNER, RUN
from datajoust.sandbox.images.entries import Entry
from datajoust.sandbox.images.mlcube import cube_call
from datajoust.sandbox.images.programs import load_empty_image
from datajoust.sandbox.spec import CubeMapping
from datajoust.scoring.containers.runner import Host, evaluate_entry
from tests.support import id_list
from tests.support.images import (
    HONEST,
    closed_selection,
    converted,
    loaded,
    members_of,
    saved_for_platforms,
    saved_image,
    tar_of,
)

CUBE = """\
name: mine
docker: {image: other, docker: rm, run_args: --privileged}
tasks:
  download:
    parameters: {outputs: {data: /etc/}}
  select:
    parameters:
      outputs:
        outdir: {type: directory, default: /}
      inputs:
        rows:
        embeddings: ../../secret.npy
"""
MAPPING = {
    "task": "select",
    "parameters": {"rows": "/input/pool.csv", "embeddings": "/input/pool.npy", "outdir": "/output/"},
}


@pytest.fixture
def track(tmp_path):
    return datajoust.load(
        closed_selection(tmp_path / "pets", image_mb=8, mlcube=MAPPING, script_image="python:for-tests")
    ).track()


def scored(track, content, name="image.tar", mlcube=None):
    entry = Entry.of_file(name, io.BytesIO(content), mlcube)
    return evaluate_entry(track, entry, ["dev"], Host())["dev"].score


def as_a_file(track):
    return track.evaluate(Submission("practice.csv", id_list(range(12))), "dev").score


def other_architecture(engine):
    return {"amd64": "arm64", "arm64": "amd64"}[engine.architecture]


@pytest.mark.parametrize("form", ["docker save", "gzipped", "oci", "oci with zstd"])
def test_every_layout_scores_as_the_file_does(engine, track, tmp_path, form):
    twice = [tar_of({"a": b"a"})] * 2
    content = b"".join(engine.api.get_image(loaded(engine, HONEST, layers=twice)))
    if form.startswith("oci"):
        converted(
            content, f"oci-archive:{tmp_path}/oci.tar", *(["--dest-compress-format=zstd"] if "zstd" in form else [])
        )
        content = (tmp_path / "oci.tar").read_bytes()
        assert "manifest.json" not in members_of(content)
    assert scored(track, gzip.compress(content) if form == "gzipped" else content) == as_a_file(track)


def test_an_upload_neither_takes_a_tag_nor_removes_its_twin(engine, track):
    theirs = loaded(engine, HONEST)
    before = engine.api.inspect_image(theirs)["Id"]
    scored(track, saved_image(f"true; {HONEST}", tags=[theirs]))
    scored(track, saved_image(HONEST, tags=[theirs]))
    assert engine.api.inspect_image(theirs)["Id"] == before
    assert track.evaluate_image(theirs, "dev").score == as_a_file(track)


def sparse_layer():
    (header := tarfile.TarInfo("hole")).pax_headers = {"GNU.sparse.size": str(2**40), "GNU.sparse.map": "0,0"}
    return header.tobuf() + bytes(1024)


def changed(content, **files):
    return tar_of({name: one for name, one in (members_of(content) | files).items() if one is not None})


BROKEN = {
    "cut short": (lambda good: good[: len(good) // 2], "damaged-image"),
    "gzip cut short": (lambda good: gzip.compress(good)[:-5000], "damaged-image"),
    "a layer that is another's in name only": (
        lambda good: changed(good, **{"0/layer.tar": tar_of({})}),
        "match its hash",
    ),
    "no layer": (lambda good: changed(good, **{"0/layer.tar": None}), "part of it is missing"),
    "no settings": (lambda good: changed(good, **{"config.json": b"{"}), "cannot be read"),
    "two images": (
        lambda good: changed(
            good, **{"manifest.json": json.dumps(json.loads(members_of(good)["manifest.json"]) * 2).encode()}
        ),
        "holds 2 images",
    ),
    "docker export": (lambda good: members_of(good)["0/layer.tar"], "not `docker export`"),
    "a table": (lambda _: id_list(range(9)), "runs your method itself"),
    "an answer in a zip": (lambda _: pack({"a.csv": id_list(range(9))}), "needs one main.py"),
    "another architecture": (lambda _: saved_image("true", architecture="s390x"), "wrong-architecture"),
    "a bomb": (lambda _: gzip.compress(saved_image("true", layers=[tar_of({"a": bytes(2**25)})]), 1), "more than 8 MB"),
    "a sparse bomb": (lambda _: saved_image("true", layers=[sparse_layer()]), "more than 8 MB"),
    "many files": (
        lambda _: saved_image("true", layers=[tar_of(dict.fromkeys(map(str, range(3000)), b""))]),
        "more than 8 MB",
    ),
    "a layer that the engine refuses": (
        lambda _: saved_image("true", layers=[tar_of({"a": b"", "a/b": b""})]),
        "the engine says",
    ),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_archive_is_rejected_with_its_cause(engine, track, fault):
    make, cause = BROKEN[fault]
    with pytest.raises(datajoust.Rejected, match=cause):
        scored(track, make(saved_image(HONEST)))


UNRUNNABLE = {
    "one script of another name": ("a.zip", lambda: pack({"train.py": b"pass"}), "needs one main.py.*train.py"),
    "a module and data": ("a.zip", lambda: pack({"m/util.py": b"pass", "m/a.npy": b"1"}), "needs one main.py"),
    "a hidden ending": ("a.zip", lambda: pack({"main.py.txt": b"pass", "x.py": b"pass"}), "main.py.txt"),
    "a zipped image": ("a.zip", lambda: pack({"image.tar": b"1"}), "not in a zip"),
    "an empty script": ("main.py", lambda: b" \n", "empty"),
    "UTF-16": ("main.py", lambda: "pass".encode("utf-16"), "UTF-16"),
    "Latin-1": ("a.zip", lambda: pack({"main.py": b"\n\nprint('\xe9')"}), "encoding"),
    "a notebook": ("main.py", lambda: b'{\n "cells": []}', "notebook"),
    "a gzipped table": ("a.csv.gz", lambda: gzip.compress(id_list(range(9))), "not a saved image"),
    "a tar of source": ("a.tgz", lambda: gzip.compress(tar_of({"main.py": b"pass"})), "not a saved image"),
    "a large export": ("a.tgz", lambda: gzip.compress(tar_of({".dockerenv": b"", "a": bytes(2**26)}), 1), "export"),
    "cut short": ("a.tar", lambda: saved_image("true")[:100_000], "damaged"),
    "no command": ("a.tar", lambda: saved_image("", architecture="arm64", Entrypoint=None), "nothing to run"),
}


@pytest.mark.parametrize("fault", UNRUNNABLE)
def test_what_cannot_run_is_told_without_an_engine(track, fault):
    name, make, cause = UNRUNNABLE[fault]
    with pytest.raises(datajoust.Rejected, match=cause):
        Entry.of_file(name, io.BytesIO(make())).validate(track.spec.container)


def test_what_may_run_is_left_to_the_engine(track):
    large = gzip.compress(saved_image("true", layers=[tar_of({"a": bytes(2**26)})]), 1)
    scripts = {"a.py": b"\xef\xbb\xbftype X = int", "b.py": b"# coding: latin-1\n'\xe9'"}
    for name, content in {**scripts, "a.tgz": large, "a.tar": saved_image("true", architecture="arm64")}.items():
        assert Entry.of_file(name, io.BytesIO(content)).validate(track.spec.container) is None


def test_damage_anywhere_in_an_archive_is_a_rejection_and_never_a_crash(engine, track):
    rng, good = np.random.default_rng(0), saved_image("exit 1")
    for start in [*rng.integers(0, 1024, 5), *(good.index(b"config.json") + rng.integers(0, 1800, 12))]:
        with pytest.raises(datajoust.Rejected):
            scored(track, good[:start] + rng.bytes(9) + good[start + 9 :])


def test_an_mlcube_gets_our_paths_in_its_own_order_and_nothing_else(engine, track):
    expected = "select --rows=/input/pool.csv --embeddings=/input/pool.npy --outdir=/output/"
    image = saved_image(f'test "$*" = "{expected}"; {HONEST}', Cmd=["--help"])
    assert scored(track, image, mlcube=CUBE.encode()) == as_a_file(track)


def test_a_tasks_own_entry_point_runs_in_place_of_the_images(engine, track):
    expected = "a b --rows=/input/pool.csv --embeddings=/input/pool.npy --outdir=/output/"
    script = tar_of({"pick.sh": f'test "$1 $2 $3 $4" = "{expected}"; {HONEST}'.encode()})
    cube = CUBE.replace("select:", "select:\n    entrypoint: sh -e /pick.sh 'a b'").encode()
    assert scored(track, saved_image("exit 1", layers=[script], Cmd=["--help"]), mlcube=cube) == as_a_file(track)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("select:", "choose:", 'runs the task "select", and this has only download, choose'),
        ("rows:", "labels:", "no path for labels"),
        ("rows:", "a b=c:", "line 11: tasks.select.parameters.inputs.a.b.c.*not as MLCube"),
        ("tasks:", "jobs:", "tasks is missing"),
        ("select:", "select:\n    entrypoint: sh 'a", "unclosed quotation mark"),
        ("name: mine", "[", "not valid YAML"),
    ],
)
def test_an_mlcube_that_does_not_fit_is_told_why(old, new, cause):
    with pytest.raises(datajoust.Rejected, match=cause):
        cube_call(CUBE.replace(old, new).encode(), CubeMapping(**MAPPING))


def test_a_script_runs_beside_its_modules_in_the_tracks_image(python_image, track):
    script = "import helper\nopen('/output/a.txt', 'w').write(open('ids.txt').read() + helper.MORE)"
    files = {"mine/main.py": script.encode(), "mine/helper.py": b"MORE = 'p11'", "mine/ids.txt": id_list(range(11))}
    assert scored(track, pack(files), "mine.zip") == as_a_file(track)
    with pytest.raises(datajoust.Rejected, match="exit code 4"):
        scored(track, b"raise SystemExit(4)", "Lone.PY")


def test_of_several_platforms_the_engines_own_is_run(engine, track):
    images = {other_architecture(engine): "exit 1", engine.architecture: HONEST}
    content = saved_for_platforms({name: saved_image(script, architecture=name) for name, script in images.items()})
    assert scored(track, content) == as_a_file(track)
    entry = Entry.of_file("image.tar", io.BytesIO(content))
    assert evaluate_entry(track, entry, ["dev"], Host(for_participant=True))["dev"].score == as_a_file(track)


def test_another_platforms_image_runs_offline_but_not_on_a_site(engine, track):
    """Its programs are this machine's, so that the test needs no emulator."""
    other = other_architecture(engine)
    content, steps = saved_image(HONEST, architecture=other), []
    assert scored(track, content) == as_a_file(track)
    assert track.evaluate_image(loaded(engine, HONEST, architecture=other), watch=steps.append).score > 0
    assert f"linux/{other}, so it is emulated" in steps[-1].log.text()
    with pytest.raises(datajoust.Rejected, match=f"--platform linux/{engine.architecture}"):
        evaluate_entry(track, Entry.of_file("a.tar", io.BytesIO(content)), ["dev"], Host(for_participant=True))


def test_the_limit_is_on_what_an_image_unpacks_to(engine, track):
    layers = [gzip.compress(tar_of({"a": bytes(2**24)}), mtime=0)]
    content = saved_for_platforms({engine.architecture: saved_image(HONEST, layers=layers)}, tag="packed:1")
    list(engine.api.load_image(content))
    with pytest.raises(datajoust.Rejected, match="more than 8 MB"):
        track.evaluate_image("packed:1")


def test_clearing_up_outlasts_a_listing_that_another_runs_removal_spoils(engine, monkeypatch):
    load_empty_image(engine, {RUN: "listing", OWNER: "listing", EXPIRES: str(2**40)})
    listing, faults = engine.api.images, [NotFound("snapshot does not exist")] * 2

    def spoiled(**options):
        if faults:
            raise faults.pop()
        return listing(**options)

    monkeypatch.setattr(engine.api, "images", spoiled)
    engine.remove(f"{OWNER}=listing")
    assert (faults, engine.images(f"{OWNER}=listing")) == ([], [])
