"""The role of a benchmark that `datajoust prepare` can make a challenge for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from datajoust.arrays import Labels
from datajoust.core.errors import Refused
from datajoust.data.raw import Raw, joined
from datajoust.data.rows import RowSet
from datajoust.folder.spec import ModelTrackSpec
from datajoust.models import Rows
from datajoust.objectives import DEFAULT_OBJECTIVE, Objective
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.digits import DIGITS_CREDIT, handwritten_digits
from datajoust.prepare.embedders.disk_vectors import unmapped
from datajoust.prepare.options import Options
from datajoust.prepare.writer import FolderWriter
from datajoust.results import TaskResult
from datajoust.scoring.benchmark import BENCHMARKS, Method, benchmark_for
from datajoust.scoring.track import Track
from datajoust.scoring.training import TrainedModel

# The ceiling is trained on a sample, which bounds memory: of 10,000 rows or 100 a class, within these many values.
SAMPLE_VALUES, MAX_VALUES = 2**23, 2**25


class Recipe(ABC):
    """How a labelled dataset becomes a track. A benchmark lists one in its `roles`."""

    goal = "The model is fixed, and you compete on the data."  # the challenge's summary
    overview = ""  # its first page, in Markdown; by default the goal
    data_page = "Each set of rows is a CSV file of ids and labels, and a NumPy file with one vector for each row.\n"
    noise_note = ""  # for the data page, where the organizer asks for wrong labels
    rows_per_class = 4  # the fewest that give every set of rows one of each class
    takes_cap = False
    takes_raw = False  # whether it writes every set of rows with `add_dataset`, so that a network can be its model
    needs_media = False  # whether participants always get their rows' images or clips
    shuffles = False  # whether `write_track` does, as `Dataset.split` would; else the rows come to it shuffled
    assessor: "type[Assessor] | None" = None  # Without one, the report gives the baselines' scores, and no headroom.
    example_summary = ""
    example_options = Options()

    @abstractmethod
    def write_track(self, writer: FolderWriter, dataset: Dataset, options: Options) -> dict[str, Any]:
        """Write the data files, and return the track's entry for `challenge.yaml`."""

    def write_challenge(
        self, writer: FolderWriter, dataset: Dataset, options: Options, summary: str, about: str, title: str = ""
    ) -> None:
        """`about` ends the data page."""
        track = self.write_track(writer, dataset if self.shuffles else dataset.shuffled(writer.rng), options)
        track = {"name": "main"} | _with_objective(track, dataset.objective)
        track |= options.model_settings | options.subgroup_settings
        overview, data = self.overview or f"{self.goal}\n", f"{self.data_page}\n{about}".rstrip() + "\n"
        writer.describe(title=title, summary=summary, overview=overview, data=data, tracks=[track])

    def write_example(self, writer: FolderWriter) -> None:
        """For `datajoust init`: this recipe on handwritten digits."""
        digits, summary = handwritten_digits(writer.rng), self.example_summary or self.goal
        self.write_challenge(writer, digits, self.example_options, summary, DIGITS_CREDIT)


def _with_objective(track: dict[str, Any], objective: Objective) -> dict[str, Any]:
    """Recipes name a model and a metric of classification. Another objective has its own."""
    if objective.name == DEFAULT_OBJECTIVE or "objective" in track:
        return track
    spec = benchmark_for(track["benchmark"], track.get("mode")).track_spec
    assert issubclass(spec, ModelTrackSpec)
    own = spec.defaults_for(type(objective))
    if parameters := dict(objective.prepared_parameters):
        own["model"] = {"name": own["model"], "parameters": parameters}
    tasks = [{key: value for key, value in task.items() if key != "classes" or value} for task in track.pop("tasks")]
    opening = {key: track[key] for key in ("title", "benchmark") if key in track}
    return opening | {"objective": objective.name} | track | own | {"tasks": tasks}


class Assessor(ABC):
    """What the report compares, on a track's first public task: the baselines, a constant answer and a ceiling."""

    ceiling_title = "The whole pool"

    def __init__(self, track: Track[Any], true_labels: Mapping[str, str]) -> None:
        """`true_labels` are by id, for the rows whose labels were made wrong."""
        self.track, self.spec, self._true_labels = track.resampling(), track.spec, true_labels
        self.task = self.spec.tasks_of("public")[0]
        self.test: RowSet = track.rows(getattr(self.task, "public", None) or self.task.test)
        self.objective: Objective = self.spec.objective_of(self.task)
        self.truth = self.objective.labels(self.test)

    @property
    def constant_title(self) -> str:
        return self.objective.constant_title

    @classmethod
    def suits(cls, spec: Any) -> bool:
        """Whether a track with these settings is like those that the recipe writes."""
        return spec.conventions is None

    def of_baseline(self, method: Method) -> TaskResult:
        reading = self.track.benchmark.read(self.track, self.track.run(method), ["public"])
        return self.of_answer(reading.answers[self.task.name])

    @abstractmethod
    def of_answer(self, answer: Any) -> TaskResult:
        """With its resamples. `answer` is what the benchmark read from a submission."""

    def constant(self) -> TaskResult:
        """By default, the track's metric for a model that always gives the most typical answer."""
        return self.trained(Rows(self.test.vectors[:1]), self.objective.typical(self.truth))

    def trained(self, rows: Rows, labels: Labels) -> TaskResult:
        """For a track with a `metric`."""
        return TrainedModel(self.track, self.task, rows, labels).result(self.test, labels, [labels])

    @abstractmethod
    def ceiling(self) -> TaskResult:
        """With its resamples. It is asked for last."""

    def clean_rows(self, sets: Sequence[RowSet], most: float = np.inf) -> tuple[Rows, Labels]:
        """These rows and their true labels, for the ceiling. Each set is shuffled, so its first rows are a sample."""
        if self._true_labels and "true labels" not in self.ceiling_title:
            self.ceiling_title += ", with true labels"
        width = self.test.vectors.shape[1]
        fitting = min(max(SAMPLE_VALUES // width, 10_000, 100 * len(self.task.classes)), MAX_VALUES // width)
        if fitting < min(most, sum(map(len, sets))):
            self.ceiling_title += f" (a sample of {fitting:,} rows)"
        room, vectors, labels, raw = int(min(most, fitting)), [], [], list[Raw]()
        for rows in sets:
            vectors.append(unmapped(rows.vectors)[:room])
            labels.append(self._clean_labels(rows)[:room])
            raw += [] if rows.raw is None else [rows.raw[:room]]
            room -= len(labels[-1])
        decoded = joined(raw) if len(raw) == len(sets) else None
        return Rows(np.concatenate(vectors, dtype=np.float64), decoded=decoded), np.concatenate(labels)

    def _clean_labels(self, rows: RowSet) -> Labels:
        labels, found = self.objective.labels(rows).copy(), rows.find(list(self._true_labels))
        unknown = self.objective.faults([self._true_labels[one] for one in found])
        known = [one for one in found if self._true_labels[one] not in unknown]
        labels[[found[one] for one in known]] = self.objective.parse([self._true_labels[one] for one in known])
        return labels


@dataclass(frozen=True)
class Example:
    """The role that writes a small working challenge, for a benchmark without a recipe."""

    write_example: Callable[[FolderWriter], None]


def example_of(name: str, mode: str | None = None) -> Callable[[FolderWriter], None]:
    """What `datajoust init` and the contract suite write."""
    benchmark = benchmark_for(name, mode) if mode else BENCHMARKS.get(name)
    if mode and benchmark is BENCHMARKS.get(name):
        raise Refused(f"The {BENCHMARKS.canonical(name)} benchmark has no modes.")
    if not (role := benchmark.role(Example) or benchmark.role(Recipe)):
        raise Refused(f"The benchmark {name} has no example: it lists neither a Recipe nor an Example in its roles.")
    return role.write_example
