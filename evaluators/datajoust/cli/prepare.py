"""Commands that make a challenge from an organizer's own data."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from datajoust.cli.folders import NewFolder, Seed, report_new
from datajoust.cli.scoring import AsJson
from datajoust.cli.terminal import progress, warn
from datajoust.core.errors import printable

MAX_LEFT_OUT_SHOWN = 20


def _text(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning, show_default=False)


BenchmarkName = Annotated[
    str | None,
    _text(
        "NAME",
        "selection (the default), creation, debugging, acquisition, valuation, slicing, test-creation, mixing, or a "
        "plug-in.",
    ),
]
ObjectiveName = Annotated[
    str | None, _text("NAME", "classification, multilabel or regression. Default: by the look of the labels.")
]
EmbedderName = Annotated[str | None, _text("NAME", "One named above, a hub name, or a model's folder.")]
ModelName = Annotated[str | None, _text("NAME", "The fixed model, such as convnet, keyword_net or finetune.")]
Preset = Annotated[str | None, _text("NAME", "A network's size: tiny (the default), or small or medium for a GPU.")]
Pretrained = Annotated[str | None, _text("NAME", "What a network starts from: a hub name, or a model's folder.")]
Label = Annotated[
    str | None, _text("COLUMN", "Default: label, class or target. For columns of 0 and 1: A,B,C or FIRST:LAST.")
]
Group = Annotated[str | None, _text("COLUMN", "Rows with one value here, such as a speaker, stay in one split.")]
Slice = Annotated[str | None, _text("COLUMN", "Also score the test rows of each value here, such as each speaker.")]
RankBy = Annotated[str | None, _text("SCORE", "With --slice: all-rows (the default), worst-subgroup or subgroup-mean.")]
Keywords = Annotated[str, _text("A,B", "Classes to tell apart; the rest become nontarget. Default: all.")]
Cap = Annotated[int | None, typer.Option(min=2, help="Most rows in a training set; for a language model, most bytes.")]
NoiseRate = Annotated[
    float | None,
    typer.Option(min=0.01, max=0.99, help="Share of the pool's labels made wrong. Debugging, valuation: 0.3."),
]
ClassDependent = Annotated[
    bool, typer.Option("--class-dependent", help="Noise mistakes each class for its nearest, not for any.")
]
Relabel = Annotated[
    list[str] | None, _text("OLD=NEW", "Rename or merge a label. OLD= leaves its rows out. Repeatable.")
]
KeepLabels = Annotated[bool, typer.Option("--keep-labels", help="Take each label as a class, just as it is written.")]
Resplit = Annotated[bool, typer.Option("--resplit", help="Split all rows anew, though the data has splits of its own.")]
Credit = Annotated[str, _text("TEXT", "For the data page: who made and labelled the data, and its licence.")]
Assess = Annotated[
    bool | None,
    typer.Option(
        "--assess/--no-assess",
        help="Try the baselines, and report the headroom. Default: unless the model is a network.",
    ),
]

prepare = typer.Typer(
    no_args_is_help=True,
    help="Make a challenge from your own data.\n\n\b\nExample:\n  datajoust prepare images photos my-challenge",
)


def from_files(
    context: typer.Context,
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="Class folders, a listing, or Parquet, tar or array files.")
    ],
    folder: NewFolder,
    benchmark: BenchmarkName = None,
    objective: ObjectiveName = None,
    embedder: EmbedderName = None,
    model: ModelName = None,
    preset: Preset = None,
    pretrained: Pretrained = None,
    label: Label = None,
    group: Group = None,
    slice: Slice = None,
    rank_by: RankBy = None,
    names: Annotated[str | None, _text("PATTERN", "What file names say, such as '{label}_{group}_*'.")] = None,
    column: Annotated[str | None, _text("NAME", "Which of several columns or arrays holds the files.")] = None,
    keywords: Keywords = "",
    relabel: Relabel = None,
    keep_labels: KeepLabels = False,
    resplit: Resplit = False,
    media: Annotated[bool, typer.Option("--media", help="Let participants see or hear their rows.")] = False,
    cap: Cap = None,
    noise: NoiseRate = None,
    class_dependent: ClassDependent = False,
    credit: Credit = "",
    assess: Assess = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    from datajoust.prepare.audio import prepare_audio
    from datajoust.prepare.images import prepare_images

    _run(prepare_audio if context.info_name == "audio" else prepare_images, source, folder, context.params)


_HELP = {
    "audio": """Make a challenge from recordings. Needs the "models" extra.

    SOURCE may also be a Common Voice folder or TSV. Embedders: mfcc (the default) and speech-model.

    \b
    Example:
      datajoust prepare audio clips my-challenge --keywords yes,no --cap 25
      datajoust prepare audio clips my-challenge --model keyword_net --preset tiny
    """,
    "images": """Make a challenge from images.

    Embedders: image-model (DINOv2-small, the default where the "models" extra is installed) and pixels.

    \b
    Example:
      datajoust prepare images photos my-challenge --benchmark creation
      datajoust prepare images photos my-challenge --model convnet --preset tiny
    """,
}
for _medium, _help in _HELP.items():
    prepare.command(_medium, help=_help)(from_files)


@prepare.command()
def table(
    context: typer.Context,
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A CSV or Parquet file, or a folder of them.")],
    folder: NewFolder,
    benchmark: BenchmarkName = None,
    objective: ObjectiveName = None,
    embedder: EmbedderName = None,
    model: ModelName = None,
    preset: Preset = None,
    pretrained: Pretrained = None,
    label: Label = None,
    group: Group = None,
    slice: Slice = None,
    rank_by: RankBy = None,
    ignore: Annotated[str, _text("A,B", "Columns not to learn from.")] = "",
    categories: Annotated[str, _text("A,B", "Columns to read as categories, such as postcodes.")] = "",
    text: Annotated[str, _text("A,B", "Columns to read as text.")] = "",
    keywords: Keywords = "",
    relabel: Relabel = None,
    keep_labels: KeepLabels = False,
    resplit: Resplit = False,
    cap: Cap = None,
    noise: NoiseRate = None,
    class_dependent: ClassDependent = False,
    credit: Credit = "",
    assess: Assess = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Make a challenge from a table of numbers, categories, texts or embeddings.

    Embedders, for text: tfidf (the default) and sentence-model.

    \b
    Example:
      datajoust prepare table patients.csv my-challenge --label diagnosis --group patient
    """
    from datajoust.prepare.table import prepare_table

    _run(prepare_table, source, folder, context.params)


@prepare.command()
def text(
    context: typer.Context,
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="Text files, JSON Lines or Parquet, in folders.")],
    folder: NewFolder,
    benchmark: BenchmarkName = None,
    objective: ObjectiveName = None,
    embedder: EmbedderName = None,
    model: ModelName = None,
    preset: Preset = None,
    pretrained: Pretrained = None,
    label: Annotated[str | None, _text("COLUMN", "The column of labels. For text files, write: folder.")] = None,
    column: Annotated[str | None, _text("NAME", "The column of text. Default: text, content or the like.")] = None,
    target: Annotated[str, _text("A,B", "Without --label: the sources to test on. Default: all.")] = "",
    group: Group = None,
    slice: Slice = None,
    rank_by: RankBy = None,
    keywords: Keywords = "",
    relabel: Relabel = None,
    keep_labels: KeepLabels = False,
    resplit: Resplit = False,
    cap: Cap = None,
    noise: NoiseRate = None,
    class_dependent: ClassDependent = False,
    credit: Credit = "",
    assess: Assess = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Make a challenge from documents.

    Without --label it is for the language model gpt, which needs the "models" extra, and each subfolder is a source
    of text. The benchmarks are then selection, mixing and creation.

    With --label it is for a classifier. Embedders: tfidf (the default) and sentence-model.

    \b
    Example:
      datajoust prepare text corpus my-challenge --target news --cap 2000000
      datajoust prepare text corpus my-challenge --benchmark mixing
      datajoust prepare text reviews.jsonl.gz my-challenge --label stars --model finetune
    """
    from datajoust.prepare.text import prepare_text

    _run(prepare_text, source, folder, context.params)


def _run(make: Callable[..., Any], source: Path, folder: Path, given: dict[str, Any]) -> None:
    """`given` has every option of the command, and most are named as `make` takes them."""
    from datajoust.prepare.noise import DEFAULT_RATE, Noise

    options = {key: given[key] for key in given.keys() - {"source", "folder", "as_json"} if given[key] is not None}
    for key in options.keys() & {"keywords", "ignore", "categories", "text", "target"}:
        options[key] = [name.strip() for name in options[key].split(",") if name.strip()]
    if (is_dependent := options.pop("class_dependent")) or given["noise"]:
        kind: Any = "class-dependent" if is_dependent else "uniform"
        options["noise"] = Noise(kind=kind, rate=given["noise"] or DEFAULT_RATE)
    try:
        report = make(source, folder, progress=progress, **options)
    except KeyboardInterrupt:
        is_whole = (folder / "challenge.yaml").exists()
        warn("Stopped. " + ("The challenge is complete, without a report." if is_whole else "Run it again to go on."))
        raise
    for name, reason in list(report.left_out.items())[:MAX_LEFT_OUT_SHOWN]:
        warn(f"Left out {name}: {printable(reason)}")
    if (more := len(report.left_out) - MAX_LEFT_OUT_SHOWN) > 0:
        warn(f"... and {more:,} more")
    print(json.dumps(asdict(report), indent=2) if given["as_json"] else f"{report}\n")
    report_new(folder, quietly=given["as_json"])
