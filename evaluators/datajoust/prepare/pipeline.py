"""From labelled rows to a challenge folder and its report, whatever the rows are."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import differ
from datajoust.core.errors import Refused, listed, printable, quoted, suggestion
from datajoust.core.registry import fold_name
from datajoust.data.raw import form_of
from datajoust.data.rows import MOST_ROWS
from datajoust.data.subgroups import subgroup_names
from datajoust.data.tables.columns import write_safe_table
from datajoust.folder.spec import ModelTrackSpec, SubgroupSpec
from datajoust.models import why_not_for
from datajoust.objectives import DEFAULT_OBJECTIVE, OBJECTIVES
from datajoust.prepare.datasets import OWN_SPLITS, Dataset
from datajoust.prepare.embedders.columns import Features
from datajoust.prepare.options import Options
from datajoust.prepare.recipe import Recipe
from datajoust.prepare.report import TRUE_LABELS, Report, baseline_scores, headroom_of, subgroup_notes, why_not_tried
from datajoust.prepare.sources.labelled import SourceRows
from datajoust.prepare.writer import FolderWriter, new_folder, require_new
from datajoust.scoring.benchmark import BENCHMARKS, RoleT


def recipe_for(options: Options, kind: type[RoleT], data: str = "") -> RoleT:
    """`data` says what the challenge is to be prepared from."""
    name = {fold_name(one): one for one in BENCHMARKS.names()}.get(fold_name(options.benchmark))
    if name and (recipe := BENCHMARKS.get(name).role(kind)):
        return recipe
    advice = suggestion(options.benchmark, (one for one in BENCHMARKS.names() if BENCHMARKS.get(one).role(kind)))
    raise Refused(f"A challenge cannot be prepared for {quoted(options.benchmark)}{data}; {advice}")


def _takes_cap(benchmark: str) -> bool:
    return bool((recipe := BENCHMARKS.get(benchmark).role(Recipe)) and recipe.takes_cap)


def _has_subgroups(benchmark: str) -> bool:
    return issubclass(getattr(BENCHMARKS.get(benchmark), "track_spec", object), SubgroupSpec)


class Pipeline:
    """Made before any slow work, so that what can be refused early is."""

    def __init__(self, folder: Path, task_name: str, options: Options) -> None:
        self.folder, self.task_name, self.options, self.recipe = folder, task_name, options, recipe_for(options, Recipe)
        if options.cap and not self.recipe.takes_cap:
            capped, name = listed(filter(_takes_cap, BENCHMARKS.names())), BENCHMARKS.canonical(options.benchmark)
            raise Refused(f"A cap is for {capped}, and this is for {name}.")
        if options.cap and options.cap > MOST_ROWS:
            raise Refused(f"A cap is at most {MOST_ROWS:,} rows.")
        if options.subgroup_settings and not _has_subgroups(options.benchmark):
            able = listed(filter(_has_subgroups, BENCHMARKS.names()), 20)
            raise Refused(f"--slice is for a benchmark that scores a model on test rows: {able}.")
        require_new(folder)
        if options.needs_raw and not self.recipe.takes_raw:
            raise Refused(
                f"A {options.benchmark} challenge needs a model that learns from vectors, not {options.model}."
            )
        if options.objective:
            self._require_suited(OBJECTIVES.canonical(options.objective))

    def _require_suited(self, objective: str, advice: str = "") -> None:
        options, spec = self.options, BENCHMARKS.get(self.options.benchmark).track_spec
        if not OBJECTIVES.get(objective).has_labels:
            reasons = [f"{objective} is for `prepare text`, without --label"]
        elif objective == DEFAULT_OBJECTIVE:
            reasons = [""]
        elif issubclass(spec, ModelTrackSpec):
            reasons = [spec.why_not_taken(objective)]
        else:
            reasons = [f"this benchmark does not work with {objective}"]
        reasons += [why_not_for(options.model, objective)] if options.model else []
        reasons += [options.noise.why_unsuited(OBJECTIVES.get(objective)())] if options.noise else []
        if reason := next(filter(None, reasons), ""):
            raise Refused(f"{advice}This challenge cannot be prepared: {reason}.")

    def classes_of(self, rows: SourceRows) -> list[str]:
        self._require_suited(rows.objective, "".join(f"{note}\n" for note in rows.notes if "--objective" in note))
        rows.require_enough(self.recipe.rows_per_class, classes := rows.classes(self.options.keywords))
        return classes

    def write(self, rows: SourceRows, classes: list[str], features: Features, subject: str, vectors: str) -> Report:
        """`subject` says what the data is, and `vectors` what each vector holds."""
        options, recipe = self.options, self.recipe
        rows.require_enough(recipe.rows_per_class, classes, features.fingerprints if rows.labels else None)
        with new_folder(self.folder, options.seed) as writer:
            writer.progress = options.progress
            dataset = Dataset.with_new_ids(classes, rows.numbers(classes), features, writer.rng, self.task_name)
            dataset = replace(dataset, objective_name=rows.objective)
            if rows.groups is not None:
                names, positions = np.unique(np.array(rows.groups, dtype=object), return_inverse=True)
                dataset = replace(dataset, groups=writer.rng.permutation(len(names))[positions])
            if options.slice and rows.subgroups:
                subgroups = np.array(subgroup_names(rows.subgroups, missing=""), dtype=object)
                dataset, writer.subgroup_column = replace(dataset, subgroups=subgroups), options.subgroup_column
            if rows.splits is not None:
                dataset = replace(dataset, own_splits=np.array(list(map(OWN_SPLITS.index, rows.splits))))
            held = [f"Each vector holds {vectors}.", _raw_note(features)]
            about = [recipe.noise_note if options.noise else "", *held, options.credit]
            summary, is_copy = f"{recipe.goal} The data is {subject}.", _copies_across(dataset)
            distinct, copies = (dataset.take(np.flatnonzero(chosen)) for chosen in (~is_copy, is_copy))
            recipe.write_challenge(writer, distinct, options, summary, "\n\n".join(filter(None, about)))
            origins = {one: printable(origin, 4096) for one, origin in zip(dataset.ids, rows.origins, strict=True)}
            spare = (origin for one, origin in origins.items() if one not in writer.places)
            left_out = rows.left_out | dict.fromkeys(spare, "the tasks have all the rows they take")
            same = "mostly the same text" if features.documents else "the same"
            left_out |= {origins[one]: f"it is {same} as a row of another split" for one in copies.ids}
            reason = "once encoded, it is the same as a row of another split"
            left_out |= {origins[one]: reason for one in writer.indistinct}
            write_sources(writer, origins, left_out)
            if wrong := _write_true_labels(writer, dataset):
                rows.notes.append(f"Labels made wrong: {wrong:,}. The right ones are in {TRUE_LABELS}.")
        rows.notes.extend(subgroup_notes(self.folder) if options.slice else ())
        report = Report(classes, dict(Counter(writer.places.values())), left_out, _counts(writer, dataset), rows.notes)
        if options.assess is None and (reason := why_not_tried(self.folder)):
            report.notes.append(reason)
        elif options.assess is not False:
            if assessed := headroom_of(self.folder, options.progress, keep=True):
                report = replace(report, assessment=next(iter(assessed.values())))
            else:
                report.notes.extend(baseline_scores(self.folder, options.progress))
        (self.folder / "report.txt").write_text(f"{report}\n", encoding="utf-8")
        return report


def _raw_note(features: Features) -> str:
    if features.raw is None:
        return ""
    form = form_of(features.raw(np.arange(1)))
    return f"The fixed model does not use the vectors. It learns from the `-raw.npy` files, which hold {form}."


def _copies_across(dataset: Dataset) -> NDArray[np.bool]:
    """A row that the data has in two of its own splits stays in the one that participants learn more from."""
    if dataset.own_splits is None:
        return np.zeros(len(dataset), dtype=bool)
    copies = np.unique(dataset.features.fingerprints, return_inverse=True)[1]
    earliest = np.full(len(dataset), dataset.own_splits.max())
    np.minimum.at(earliest, copies, dataset.own_splits)
    return np.asarray(dataset.own_splits > earliest[copies])


def _write_true_labels(writer: FolderWriter, dataset: Dataset) -> int:
    """For the organizer alone. Returns how many labels are wrong."""
    rows = [row for part in writer.datasets for row in part.rows[differ(part.labels, dataset.labels[part.rows])]]
    if wrong := dataset.take(np.array(rows, dtype=np.intp)):
        writer.add_table(TRUE_LABELS, wrong.ids, wrong.label_names)
    return len(wrong)


def _counts(writer: FolderWriter, dataset: Dataset) -> dict[str, list[int]]:
    """Rows of each true class, by split or, where a split is whole tasks, by task."""
    parts = np.array([writer.places.get(one, "").partition("/")[0] for one in dataset.ids])
    names = dict.fromkeys(place.partition("/")[0] for place in writer.places.values())
    return {name: dataset.objective.class_counts(dataset.labels[parts == name]).tolist() for name in names}


def write_sources(writer: FolderWriter, origins: dict[str, str], left_out: dict[str, str]) -> None:
    """For the organizer alone: no track names these files, so they are never published."""
    # The leading "./" keeps a file name from starting a spreadsheet formula.
    placed = [(one, place, f"./{origins[one]}") for one, place in writer.places.items() if one in origins]
    writer.path("sources.csv").write_bytes(write_safe_table(["id", "split", "file"], placed))
    if left_out:
        reasons = [(f"./{origin}", reason) for origin, reason in left_out.items()]
        writer.path("left-out.csv").write_bytes(write_safe_table(["file", "reason"], reasons))
