"""What participants are told about a creation track."""

from datajoust.benchmarks.creation.reading import extent_limit
from datajoust.benchmarks.creation.spec import CreationSpec
from datajoust.core.errors import listed
from datajoust.data.archives import Limits
from datajoust.data.media import clips, images
from datajoust.data.media.kinds import FILE_KINDS

COPIES = "A copy of a hidden test row gains nothing: the model that is scored on its split is trained without it."
STARTER = """\
def answer(task):
    given = task.visible  # .example(row), .labels, .label_texts, .classes, .cap
    rows = rng.permutation(len(given.labels))[: given.cap]
    return [(given.example(row), given.label_texts[row]) for row in rows]  # Add your own."""


def facts(spec: CreationSpec) -> dict[str, str]:
    described = spec.embedder.build().describe() if spec.embedder else ""
    return {
        "Fixed model": spec.model.describe(),
        **({"Fixed embedder": described[0].upper() + described[1:]} if described else {}),
        "Size cap": f"{spec.cap:,} rows",
        **({"Classes": listed(spec.task.classes, 1000)} if spec.task.classes else {}),
    }


def instructions(spec: CreationSpec, limits: Limits) -> str:
    objective = spec.objective_type
    form = "" if objective.has_one_class_a_row else f" The `label` column holds {objective.label_form}."
    if spec.medium == "table":
        return (
            f"Upload one CSV file of at most **{spec.cap:,} rows** and {limits.size}, {objective.variety}. "
            f"It has the same columns as the pool's table, `pool-table.csv`.{form}\n\n{COPIES}"
        )
    kind = FILE_KINDS[spec.medium]
    if spec.medium == "images":
        each = f"PNG, JPEG, WebP, BMP, GIF or TIFF, of up to {images.MAX_PIXELS // 10**6} megapixels"
        each += f". Where it has more than 8 bits, {2**spec.bit_depth - 1:,} is white" if spec.bit_depth else ""
    else:
        each = f"WAV, FLAC, Ogg, MP3 or AIFF, of up to {clips.MAX_SECONDS} seconds"
    how = "Put each in a folder named for its class, or list" if objective.has_one_class_a_row else "List"
    return (
        f"Upload a zip of at most **{spec.cap:,} {kind.noun}s**, {objective.variety}. {how} them in a "
        f"`metadata.csv` with the columns `file_name` and `label`.{form}\n\n"
        f"Each is {each}. Together they may hold {limits.size} and {extent_limit(spec)}.\n\n{COPIES}"
    )
