"""Helpers that tests of several packages use."""

import importlib.util
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import yaml

from datajoust.prepare.writer import new_folder

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
PATIENCE = 90  # seconds for anything that is expected to happen, however busy the machine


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
    document = yaml.load(path.read_text(), yaml.CSafeLoader)
    yield document
    path.write_text(yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False))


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


def _site_of(row):
    return "north" if row < 30 else "south" if row < 60 else f"isle {row % 4}"


def add_subgroups(folder, site_of=_site_of, **settings):
    """Give every table of test rows the column `site`, by which the first track then has subgroups."""
    for path in (path for path in folder.rglob("*.csv") if path.stem in ("dev", "public", "private", "test")):
        header, *lines = path.read_text().splitlines()
        path.write_text(f"{header},site\n" + "".join(f"{line},{site_of(row)}\n" for row, line in enumerate(lines)))
    with editing(folder) as document:
        document["tracks"][0] |= {"subgroups": "site", **settings}
    return folder


def id_list(rows):
    return ("id\n" + "".join(f"p{row}\n" for row in rows)).encode()


def write_debugging(writer, *, classes=("cat", "dog", "owl"), rows=30, noise=None, **settings):
    """Practice, public and private tasks, whose wrong labels `derive` injects."""
    rng, tasks = np.random.default_rng(1), []
    for name, split in {"practice": "dev", "open": "public", "final": "private"}.items():
        task = {"name": name, "split": split, "classes": list(classes), "noise": noise or {"rate": 0.3}}
        for key, count in {"truth": rows, "validation": 20, "test": 60}.items():
            vectors, labels = blobs(rng, count, len(classes), spread=0.8)
            ids = [f"{key}-{n}" for n in range(count)]
            task[key] = writer.add_rows(f"data/{name}/{key}", ids, [classes[n] for n in labels], vectors)
        task |= {"train": task["truth"] | {"rows": f"data/{name}/train.csv"}, "truth": task["truth"]["rows"]}
        tasks.append(task)
    track = {"name": "main", "benchmark": "debugging", **settings, "tasks": tasks}
    writer.describe(summary="A summary.", overview="An overview.", data="About the data.", tracks=[track])


def write_acquisition(writer, *, classes=("cat", "dog"), sizes=(20, 30, 40), **settings):
    """One public market. Seller a charges 1 a row, b 2 for its first ten rows and then 0.5, and c has only cats."""
    rng = np.random.default_rng(1)

    def rows(name, count):
        vectors, labels = blobs(rng, count, len(classes))
        names = [classes[n * (name != "c")] for n in labels]
        return writer.add_rows(f"data/{name}", [f"{name}-{n}" for n in range(count)], names, vectors)

    prices = [{"price": sizes[0]}, {"tiers": [{"up_to": 10, "per_row": 2}, {"per_row": 0.5}]}, {"price": 4}]
    sellers = [{"name": n, **rows(n, size), **price} for n, size, price in zip("abc", sizes, prices, strict=True)]
    market = {"name": "north", "split": "public", "classes": list(classes), "budget": 40, "sellers": sellers}
    market |= {"buyer": rows("buyer", 20), "test": rows("test", 50), "summaries": "data/summaries.json"}
    track = {"name": "main", "benchmark": "acquisition", **settings, "tasks": [market]}
    writer.describe(summary="A summary.", overview="An overview.", data="About the data.", tracks=[track])


def written(write, folder, **options):
    with new_folder(folder, seed=0) as writer:
        write(writer, **options)
    return folder


def install_plugin(folder, source, entry_points):
    """A distribution with the module `plugin`, for a process that has the folder on its path."""
    (info := folder / "plugin-1.dist-info").mkdir(parents=True)
    (folder / "plugin.py").write_text(source)
    (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text(entry_points)
    return folder
