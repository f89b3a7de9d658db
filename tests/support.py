"""Helpers that tests of several packages use."""

import importlib.util
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import yaml

from datajoust.folder.writing import new_folder

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"


def require(present, what):
    """Skip for want of a service or an extra. In CI, which installs them all, that is a failure."""
    if not present:
        (pytest.fail if os.environ.get("TEST_NO_SKIPS") else pytest.skip)(f"needs {what}")


def require_module(name):
    require(importlib.util.find_spec(name), f'{name}, from the "models" extra')


def require_program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    require(found, f"{names[0]} on PATH")
    return found


def shared_file(name):
    if not (SHARED / name).exists():
        pytest.skip(f"needs the reference material {name} beside the checkout")
    return SHARED / name


@contextmanager
def editing(folder):
    """Yield a folder's challenge.yaml as data, and write it back."""
    path = Path(folder, "challenge.yaml")
    document = yaml.safe_load(path.read_text())
    yield document
    path.write_text(yaml.safe_dump(document, sort_keys=False))


def blobs(rng, count, classes, width=6, spread=1.5):
    """Overlapping clusters, so that scores are neither perfect nor chance."""
    labels = rng.permutation(np.arange(count) % classes)
    centres = np.random.default_rng(0).normal(size=(classes, width))
    return (centres[labels] + spread * rng.normal(size=(count, width))).astype(np.float32), labels


def write_selection(writer, *, tasks=("first",), classes=("cat", "dog", "owl"), pool_ids=None, **settings):
    """A selection challenge whose pool ids are p0, p1, ... and whose pool labels cycle through the classes."""
    rng = np.random.default_rng(1)
    settings = {"labels": "given", "cap": 30} | settings
    entries = []
    for name in tasks:
        entry = {"name": name, "classes": list(classes)}
        for split, count in {"pool": 90, "dev": 30, "public": 80, "private": 70}.items():
            vectors, labels = blobs(rng, count, len(classes))
            ids = [f"{split}-{n}" for n in range(count)]
            if split == "pool":
                turn = np.array([np.sum(labels[:n] == labels[n]) for n in range(count)])
                order = np.lexsort((labels, turn))
                vectors, labels = vectors[order], labels[order]
                ids = [*(pool_ids or []), *(f"p{n}" for n in range(len(pool_ids or []), count))]
            names = None if (split, settings["labels"]) == ("pool", "supplied") else [classes[n] for n in labels]
            entry[split] = writer.add_rows(f"data/{name}/{split}", ids, names, vectors)
        entries.append(entry)
    track = {"name": "main", "benchmark": "selection", **settings, "tasks": entries}
    writer.describe(summary="A summary.", overview="An overview.", data="About the data.", tracks=[track])


def selection_folder(folder, **options):
    with new_folder(folder) as writer:
        write_selection(writer, **options)
    return folder


def id_list(rows):
    return ("id\n" + "".join(f"p{row}\n" for row in rows)).encode()
