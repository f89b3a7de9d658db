"""The schema of a track in `challenge.yaml`. Each benchmark extends `TrackSpec` and `TaskSpec` with its settings.

A track version hashes only what differs from these defaults, so a default must never change.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from datajoust.core.errors import listed, printable
from datajoust.core.registry import Registry, UnknownName, fold_name
from datajoust.data.located_yaml import Location
from datajoust.folder.fields import (
    AnyCase,
    Classes,
    DataFile,
    FileName,
    Prose,
    RankBy,
    Seeds,
    Slug,
    Spec,
    TaskName,
    Title,
)
from datajoust.models import MODELS, FixedModel, why_not_for
from datajoust.models.context import Needs
from datajoust.objectives import DEFAULT_OBJECTIVE, OBJECTIVES, Objective
from datajoust.results import Split
from datajoust.sandbox.spec import ContainerSpec

DATAPERF = "dataperf-2023"
HIDDEN_FOLDER = "kept-on-the-site"  # where a kit says that the files it lacks would be


class RowFiles(Spec):
    rows: DataFile  # A CSV or Parquet table with an `id` column and, if the rows are labelled, a `label` column.
    vectors: DataFile  # A two-dimensional array from `numpy.save`, with a vector for each row.
    media: DataFile | None = None  # A zip with a thumbnail or a clip for each row, named for its id.
    # For a network: an array with each row's pixels (uint8: rows, height, width, 1 or 3), its samples at 16 kHz
    # (int16: rows, samples), or the UTF-8 of all documents, end to end (uint8).
    raw: DataFile | None = None
    offsets: DataFile | None = None  # For documents: an array of where each starts in `raw`, then its length (int64).

    @property
    def names(self) -> list[str]:
        return [name for name in (self.rows, self.vectors, self.media, self.raw, self.offsets) if name]


class RegisteredSpec(Spec):
    """A name from a registry, alone or with parameters that what it names must know."""

    registry: ClassVar[Registry[Any]]

    name: str  # One of those below, or a plug-in.
    parameters: dict[str, Any] = {}  # Its own settings.

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: object) -> object:
        return {"name": value} if isinstance(value, str) else value

    @field_validator("name")
    @classmethod
    def _canonical(cls, name: str) -> str:
        return cls.registry.canonical(name)

    @field_validator("parameters")
    @classmethod
    def _known(cls, given: dict[str, Any], info: ValidationInfo) -> Any:
        name = info.data.get("name")
        return cls.registry.get(name).model_validate(given).model_dump(exclude_defaults=True) if name else given


def _saved_image(value: object) -> object:
    if isinstance(value, str) and set(value) & set(":@"):
        advice = f"`docker save {printable(value, 80)} | gzip > model.tar.gz` makes one"
        raise ValueError(f"this must be a file in the challenge folder, so that it cannot change; {advice}")
    return value


class ModelSpec(RegisteredSpec):
    registry = MODELS

    # In place of a name: your own model, as a file from `docker save`. Participants get it too.
    image: Annotated[DataFile, BeforeValidator(_saved_image)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_image(cls, value: object) -> object:
        return {"name": "image", **value} if isinstance(value, dict) and "image" in value else value

    @model_validator(mode="after")
    def _name_or_image(self) -> Self:
        if (self.name == "image") != bool(self.image):
            raise ValueError("give either the `name` of a model, or a saved image as in {image: model.tar.gz}")
        return self

    def build(self) -> FixedModel:
        return MODELS.get(self.name).model_validate(self.parameters)

    def describe(self) -> str:
        parameters = ", ".join(f"{name}={value}" for name, value in self.parameters.items())
        return MODELS.get(self.name).title + (f" ({parameters})" if parameters else "")


class TaskSpec(Spec):
    visible_settings: ClassVar[set[str]] = set()  # the keys that participants may see, beside the name

    name: TaskName  # A submission's file for this task has the same name.

    @property
    def is_practice(self) -> bool:
        """Whether participants get all of it, and it counts for nothing."""
        return False

    @property
    def file_names(self) -> list[str]:
        return [name for _, name in named_files(self)]


class LabelledTask(TaskSpec):
    """A task whose labels are those of its track's objective."""

    classes: Classes = []  # The names of two or more classes. Only classification and multi-label have them.

    def class_fault(self, objective: type[Objective]) -> tuple[str, str] | None:
        """A rule and a message, if its `classes` do not suit the objective."""
        if objective.has_classes and not self.classes:
            return "missing-key", "this is required"
        if self.classes and not objective.has_classes:
            return "unknown-key", f"{objective.name} has no classes"
        if reason := objective(self.classes).why_not_classes():
            return "invalid-value", reason
        return None


class TrackSpec(Spec):
    visible_settings: ClassVar[set[str]] = set()  # the keys of its own that participants may see
    # Values for required keys: `check` uses them in place of wrong ones, and a kit in place of hidden ones.
    stand_ins: ClassVar[dict[str, Any]] = {}

    name: Slug  # Used in addresses and commands: lower-case letters, digits, `-` and `_`.
    title: Title = ""  # The name that pages show.
    description: Prose = ""  # Shown with the track.
    benchmark: str  # The kind of game. It decides which other keys the track takes.
    division: Annotated[Literal["open", "closed"], AnyCase] = "open"  # Teams send files if open, containers if closed.
    container: ContainerSpec = ContainerSpec()  # The limits and queue for teams' containers.
    conventions: Annotated[Literal["dataperf-2023"] | None, AnyCase] = None  # Keeps DataPerf's published quirks.
    ladder: bool = False  # Shows a team's public score only when it clearly beats the team's best.
    tasks: Sequence[TaskSpec]  # The track's datasets. Its score is the mean over them.

    @classmethod
    def task_spec(cls) -> type[TaskSpec]:
        found: type[TaskSpec] = get_args(cls.model_fields["tasks"].annotation)[0]
        return found

    @property
    def kind(self) -> str:
        """For messages."""
        return self.benchmark + (f" in {mode} mode" if (mode := getattr(self, "mode", None)) else "")

    @property
    def objective_type(self) -> type[Objective]:
        return OBJECTIVES.get(getattr(self, "objective", DEFAULT_OBJECTIVE))

    def objective_of(self, task: TaskSpec) -> Objective:
        return self.objective_type(getattr(task, "classes", ()))

    @property
    def is_closed(self) -> bool:
        return self.division == "closed"

    @property
    def entry_kind(self) -> str:
        """What teams send: `files`, `image`, `prompt` or `log`."""
        return "image" if self.is_closed else "files"

    @property
    def model_image(self) -> str | None:
        """The file of its fixed model, where that is an image."""
        return self.model.image if isinstance(self, ModelTrackSpec) else None

    @property
    def practice_tasks(self) -> list[Any]:
        return [task for task in self.tasks if task.is_practice]

    @property
    def hides_tasks(self) -> bool:
        """Whether only a container sees the input of the scored tasks. That takes others to practise on."""
        return self.is_closed and bool(self.practice_tasks)

    @property
    def container_seconds(self) -> int:
        """The longest that a container submission can take."""
        return self.container.seconds_for(len(self.tasks))

    def tasks_of(self, *splits: Split) -> list[Any]:
        """The tasks that must be answered to score these splits."""
        if not self.practice_tasks:
            return list(self.tasks)
        return [task for task in self.tasks if any((split == "dev") == task.is_practice for split in splits)]

    def only(self, tasks: Sequence[Any]) -> Self:
        return self.model_copy(update={"tasks": list(tasks)})

    def shown(self) -> Self:
        """With only the tasks that participants are told of."""
        return self.only(self.practice_tasks) if self.hides_tasks else self

    def definition(self) -> dict[str, Any]:
        """All that decides a score. Rewording a title does not make a new track version."""
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"title", "description"})


class ModelTrackSpec(TrackSpec):
    """A track that trains a fixed model."""

    takes_image: ClassVar[bool] = False  # Its model may be one: it has few fits, all for its tasks' `tests`.

    # What the fixed model predicts. With another, `model` and `metric` default to that objective's own.
    objective: Annotated[str, AfterValidator(OBJECTIVES.canonical)] = DEFAULT_OBJECTIVE
    model: ModelSpec = ModelSpec(name="logistic_regression")  # The fixed model.
    seeds: Seeds = [0]  # The model is fitted once for each seed, and the figures are averaged.

    @property
    def fit_needs(self) -> Needs:
        return self.model.build().needs

    @classmethod
    def takes(cls, objective: type[Objective]) -> bool:
        """Whether its benchmark works with this objective."""
        return objective.name == DEFAULT_OBJECTIVE

    @classmethod
    def defaults_for(cls, objective: type[Objective]) -> dict[str, Any]:
        defaults = {"model": objective.default_model, "metric": objective.default_metric}
        return {key: value for key, value in defaults.items() if key in cls.model_fields}

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, data: Any) -> Any:
        with suppress(UnknownName):  # The key's own check reports it.
            if isinstance(data, dict) and isinstance(name := data.get("objective"), str):
                objective = OBJECTIVES.get(name)
                if objective.name != DEFAULT_OBJECTIVE and cls.takes(objective):
                    return cls.defaults_for(objective) | data
        return data

    @field_validator("objective")
    @classmethod
    def _taken(cls, name: str) -> str:
        if reason := cls.why_not_taken(name):
            raise ValueError(reason)
        return name

    @classmethod
    def why_not_taken(cls, objective: str) -> str:
        if cls.takes(OBJECTIVES.get(objective)):
            return ""
        taken = [one for one in OBJECTIVES.names() if cls.takes(OBJECTIVES.get(one))]
        return f"this benchmark does not work with {objective}; it takes {listed(taken)}"

    @field_validator("model")
    @classmethod
    def _learns_objective(cls, model: ModelSpec, info: ValidationInfo) -> ModelSpec:
        if "objective" in info.data and (reason := why_not_for(model.name, info.data["objective"])):
            raise ValueError(reason)
        return model

    @field_validator("model")
    @classmethod
    def _image_is_taken(cls, model: ModelSpec) -> ModelSpec:
        if model.image and not cls.takes_image:
            raise ValueError("this benchmark's model cannot be an image, as that of selection or creation can")
        return model

    def providers(self, metric: str) -> list[str]:
        """The plug-ins that its objective and this metric come from."""
        return [*OBJECTIVES.provider(self.objective), *self.objective_type.metrics.provider(metric)]

    def definition(self) -> dict[str, Any]:
        """Another objective has other defaults, so a value that is classification's default must be kept."""
        keys = set(self.defaults_for(self.objective_type)) if self.objective != DEFAULT_OBJECTIVE else set()
        return self.model_dump(mode="json", include=keys) | super().definition()


class SubgroupSpec(ModelTrackSpec):
    """A track whose score can also be taken on some of its test rows."""

    subgroups: Title | None = None  # A column of the test rows, such as `speaker`. Results show each value's score.
    # What the score is: that of all test rows, that of the worst subgroup, or the mean of the subgroups' scores.
    rank_by: Annotated[RankBy, BeforeValidator(lambda name: fold_name(str(name)))] = "all-rows"

    @field_validator("rank_by")
    @classmethod
    def _has_subgroups(cls, rank_by: RankBy, info: ValidationInfo) -> RankBy:
        if rank_by != "all-rows" and not info.data.get("subgroups", True):
            raise ValueError("this needs `subgroups`, which names a column of the test rows")
        return rank_by


def named_files(value: object, location: Location = ()) -> Iterator[tuple[Location, str]]:
    """Every file that a spec names, with its place in that spec."""
    if isinstance(value, FileName):
        yield location, str(value)
    elif isinstance(value, BaseModel):
        for key, item in value:
            yield from named_files(item, (*location, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from named_files(item, (*location, index))


def renamed_files(spec: TrackSpec, names: Mapping[str, str]) -> dict[str, Any]:
    """The track's definition, with each file under its new name."""
    definition = spec.definition()
    for location, name in named_files(spec):
        parent: Any = definition
        for step in location[:-1]:
            parent = parent[step]
        parent[location[-1]] = names[name]
    return definition


def row_files_in(data: object, location: Location = ()) -> Iterator[tuple[Location, RowFiles]]:
    """Every set of rows that plain YAML data names, with its place."""
    if isinstance(data, dict):
        with suppress(ValidationError):
            yield location, RowFiles.model_validate({key: data.get(key) for key in RowFiles.model_fields})
    if isinstance(data, dict | list):
        for step, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from row_files_in(item, (*location, step))
