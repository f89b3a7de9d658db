"""Commands that make and check challenge folders."""

import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import datajoust
from datajoust.cli.scoring import AsJson, Folder
from datajoust.cli.terminal import progress, warn, working
from datajoust.core.errors import Problem, Refused, counted

NewFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A new folder. The challenge takes its name.")]
Seed = Annotated[int | None, typer.Option(min=0, help="Fixes ids, splits and noise. Default: a secret one.")]
_BENCHMARKS = (
    "selection, creation, debugging, acquisition, valuation, slicing, test-creation, mixing, prompting or "
    "time-to-accuracy."
)
_MODES = "For time-to-accuracy: data-only (default), measured, inference, reported, reported-inference."
_LAYOUTS = "dataperf-speech, -vision, -debugging or -acquisition, or dawnbench."
_ASSESS = "Report the headroom. Default: for a folder that `prepare` made."


def init(
    benchmark: Annotated[str, typer.Argument(metavar="BENCHMARK", help=_BENCHMARKS)],
    folder: NewFolder,
    seed: Seed = None,
    mode: Annotated[str | None, typer.Option(metavar="M", help=_MODES)] = None,
) -> None:
    """Write a small working challenge to edit.

    \b
    Example:
      datajoust init selection my-challenge
      datajoust init time-to-accuracy my-race --mode measured
    """
    from datajoust.prepare.recipe import example_of
    from datajoust.prepare.writer import new_folder

    write_example = example_of(benchmark, mode)
    with working("Writing the challenge"), new_folder(folder, seed) as writer:
        write_example(writer)
    report_new(folder)


def import_(
    layout: Annotated[str, typer.Argument(metavar="LAYOUT", help=_LAYOUTS)],
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="The benchmark's data, as published.")],
    folder: NewFolder,
) -> None:
    """Convert a published benchmark, keeping its scores.

    \b
    Example:
      datajoust import dataperf-speech downloads/speech dataperf-speech
    """
    from datajoust.importers import IMPORTERS
    from datajoust.prepare.writer import new_folder

    convert = IMPORTERS.get(layout)
    if not source.is_dir():
        raise Refused(f"{source} is not a folder.")
    with working("Converting"), new_folder(folder) as writer:
        convert(source, writer)
    for note in writer.notes:
        warn(note)
    report_new(folder)


def derive(folder: Folder, seed: Seed = None) -> None:
    """Write the files that come from hidden ones: noisy labels, once, and sellers' summaries.

    \b
    Example:
      datajoust derive my-challenge
    """
    import numpy as np

    from datajoust.prepare.writer import derive_files

    with working("Deriving"):
        written = derive_files(folder, np.random.default_rng(seed))
    print("\n".join(f"Wrote {folder / name}" for name in written) or "Everything is up to date.")


def check(
    folder: Folder,
    assess: Annotated[bool | None, typer.Option("--assess/--no-assess", help=_ASSESS)] = None,
    as_json: AsJson = False,
) -> None:
    """Report every mistake in a challenge folder, and whether a prepared one has headroom.

    A fixed model that is an image is tried on a baseline, which takes Docker.

    \b
    Example:
      datajoust check my-challenge
    """
    from datajoust.prepare.report import baseline_scores, headroom_of, is_prepared, why_not_tried
    from datajoust.scoring.checks import try_model_images

    with working("Checking"):
        problems = datajoust.check(folder) or try_model_images(folder)
    is_assessed = not problems and (is_prepared(folder) if assess is None else assess)
    if is_assessed and assess is None and (reason := why_not_tried(folder)):
        warn(reason)
        is_assessed = False
    headroom = {}
    try:
        headroom = headroom_of(folder, progress) if is_assessed else {}
    except Refused as refusal:  # such as for a model that is not on this machine; the folder is still sound
        warn(f"The headroom could not be found: {refusal}")
    if as_json:
        found = {"ok": not problems, "problems": [asdict(problem) for problem in problems]}
        found |= {"headroom": {name: asdict(one) for name, one in headroom.items()}} if is_assessed else {}
        print(json.dumps(found, indent=2))
    require_no_mistakes(problems, folder)
    if not as_json:
        print(f"No mistakes in {folder}.")
        for name, assessment in headroom.items():
            print(f"\nThe headroom of track {name}", *assessment.lines(), sep="\n")
        if is_assessed and not headroom and why_not_tried(folder):
            print(*baseline_scores(folder, progress), sep="\n")
        elif is_assessed and not headroom:
            print("Baselines were not tried. That takes a benchmark, labels and a metric like those of `prepare`.")


def require_no_mistakes(problems: list[Problem], folder: Path) -> None:
    if problems:
        raise Refused("\n".join([*map(str, problems), f"{counted(len(problems), 'mistake')} in {folder}."]))


def report_new(folder: Path, *, quietly: bool = False) -> None:
    with working("Checking"):
        require_no_mistakes(datajoust.check(folder), folder)
        tracks = datajoust.load(folder).tracks
        # Hashing now spares the first evaluation from reading a large pool.
        lines = [f"  {track.name} (version {track.version[:12]})" for track in tracks]
    if quietly:
        return
    print(f"Wrote {folder} with {counted(len(tracks), 'track')}:", *lines, sep="\n")
    track = next((track for track in tracks if track.baselines.methods), tracks[0])
    path, option = shlex.quote(str(folder)), f" --track {track.name}" if len(tracks) > 1 else ""
    if first := next(iter(track.baselines.methods), None):
        print(f"Try it:\n  datajoust baseline {path} {shlex.quote(first)} --output first-try{option}")
        print(f"  datajoust evaluate {path} first-try{option}")
    elif track.spec.entry_kind != "prompt":
        print(f"Try it:\n  datajoust evaluate {path} {'--image IMAGE' if track.spec.is_closed else 'ENTRY'}{option}")
    else:
        print(f"Name one of your site's generators in challenge.yaml, then:\n  datajoust publish {path}")
