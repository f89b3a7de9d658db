"""What participants are told about a closed track, and the example in its kit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from datajoust.core.errors import counted
from datajoust.sandbox.images.mlcube import KNOWN_PATHS
from datajoust.scoring.roles import ContainerForm, ContainerTimer, files_beside

if TYPE_CHECKING:
    from datajoust.scoring.track import Track

DOCKERFILE = """\
ARG BASE={base}
FROM ${{BASE}}
# Install what you need here, as in: RUN pip install --no-cache-dir numpy
COPY main.py /method/main.py
ENTRYPOINT ["python3", "/method/main.py"]
"""

_HINT = "# Install what you need here, as in: "

_MAIN = '''\
"""A valid method, and a weak one. It is run once for each task, without a network, and not as root."""

import csv
import json
import random
from pathlib import Path

INPUT, OUTPUT = Path("/input"), Path("/output")


def read_rows(name):
    """Each row's vector is in the same place in NAME.npy, which `numpy.load` reads."""
    with (INPUT / f"{{name}}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


{starter}


if __name__ == "__main__":
    task = json.loads((INPUT / "task.json").read_text(encoding="utf-8"))
    print("Working on", task["task"], "with", *sorted(path.name for path in INPUT.iterdir()))
    path = OUTPUT / task["output"]
    with path.with_suffix(".csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(answer(task, random.Random(task["seed"])))
'''


def example(track: Track[Any]) -> dict[str, str]:
    dockerfile = DOCKERFILE.format(base=track.spec.container.script_image or "python:3.11-slim")
    if form := track.benchmark.role(ContainerForm):
        return {"Dockerfile": dockerfile, "main.py": _MAIN.format(starter=form.starter.strip())}
    timer = track.benchmark.role(ContainerTimer)
    assert timer
    return {"Dockerfile": dockerfile.replace(_HINT, ""), "main.py": timer.example}


def facts(track: Track[Any]) -> dict[str, str]:
    spec, hidden = track.spec.container, len(track.spec.tasks) - len(track.spec.practice_tasks)
    machine = [counted(spec.seconds, "second"), f"{spec.memory_mb:,} MB of memory", f"{spec.cpus:g} CPUs"]
    machine += [counted(spec.gpus, "GPU")] if spec.gpus else []
    room = f"{spec.output_mb:,} MB and {counted(spec.output_files, 'file')} in /output"
    scratch = f"{spec.tmp_mb:,} MB in each of /tmp and /dev/shm"
    sizes = f"{spec.log_mb:,} MB of log, {spec.image_mb:,} MB of image"
    return {
        "Division": "Closed: the site runs your method",
        "Hidden tasks": str(hidden) if track.spec.hides_tasks else "None: you have each task's input",
        "For each run" if track.benchmark.role(ContainerTimer) else "For each task": ", ".join(machine),
        "Other limits": f"{spec.processes:,} processes, {scratch}, {room}, {sizes}",
    }


def _contract(track: Track[Any], form: ContainerForm) -> str:
    given = form.task_input(track, track.spec.shown().tasks[0])
    names = [one for name, files in given.rows.items() if files for one in (f"{name}.csv", *files_beside(name, files))]
    return (
        f"`/input` holds {', '.join(f'`{name}`' for name in [*names, *given.files])} and `task.json`, whose `output` "
        f"names the file to write in `/output`. {form.answer_format(track.spec.shown())}"
    )


def instructions(track: Track[Any]) -> str:
    spec, form = track.spec.container, track.benchmark.role(ContainerForm)
    how = "once for" if form else "on"
    script = f", or a zip with a `main.py`, which is run in `{spec.script_image}`" if spec.script_image else ""
    paths = ", ".join(f"`--{name}={path}`" for name, path in (spec.mlcube.parameters or KNOWN_PATHS).items())
    task = f"The site runs its task `{spec.mlcube.task}`" if spec.mlcube.task else "It must have exactly one task"
    return (
        f"Send **an image** from `docker save`{script}. The kit has an example. It is run {how} each task, without "
        "a network, and first on a practice task, where you see its log and failing costs no quota.\n\n"
        f"{_contract(track, form) if form else track.description.instructions}\n\n"
        f"For an MLCube, add its `mlcube.yaml`. {task}. That task may declare these parameters, "
        f"and is given these paths for them: {paths}."
    )
