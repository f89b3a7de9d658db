"""From labelled rows to a challenge folder and its report, whatever the rows are."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from datajoust.errors import listed, printable
from datajoust.folder.challenge import Challenge
from datajoust.folder.writing import FolderWriter, new_folder, require_new
from datajoust.formats.sheets import write_sheet
from datajoust.prepare.assessing import assess
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.encoding import Features
from datajoust.prepare.labelled import Labelled
from datajoust.prepare.options import Options
from datajoust.prepare.recipes import find_recipe
from datajoust.prepare.report import Report


class Maker:
    """Made before any slow work, so that what can be refused early is."""

    def __init__(self, folder: Path, task_name: str, options: Options) -> None:
        self.folder, self.options = folder, options
        self.recipe = find_recipe(options.benchmark, task_name, cap=options.cap, noise=options.noise)
        require_new(folder)

    def classes_of(self, rows: Labelled) -> list[str]:
        rows.require_enough(self.recipe.rows_per_class, classes := rows.classes(self.options.keywords))
        rows.notes += [f"Warning: the labels {listed(one)} are read as one class." for one in rows.spelled_apart()]
        return classes

    def write(self, rows: Labelled, classes: list[str], features: Features, subject: str, vectors: str) -> Report:
        """`subject` says what the data is, and `vectors` what each vector holds."""
        options, recipe = self.options, self.recipe
        rows.require_enough(recipe.rows_per_class, classes, features.fingerprints if rows.labels else None)
        with new_folder(self.folder, options.seed) as writer:
            writer.progress = options.progress
            dataset = Dataset.with_new_ids(classes, rows.numbers(classes), features, writer.rng, groups=rows.groups)
            writer.describe(
                summary=f"{recipe.goal} The data is {subject}.",
                overview=recipe.overview,
                data=f"{recipe.data_page}\nEach vector holds {vectors}.\n\n{options.credit}".rstrip() + "\n",
                tracks=[recipe.write_track(writer, dataset)],
            )
            origins = {one: printable(origin, 4096) for one, origin in zip(dataset.ids, rows.origins, strict=True)}
            reason = "once encoded, it is the same as a row of another split"
            spare = {
                origins[one]: "the tasks have all the rows they take" for one in origins if one not in writer.places
            }
            left_out = rows.left_out | spare | {origins[one]: reason for one in writer.indistinct}
            _write_sources(writer, origins, left_out)
        report = Report(classes, dict(Counter(writer.places.values())), left_out, _counts(writer, dataset), rows.notes)
        if options.assess:
            report = replace(report, assessment=assess(Challenge.open(self.folder).track(), dataset, options.progress))
        (self.folder / "report.txt").write_text(f"{report}\n", encoding="utf-8")
        return report


def _counts(writer: FolderWriter, dataset: Dataset) -> dict[str, list[int]]:
    """Rows of each true class, by split or, where a split is whole tasks, by task."""
    parts = np.array([writer.places.get(one, "").partition("/")[0] for one in dataset.ids])
    names = dict.fromkeys(place.partition("/")[0] for place in writer.places.values())
    return {name: np.bincount(dataset.labels[parts == name], minlength=len(dataset.classes)).tolist() for name in names}


def _write_sources(writer: FolderWriter, origins: dict[str, str], left_out: dict[str, str]) -> None:
    """For the organizer alone: no track names these files, so they are never published."""
    # The leading "./" keeps a file name from starting a spreadsheet formula.
    placed = [(one, place, f"./{origins[one]}") for one, place in writer.places.items()]
    writer.path("sources.csv").write_bytes(write_sheet(["id", "split", "file"], placed))
    if left_out:
        reasons = [(f"./{origin}", reason) for origin, reason in left_out.items()]
        writer.path("left-out.csv").write_bytes(write_sheet(["file", "reason"], reasons))
