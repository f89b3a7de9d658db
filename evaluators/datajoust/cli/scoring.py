"""Commands that make and score submissions."""

import json
import re
import runpy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from inspect import isfunction, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import datajoust
from datajoust.cli.terminal import print_detail, print_result, step_printer, warn, working
from datajoust.core.errors import Refused, Rejected

if TYPE_CHECKING:
    from datajoust.scoring.track import Track

_SPLITS = "dev, public or private. Default: public if the folder has it, else dev."
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The challenge folder.")]
SubmissionPath = Annotated[Path | None, typer.Argument(metavar="[SUBMISSION]", help="A file, a folder or a zip.")]
Image = Annotated[
    str | None, typer.Option(metavar="NAME_OR_TAR", help="In place of SUBMISSION: an image, a saved one, or a script.")
]
MlCube = Annotated[Path | None, typer.Option(metavar="FILE", help="The mlcube.yaml of an image that is an MLCube.")]
TrackName = Annotated[str | None, typer.Option("--track", metavar="T", help="Needed where there are several.")]
SplitName = Annotated[str | None, typer.Option(metavar="S", help=_SPLITS)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]
FILES_LISTED = 10
# With a tag, or without what looks like a file's suffix.
_IMAGE_NAME = r"[a-z0-9][\w./-]*[:@][\w./:@-]+|([a-z0-9][a-z0-9._-]*/)*[a-z0-9][a-z0-9_-]*"


def require_one(submission: Path | None, image: str | None, mlcube: Path | None) -> None:
    if (submission is None) == (image is None):
        raise Refused("Give either a SUBMISSION or --image NAME_OR_TAR.")
    if mlcube and image is None:
        raise Refused("--mlcube goes with --image.")
    if submission and not submission.exists() and re.fullmatch(_IMAGE_NAME, str(submission)):
        raise Refused(f"{submission}: No such file or directory. For a Docker image, use --image {submission}.")


def evaluate(
    folder: Folder,
    submission: SubmissionPath = None,
    image: Image = None,
    mlcube: MlCube = None,
    track: TrackName = None,
    split: SplitName = None,
    as_json: AsJson = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the result's plots to this page.")
    ] = None,
    interval: Annotated[bool, typer.Option("--interval", help="Also give the score's 95% interval.")] = False,
) -> None:
    """Score a submission, exactly as the site does.

    \b
    Example:
      datajoust evaluate my-challenge subset.csv --split dev --json
      datajoust evaluate my-challenge --image my-method
    """
    require_one(submission, image, mlcube)
    chosen = datajoust.load(folder).track(track)
    chosen = chosen.resampling() if interval else chosen
    try:
        if submission is None or (chosen.spec.is_closed and _is_program(submission)):
            result = chosen.evaluate_image(submission or image or "", split, mlcube=mlcube, watch=step_printer())
        else:
            with _training("Scoring", chosen) as watched:
                result = watched.evaluate(submission, split)
    except Rejected as rejection:
        raise Refused(f"The submission is rejected.\n{rejection}") from None
    for note in result.notes:
        warn(note)
    if html:
        html.write_text(result.html_page(chosen.description.measures), encoding="utf-8")
    ends = chosen.interval(result) if interval else None
    if as_json:
        print(json.dumps(result.model_dump(mode="json") | ({"interval": ends} if interval else {}), indent=2))
    else:
        print_result(result, chosen.description.measures, ends)
        if chosen.spec.entry_kind == "prompt":
            for task in result.tasks.values():
                for detail in task.details.values():
                    print_detail(detail)


@contextmanager
def _training(message: str, track: "Track[Any]") -> Iterator["Track[Any]"]:
    with working(message) as show:
        yield track.with_context(replace(track.context, report=show))


def _is_program(path: Path) -> bool:
    """Whether what is given as a submission to a closed track is a method, and not a method's answers."""
    from datajoust.data.submission import Submission

    if path.name.casefold().endswith((".py", ".tar", ".gz", ".tgz", ".zst")):
        return True
    return any(name.casefold().endswith(".py") for name in Submission.open(path).files)


def compare(
    folder: Folder,
    first: Annotated[Path, typer.Argument(metavar="FIRST", help="A submission: a file, a folder or a zip.")],
    second: Annotated[Path, typer.Argument(metavar="SECOND", help="Another.")],
    track: TrackName = None,
    split: SplitName = None,
    as_json: AsJson = False,
) -> None:
    """Say whether one submission is really better than another, and where they differ.

    \b
    Example:
      datajoust compare my-challenge yesterday.csv today.csv
    """
    from datajoust.resampling import comparison as paired
    from datajoust.resampling.comparison import tables, verdict
    from datajoust.scoring.roles import overlap_title

    chosen = datajoust.load(folder).track(track).resampling()
    results, measure = [], chosen.measure
    for path in (first, second):
        try:
            with _training(f"Scoring {path}", chosen) as watched:
                results.append(watched.evaluate(path, split))
        except Rejected as rejection:
            raise Refused(f"{path} is rejected.\n{rejection}") from None
    comparison = paired.compare(results[0], results[1], measure)
    if as_json:
        print(comparison.model_dump_json(indent=2))
        return
    scores = " and ".join(measure.format(result.score) for result in results)
    print(f"{measure.title} on the {comparison.split} split: {scores} ({measure.direction}).")
    print(f"{verdict(comparison.score, measure)}\n")
    for table in tables(comparison, measure, overlap_title(chosen)):
        print(table.title)
        print_detail(table)


def baseline(
    folder: Folder,
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="Such as random, or the path of a .py file like a baseline's.")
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
    chosen = datajoust.load(folder).track(track)
    if name.endswith(".py"):
        method = _method_in(Path(name))
    else:
        method = chosen.baseline_method(name)
        editable = folder / "baselines" / chosen.spec.benchmark / f"{method.__name__}.py"
        # Only the kit's own script does this: a folder alone must never be able to run code.
        method = _method_in(editable) if chosen.kit and _is_running_from(folder) and editable.exists() else method
    with _training(f"Running {name}", chosen) as watched:
        files = watched.run(method, seed).files
    output.mkdir(parents=True, exist_ok=True)
    for file_name, content in files.items():
        verb = "Replaced" if (output / file_name).exists() else "Wrote"
        (output / file_name).parent.mkdir(parents=True, exist_ok=True)
        (output / file_name).write_bytes(content)
        if len(files) <= FILES_LISTED:
            print(f"{verb} {output / file_name}")
    if len(files) > FILES_LISTED:
        print(f"Wrote {len(files):,} files to {output}")


def _is_running_from(folder: Path) -> bool:
    return Path(datajoust.__file__).resolve().parent.parent == folder.resolve()


def _method_in(path: Path) -> Callable[..., object]:
    """The function named as the file is, or else its one public function that takes `rng`."""
    defined = runpy.run_path(str(path), run_name="method").items()
    own = {name: one for name, one in defined if isfunction(one) and one.__module__ == "method" and name[0] != "_"}
    if path.stem in own:
        return own[path.stem]
    # A copy of a baseline keeps that baseline's name for its function.
    candidates = [one for one in own.values() if "rng" in signature(one).parameters]
    if len(candidates) != 1:
        raise Refused(f"{path} needs one function of a task and `rng`, or one that is named {path.stem}.")
    return candidates[0]
