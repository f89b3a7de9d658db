"""Commands that make and score submissions."""

from pathlib import Path
from typing import Annotated

import typer

import datajoust
from datajoust.cli.terminal import print_result, warn, working
from datajoust.errors import Refused, Rejected

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The challenge folder.")]
TrackName = Annotated[str | None, typer.Option("--track", metavar="T", help="Needed where there are several.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]


def evaluate(
    folder: Folder,
    submission: Annotated[Path, typer.Argument(metavar="SUBMISSION", help="A file, a folder or a zip.")],
    track: TrackName = None,
    split: Annotated[
        str | None,
        typer.Option(metavar="S", help="dev, public or private. Default: public if the folder has it, else dev."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score a submission, exactly as the site does.

    \b
    Example:
      datajoust evaluate my-challenge subset.csv --split dev --json
    """
    chosen = datajoust.load(folder).track(track)
    try:
        with working("Scoring"):
            result = chosen.evaluate(submission, split)
    except Rejected as rejection:
        raise Refused(f"The submission is rejected.\n{rejection}") from None
    for note in result.notes:
        warn(note)
    if as_json:
        print(result.model_dump_json(indent=2))
    else:
        print_result(result, chosen.benchmark.measures(chosen.spec))


def baseline(
    folder: Folder,
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="The baseline, such as random. A wrong name lists the others.")
    ],
    output: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the submission.")],
    track: TrackName = None,
    seed: Annotated[int, typer.Option(min=0, help="For baselines that draw at random.")] = 0,
) -> None:
    """Write a baseline's submission, from participant-visible data alone.

    \b
    Example:
      datajoust baseline my-challenge random --output random-subset
    """
    with working(f"Running {name}"):
        files = datajoust.load(folder).track(track).baseline(name, seed).files
    output.mkdir(parents=True, exist_ok=True)
    for file_name, content in files.items():
        verb = "Replaced" if (output / file_name).exists() else "Wrote"
        (output / file_name).write_bytes(content)
        print(f"{verb} {output / file_name}")
