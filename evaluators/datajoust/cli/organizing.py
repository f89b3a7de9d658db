"""Commands that make and check challenge folders."""

import json
import shlex
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import datajoust
from datajoust.cli.scoring import AsJson, Folder
from datajoust.cli.terminal import progress, warn, working
from datajoust.errors import Problem, Refused, counted, listed

NewFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A new folder. The challenge takes its name.")]
Seed = Annotated[int | None, typer.Option(min=0, help="Fixes ids, splits and noise. Default: a secret one.")]

prepare = typer.Typer(
    no_args_is_help=True,
    help="Make a challenge from your own data.\n\n\b\nExample:\n  datajoust prepare audio clips my-challenge",
)


def init(
    benchmark: Annotated[str, typer.Argument(metavar="BENCHMARK", help="selection, debugging or acquisition.")],
    folder: NewFolder,
    seed: Seed = None,
) -> None:
    """Write a small working challenge to edit.

    \b
    Example:
      datajoust init selection my-challenge
    """
    from datajoust.benchmarks import BENCHMARKS
    from datajoust.folder.writing import new_folder

    chosen = BENCHMARKS.get(benchmark)
    with working("Writing the challenge"), new_folder(folder, seed) as writer:
        chosen.write_example(writer)
    _report_new(folder)


def import_(
    layout: Annotated[
        str, typer.Argument(metavar="LAYOUT", help="dataperf-speech, -vision, -debugging or -acquisition.")
    ],
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="The benchmark's data, as published.")],
    folder: NewFolder,
) -> None:
    """Convert a published benchmark, keeping its scores.

    \b
    Example:
      datajoust import dataperf-speech downloads/speech dataperf-speech
    """
    from datajoust.folder.writing import new_folder
    from datajoust.importers import IMPORTERS

    convert = IMPORTERS.get(layout)
    if not source.is_dir():
        raise Refused(f"{source} is not a folder.")
    with working("Converting"), new_folder(folder) as writer:
        convert(source, writer)
    _report_new(folder)


@prepare.command()
def audio(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="Clips, in a subfolder for each word.")],
    folder: NewFolder,
    benchmark: Annotated[str, typer.Option(metavar="NAME", help="selection, debugging or acquisition.")] = "selection",
    embedder: Annotated[str, typer.Option(metavar="NAME", help="How clips become vectors.")] = "mfcc",
    keywords: Annotated[
        str, typer.Option(metavar="A,B", help="Words to tell apart; the rest become nontarget. Default: all.")
    ] = "",
    cap: Annotated[int | None, typer.Option(min=2, help="Selection: most clips to pick. Default: 6 a class.")] = None,
    noise: Annotated[
        float | None, typer.Option(min=0.01, max=0.99, help="Debugging: the share of labels made wrong. Default: 0.3.")
    ] = None,
    class_dependent: Annotated[
        bool, typer.Option("--class-dependent", help="Debugging: mistake each class for its nearest, not for any.")
    ] = False,
    seed: Seed = None,
) -> None:
    """Make a challenge from recordings. Needs the "models" extra.

    \b
    Example:
      datajoust prepare audio clips my-challenge --keywords yes,no --cap 25
    """
    from datajoust.prepare.audio import prepare_audio
    from datajoust.prepare.noise import DEFAULT_RATE, Noise

    chosen = Noise(kind="class-dependent" if class_dependent else "uniform", rate=noise or DEFAULT_RATE)
    report = prepare_audio(
        source,
        folder,
        benchmark=benchmark,
        noise=chosen if noise or class_dependent else None,
        embedder=embedder,
        keywords=[word.strip() for word in keywords.split(",") if word.strip()],
        cap=cap,
        seed=seed,
        progress=lambda clips: progress(clips, "Embedding"),
    )
    for name, reason in report.left_out.items():
        warn(f"Left out {name}: {reason}")
    print(f"Classes: {listed(report.classes)}")
    sizes: Counter[str] = Counter()
    for place, count in report.sizes.items():
        sizes[place.partition("/")[0]] += count  # by split or, where a split is whole tasks, by task
    print(f"Clips: {', '.join(f'{count:,} {place}' for place, count in sizes.items())}")
    _report_new(folder)


def derive(folder: Folder, seed: Seed = None) -> None:
    """Write the files that come from hidden ones: noisy labels, once, and sellers' summaries.

    \b
    Example:
      datajoust derive my-challenge
    """
    import numpy as np

    from datajoust.folder.writing import derive_files

    with working("Deriving"):
        written = derive_files(folder, np.random.default_rng(seed))
    print("\n".join(f"Wrote {folder / name}" for name in written) or "Everything is up to date.")


def check(folder: Folder, as_json: AsJson = False) -> None:
    """Report every mistake in a challenge folder.

    \b
    Example:
      datajoust check my-challenge
    """
    with working("Checking"):
        problems = datajoust.check(folder)
    if as_json:
        print(json.dumps({"ok": not problems, "problems": [asdict(problem) for problem in problems]}, indent=2))
    require_no_mistakes(problems, folder)
    if not as_json:
        print(f"No mistakes in {folder}.")


def require_no_mistakes(problems: list[Problem], folder: Path) -> None:
    if problems:
        raise Refused("\n".join([*map(str, problems), f"{counted(len(problems), 'mistake')} in {folder}."]))


def _report_new(folder: Path) -> None:
    with working("Checking"):
        require_no_mistakes(datajoust.check(folder), folder)
        tracks = datajoust.load(folder).tracks
        # Hashing now spares the first evaluation from reading a large pool.
        lines = [f"  {track.name} (version {track.version[:12]})" for track in tracks]
    print(f"Wrote {folder} with {counted(len(tracks), 'track')}:", *lines, sep="\n")
    path, option = shlex.quote(str(folder)), f" --track {tracks[0].name}" if len(tracks) > 1 else ""
    if first := next(iter(tracks[0].baselines), None):
        print(f"Try it:\n  datajoust baseline {path} {first} --output first-try{option}")
        print(f"  datajoust evaluate {path} first-try{option}")
