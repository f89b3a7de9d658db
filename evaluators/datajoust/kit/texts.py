"""The files that are written for a kit: its scripts, requirements, README and notebook."""

import sys
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from datajoust.scoring.matching import requirements_of
from datajoust.scoring.track import Track

LIBRARIES = (
    "docker",
    "httpx",
    "joblib",
    "numpy",
    "platformdirs",
    "pyarrow",
    "pydantic",
    "pyyaml",
    "rich",
    "scikit-learn",
    "scipy",
    "threadpoolctl",
    "typer",
)
# For the notebooks and the examples. No score depends on them, and the site need not have them, so none is pinned.
EXAMPLE_LIBRARIES = ("ipykernel", "pandas")
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"

_SCRIPT = '''\
# /// script
# requires-python = ">={python}"
# dependencies = [
{dependencies}
# ]
# ///
"""Run `python {command}.py --help`, or `uv run {command}.py --help`."""

import sys
from pathlib import Path

KIT = Path(__file__).resolve().parent
sys.path.insert(0, str(KIT))

try:
    from datajoust.cli.kit import run

    run("{command}", KIT)
except ModuleNotFoundError as error:
    sys.exit(f'{{error.name}} is not installed. Run: python -m pip install -r "{{KIT / "requirements.txt"}}"')
'''

_README = """\
# Kit for {name}

{opening} It needs Python {python} or newer.
{no_data}
```sh
python -m pip install -r requirements.txt
{commands}
```

{closing}

{notebooks}
"""
_NOTEBOOKS = """\
To work in Python, open `starter.ipynb`, which goes from loading to submitting. Use an editor that runs notebooks, or
`python -m pip install notebook` and then `jupyter notebook starter.ipynb`.\
"""
_OFFLINE = "This folder scores a submission with the site's own scorer, offline."
_NO_DATA = "\nThis kit has no data. Copy the `data` folder of a full kit into it.\n"
_LOGIN = "Submitting needs `python -m datajoust login URL` once, with a token from your account page."
_WITH_BASELINES = """\
python evaluate.py sample/{track}{option}
python baseline.py {baseline} --output mine/{track}{option}
python evaluate.py mine/{track}{option} --html report.html
python compare.py sample/{track} mine/{track}{option}
"""
_WITH_SAMPLE = "python evaluate.py sample/{track}{option}\npython evaluate.py {entry}{option} --html report.html\n"
_CONTENTS = """\
`uv run evaluate.py` needs no installing. {login}

| Path | Holds |
|---|---|
| `baselines/` | The methods that `baseline.py` runs. Edit one, or give the path of a copy in place of its name |
| `sample/` | A valid submission for each track |
{container}| `data/`, `challenge.yaml` | What participants may see of the data and the settings |
| `datajoust/` | The scorer, as the site runs it |"""
_CONTAINER = "| `container/` | A Dockerfile and a working method for each closed track. Running one needs Docker |\n"


def first_to_try(tracks: Sequence[Track[Any]]) -> Track[Any] | None:
    return next((track for track in tracks if track.baselines.methods and track.baselines.have_source), None)


def has_sample(track: Track[Any]) -> bool:
    """A closed track without baselines takes no file at all."""
    return bool(track.baselines.methods) or not track.spec.is_closed


@cache
def _pin(name: str) -> str:
    return f"{name}=={version(name)}"


def requirements(tracks: Sequence[Track[Any]]) -> list[str]:
    names = {*LIBRARIES, *(name for track in tracks for name in requirements_of(track))}
    return [_pin(name) for name in sorted(names)]


def script(command: str, pinned: Sequence[str]) -> str:
    dependencies = "\n".join(f'#     "{line}",' for line in pinned)
    return _SCRIPT.format(command=command, python=_PYTHON, dependencies=dependencies)


def sending(name: str, track: Track[Any], path: str) -> str:
    if not track.spec.is_closed:
        return f"python -m datajoust submit {name} {path} --track {track.name} --wait"
    return (
        f"docker build --tag my-method container/{track.name}  # with the --platform that the Submit page names\n"
        f"python evaluate.py --image my-method --track {track.name}\n"
        f"python -m datajoust submit {name} --image my-method --track {track.name} --wait"
    )


def _first_steps(name: str, tracks: Sequence[Track[Any]], first: Track[Any]) -> tuple[str, str, str]:
    """The README's opening, its commands, and what follows them."""
    names = {"track": first.name, "option": f" --track {first.name}" if len(tracks) > 1 else ""}
    if first_to_try(tracks):
        commands = _WITH_BASELINES.format(baseline=list(first.baselines.methods)[-1], **names)
        container = _CONTAINER if any(track.spec.is_closed for track in tracks) else ""
        contents = _CONTENTS.format(login=_LOGIN, container=container)
        return _OFFLINE, commands + sending(name, first, f"mine/{first.name}"), contents
    if first.spec.entry_kind == "prompt":
        opening = "This challenge is played on its site. Here you can score what you export from there."
        commands = _WITH_SAMPLE.format(entry="YOUR-EXPORT.zip", **names).rstrip()
        return opening, commands, "Of an export over 256 MB, give its `submitted.jsonl` alone."
    commands = _WITH_SAMPLE.format(entry="YOUR-ENTRY", **names) if has_sample(first) else ""
    return _OFFLINE, commands + sending(name, first, "YOUR-ENTRY"), _LOGIN


def readme(name: str, tracks: Sequence[Track[Any]], with_data: bool) -> str:
    opening, commands, closing = _first_steps(name, tracks, first := first_to_try(tracks) or tracks[0])
    no_data = "" if with_data or not any(track.files.visible for track in tracks) else _NO_DATA
    sections = {"opening": opening, "no_data": no_data, "commands": commands, "closing": closing}
    sections["notebooks"] = _NOTEBOOKS + (" Each other track has a `starter-TRACK.ipynb`." if len(tracks) > 1 else "")
    parts = [_README.format(name=name, python=_PYTHON, **sections)]
    for track in tracks:
        offline = f"Offline, it scores: {', '.join(track.splits)}." if track.splits else "Offline, it only validates."
        offline += " Its fixed model is an image, so scoring needs Docker." if track.spec.model_image else ""
        parts.append(f"## Track {track.name}\n\n{track.measure.title}; {track.measure.direction}. {offline}\n")
        parts.append(f"{track.instructions}\n")
        if track.spec.is_closed and track is not first:
            parts.append(f"```sh\n{sending(name, track, '')}\n```\n")
    return "\n".join(parts)
