"""An MLCube's command line. Of `mlcube.yaml`, only the tasks' names, entry points and parameters' names are read."""

import re
import shlex
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from datajoust.core.errors import Rejected, listed, quoted
from datajoust.data.located_yaml import parse_yaml
from datajoust.data.text import Malformed, decode, faults_in
from datajoust.sandbox.spec import CubeMapping

FILE_NAME = "mlcube.yaml"
MAX_BYTES = 2**16
# Parameters that need no entry in the track.
KNOWN_PATHS = {"input_dir": "/input/", "task_file": "/input/task.json", "output_dir": "/output/"}
_Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=100)]


class _Parameters(BaseModel):
    inputs: dict[_Name, Any] = {}
    outputs: dict[_Name, Any] = {}


class _Task(BaseModel):
    entrypoint: str = Field("", pattern=r"^[^\x00]*$")
    parameters: _Parameters = _Parameters()


class _Cube(BaseModel):
    tasks: dict[_Name, _Task] = Field(min_length=1)


@dataclass(frozen=True)
class Call:
    """What takes the place of an image's own entry point and of its own arguments, where it is not empty."""

    entrypoint: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()

    def command(self, entrypoint: list[str] | None, arguments: list[str] | None) -> list[str]:
        if self.entrypoint:  # As with `docker run --entrypoint`, the image's arguments go too.
            return [*self.entrypoint, *self.arguments]
        return [*(entrypoint or []), *(self.arguments or arguments or [])]


def cube_call(content: bytes, mapping: CubeMapping) -> Call:
    """The task, or its own entry point. Then its inputs and its outputs, in their declared order."""
    with faults_in(FILE_NAME, Rejected):
        return _call(_parsed(content), mapping)


def _parsed(content: bytes) -> _Cube:
    if len(content) > MAX_BYTES:
        raise Malformed("too-large", f"the file is larger than {MAX_BYTES // 1024} KB")
    document = parse_yaml(decode(content))
    if document.repeated_keys:
        raise document.repeated_keys[0]
    # A task or a parameter that is named and given no value still counts.
    for location in sorted(document.lines, key=len):
        if location[:1] == ("tasks",) and len(location) in (2, 5) and isinstance(location[-1], str):
            parent = document.data
            for step in location[:-1]:
                parent = parent[step]
            parent[location[-1]] = parent.pop(location[-1], {})
    try:
        return _Cube.model_validate(document.data)
    except ValidationError as error:
        location = error.errors()[0]["loc"]
        place = re.sub(r"[^\w.-]", "?", ".".join(map(str, location)))[:100] or "tasks"
        message = f"{place} is missing, or not as MLCube lays it out"
        raise Malformed("mlcube", message, document.line(location)) from None


def _call(cube: _Cube, mapping: CubeMapping) -> Call:
    if mapping.task is None and len(cube.tasks) > 1:
        raise Malformed("mlcube", f"the track names no task to run, so keep one of {listed(cube.tasks)}")
    if (task := mapping.task or next(iter(cube.tasks))) not in cube.tasks:
        raise Malformed("mlcube", f"the track runs the task {quoted(task)}, and this has only {listed(cube.tasks)}")
    paths, parameters = KNOWN_PATHS | mapping.parameters, cube.tasks[task].parameters
    names = [*parameters.inputs, *parameters.outputs]
    if unknown := [name for name in names if name not in paths]:
        raise Malformed("mlcube", f"the track has no path for {listed(unknown)}; it has one for {listed(paths, 50)}")
    try:
        entrypoint = tuple(shlex.split(cube.tasks[task].entrypoint))
    except ValueError:
        raise Malformed("mlcube", f"the entrypoint of task {task} has an unclosed quotation mark or escape") from None
    options = tuple(f"--{name}={paths[name]}" for name in names)
    return Call(entrypoint, options if entrypoint else (task, *options))
