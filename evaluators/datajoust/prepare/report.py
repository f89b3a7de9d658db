"""What `prepare` tells the organizer: the rows of each class, and whether the challenge is worth running."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from datajoust.core.compute import scoring_conditions
from datajoust.core.errors import InvalidChallenge, counted, listed, printable
from datajoust.data.rows import read_rows
from datajoust.data.subgroups import FEWEST_ROWS
from datajoust.data.text import faults_in
from datajoust.prepare.recipe import Recipe
from datajoust.prepare.writer import Progress
from datajoust.resampling.draws import FEWEST_GROUPS
from datajoust.results import TaskResult
from datajoust.scoring.challenge import Challenge
from datajoust.scoring.subgroups import Subgroups
from datajoust.scoring.track import Track

MAX_CLASSES_SHOWN = 50
KEPT = "headroom.json"  # what `prepare` found, good for as long as the track stays the same
TRUE_LABELS = "true-labels.csv"  # of the rows whose labels `prepare` made wrong


@dataclass(frozen=True)
class Assessment:
    """Scores on the public split."""

    measure: str
    higher_is_better: bool
    constant: float
    baselines: dict[str, float]
    best_baseline: str
    ceiling: float
    resolution: float  # the smallest difference that the test set tells from chance
    test_rows: int
    constant_title: str
    ceiling_title: str
    warnings: list[str]
    decimals: int = 3

    def lines(self) -> list[str]:
        baselines = [
            (f"Baseline {name}{' (the best)' if name == self.best_baseline else ''}", score)
            for name, score in self.baselines.items()
        ]
        scores = [(self.constant_title, self.constant), *baselines, (self.ceiling_title, self.ceiling)]
        rows = counted(self.test_rows, "test row")
        direction, places = "higher" if self.higher_is_better else "lower", self.decimals
        return [
            f"{self.measure} on the public split ({direction} is better):",
            *aligned([[f"  {title}", f"{score:.{places}f}"] for title, score in scores]),
            f"Its {rows} can resolve a difference of about {self.resolution:.{places}f}.",
            *(f"Warning: {warning}" for warning in self.warnings),
        ]


@dataclass(frozen=True)
class Report:
    classes: list[str]
    sizes: dict[str, int]  # rows in each set of rows
    left_out: dict[str, str]  # file or line, and why
    counts: dict[str, list[int]]  # by split or task, then by class
    notes: list[str]
    assessment: Assessment | None = None

    def __str__(self) -> str:
        table = [["Class", *self.counts]]
        for number, name in enumerate(self.classes[:MAX_CLASSES_SHOWN]):
            table.append([printable(name, 30), *(f"{counts[number]:,}" for counts in self.counts.values())])
        lines = [*self.notes, *(aligned(table) if self.classes else [])]
        if (more := len(self.classes) - MAX_CLASSES_SHOWN) > 0:
            lines.append(f"... and {counted(more, 'more class', 'more classes')}")
        totals: Counter[str] = Counter()
        for place, size in self.sizes.items():
            totals[place.partition("/")[0]] += size
        lines.append(f"Rows: {', '.join(f'{total:,} {part}' for part, total in totals.items())}")
        if self.left_out:
            lines.append(f"Left out: {len(self.left_out):,}, listed in left-out.csv")
        for part, counts in self.counts.items():
            if absent := [name for name, count in zip(self.classes, counts, strict=True) if not count]:
                lines.append(f"Warning: {part} has no row of {listed(absent)}.")
        return "\n".join([*lines, *(["", *self.assessment.lines()] if self.assessment else [])])


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]


def is_prepared(folder: Path) -> bool:
    return (folder / "sources.csv").is_file()


def why_not_tried(folder: Path) -> str:
    """Empty unless the baselines would have to train a slow model, which is done only when it is asked for."""
    for track in Challenge.open(folder).tracks:
        if track.model and (needs := track.spec.fit_needs).seconds and track.version not in _kept(folder):
            fits = (len(track.baselines.methods) + 1) * max(len(track.spec.seeds), track.model.fewest_runs)
            cost = f"at least {fits} fits of about {max(1, round(needs.seconds)):,} s each on a {needs.device.upper()}"
            return f"Baselines were not tried, since that takes {cost}. For it, run: datajoust check {folder} --assess"
    return ""


def _kept(folder: Path) -> dict[str, Assessment]:
    with suppress(OSError, ValueError):
        return TypeAdapter(dict[str, Assessment]).validate_json((folder / KEPT).read_bytes())
    return {}


def headroom_of(folder: Path, progress: Progress, *, keep: bool = False) -> dict[str, Assessment]:
    """By track, for those whose benchmark has a recipe with an assessor."""
    found, kept, tracks = {}, _kept(folder), Challenge.open(folder).tracks
    for track in tracks:
        if assessment := kept.get(track.version) or _assess(folder, track, progress):
            found[track.name] = assessment
    if keep:
        by_version = {track.version: asdict(found[track.name]) for track in tracks if track.name in found}
        (folder / KEPT).write_text(json.dumps(by_version, indent=2) + "\n", encoding="utf-8")
    return found


def baseline_scores(folder: Path, progress: Progress) -> Iterator[str]:
    """Lines for the report, where the headroom cannot be found."""
    for track in Challenge.open(folder).tracks:
        for name in progress(list(track.baselines.methods), "Trying baselines"):
            result = track.evaluate(track.baseline(name))
            yield f"Baseline {name}: {track.measure.title} {result.score:.3f} on the {result.split} split"


def subgroup_notes(folder: Path) -> Iterator[str]:
    """Lines for the report, on the subgroups of the first public task."""
    track = Challenge.open(folder).tracks[0]
    task = track.spec.tasks_of("public")[0]
    found = Subgroups(track, task, test := track.rows(getattr(task, "public", None) or task.test)).rows
    yield f"Subgroups of the public split: {listed((f'{name} ({len(rows):,})' for name, rows in found.items()), 20)}"
    if len(found) < 2:
        yield f"Warning: that leaves nothing to compare. A subgroup needs {FEWEST_ROWS} test rows, or it is pooled."
    if test.groups is not None and all(len(set(test.groups[rows])) == 1 for rows in found.values()):
        yield (
            "Each of them is one group, so no other split has it, and the model is tested on subgroups that it never "
            "saw. To have every subgroup in every split, name no groups."
        )


def _true_labels(path: Path) -> dict[str, str]:
    with faults_in(path.name, InvalidChallenge):
        rows = read_rows(path, parquet=False).to_pylist() if path.is_file() else []
    return {row["id"]: row.get("label", "") for row in rows}


def _assess(folder: Path, track: Track[Any], progress: Progress) -> Assessment | None:
    recipe = track.benchmark.role(Recipe)
    if not (recipe and recipe.assessor and recipe.assessor.suits(track.spec) and "public" in track.splits):
        return None
    assessor = recipe.assessor(track, _true_labels(folder / TRUE_LABELS))
    makers = [partial(assessor.of_baseline, track.baseline_method(name)) for name in track.baselines.methods]
    with scoring_conditions():
        steps = progress([*makers, assessor.constant, assessor.ceiling], "Trying baselines")
        *others, constant, ceiling = (make() for make in steps)
    results = dict(zip(track.baselines.methods, others, strict=True))
    sign = 1 if track.measure.higher_is_better else -1
    best = max(results, key=lambda name: sign * results[name].score)
    # Figures in the labels' unit are judged against a constant answer's, as others are against 1.
    unit = abs(constant.score) if track.measure.has_unit else 1
    decimals = max(0, track.measure.decimals_for(unit) - 1) if track.measure.has_unit else 3
    resolution = _resolution(ceiling, [results[best], results["random"]], unit / len(assessor.test))
    levels = (sign * one.score for one in (constant, results["random"], results[best], ceiling))
    harder = "a lower --cap, more --noise" if recipe.takes_cap else "more --noise"
    warnings = list(_headroom_warnings(resolution, unit, decimals, best, harder, *levels))
    if (groups := assessor.test.groups) is not None and (count := groups.max() + 1) < FEWEST_GROUPS:
        few = f"the test rows come from {counted(count, 'group')}"
        warnings.append(f"{few}, so scores on other groups may differ by far more than that.")
    return Assessment(
        measure=track.measure.title,
        higher_is_better=track.measure.higher_is_better,
        constant=constant.score,
        baselines={name: result.score for name, result in results.items()},
        best_baseline=best,
        ceiling=ceiling.score,
        resolution=resolution,
        test_rows=len(assessor.test),
        constant_title=assessor.constant_title,
        ceiling_title=assessor.ceiling_title,
        warnings=warnings,
        decimals=decimals,
    )


def _resolution(ceiling: TaskResult, others: list[TaskResult], one_row: float) -> float:
    """Half the 95% interval of a paired difference from the ceiling, on the resamples that the leaderboard uses."""
    differences = np.subtract(ceiling.resamples, [other.resamples for other in others])
    # Where two answers agree on every row, one row is still the least that could part them.
    return max(1.96 * float(differences.std(axis=1).mean()), one_row)


def _headroom_warnings(
    resolution: float, unit: float, decimals: int, best_name: str, harder: str, *scores: float
) -> Iterator[str]:
    """The scores are signed so that higher is better."""
    constant, random, best, ceiling = scores
    top, unresolved = max(best, ceiling), "no more than the test set can resolve"

    def gap(high: float, low: float) -> str:
        return f"{max(0, high - low):.{decimals}f}"

    if top - constant <= max(resolution, 0.05 * unit):
        advice = "Try another embedder, or check the labels and the balance of the classes."
        yield f"no headroom: the best score is within {gap(top, constant)} of a constant answer's. {advice}"
    elif top - random <= resolution:
        advice = f"Use more rows, or make the task harder: {harder} or a weaker --embedder."
        yield f"no headroom: the best score is {gap(top, random)} from the random baseline's, {unresolved}. {advice}"
    elif ceiling - best <= resolution:
        yield f"little headroom: the baseline {best_name} leaves {gap(ceiling, best)} to gain, {unresolved}."
