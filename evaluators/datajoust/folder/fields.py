"""The kinds of value that `challenge.yaml` holds, each with its check."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
)

from datajoust.core.errors import quoted
from datajoust.data.labels import class_name
from datajoust.objectives import DEFAULT_OBJECTIVE, OBJECTIVES


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class FileName(str):
    """A path inside the challenge folder. Its own type, so that a spec's files can be listed."""


def _file_name(text: str) -> str:
    path = PurePosixPath(text.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or not path.parts or not text.isprintable() or len(text) > 200:
        raise ValueError(f"{quoted(text)} must be a path inside the challenge folder, of at most 200 characters")
    if set(text) & set(':<>"|?*'):
        raise ValueError(f'{quoted(text)} must be a path inside the challenge folder, without any of :<>"|?*')
    return FileName(path)


def _slug(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", text):
        raise ValueError(f"{quoted(text)} must be at most 64 lower-case letters, digits, hyphens or underscores")
    return text


def _task_name(text: str) -> str:
    if not re.fullmatch(r"\w([\w -]{0,62}\w)?", text):
        raise ValueError(f"{quoted(text)} must be at most 64 letters, digits, hyphens or underscores")
    return text


def _classes(names: list[str]) -> list[str]:
    seen: dict[str, str] = {}
    for name in names:
        if not name.strip():
            raise ValueError("a class needs a name")
        if (plain := class_name(name)) in seen:
            raise ValueError(f"{quoted(seen[plain])} and {quoted(name)} would be read as the same class")
        seen[plain] = name
    return names


def _choice(value: object) -> object:
    return value.strip().casefold() if isinstance(value, str) else value


def _metric(name: str, info: ValidationInfo) -> str:
    objective = OBJECTIVES.get(info.data.get("objective", DEFAULT_OBJECTIVE))
    return objective.metric_named(name)


AnyCase = BeforeValidator(_choice)
DataFile = Annotated[str, AfterValidator(_file_name)]
Slug = Annotated[str, AfterValidator(_slug)]
TaskName = Annotated[str, AfterValidator(_task_name)]
Title = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Prose = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")]
Classes = Annotated[list[Title], Field(min_length=2, max_length=1000), AfterValidator(_classes)]
MetricName = Annotated[str, AfterValidator(_metric)]
RankBy = Literal["all-rows", "worst-subgroup", "subgroup-mean"]
Seeds = Annotated[list[Annotated[int, Field(ge=0, lt=2**32)]], Field(min_length=1, max_length=100)]
