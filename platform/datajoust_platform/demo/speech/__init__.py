"""Speech selection on synthetic voices. `synthesise.py` made the embeddings and the recordings in `data/`."""

import shutil
from pathlib import Path

from datajoust.benchmarks.selection.recipe import DATA_PAGE, SHARES
from datajoust.data.labels import NONTARGET
from datajoust.prepare.embedders.standard import Mfcc
from datajoust.prepare.writer import FolderWriter

DATA = Path(__file__).with_name("data")
KEYWORDS = ["down", "go", "left", "right", "stop"]
CAPS = (25, 60)

OVERVIEW = """\
A keyword spotter must tell five commands (*down*, *go*, *left*, *right*, *stop*) from each other and from
every other word. Its model is fixed, and it may train on only a handful of clips. Choose them.

The pool comes with labels. One track allows 25 clips and the other 60, over all six classes.

**The voices are synthetic.** Every clip was spoken by the espeak-ng synthesiser, in a range of voices,
accents, speeds and pitches, with noise added. No person was recorded. You can hear the pool
under *Data*, at telephone quality.
"""


def write(writer: FolderWriter) -> None:
    shutil.copytree(DATA, writer.path("data"))
    splits = {split: {"rows": f"data/{split}.csv", "vectors": f"data/{split}.npy"} for split in SHARES}
    for split in ("pool", "dev"):
        splits[split]["media"] = f"data/{split}-media.zip"
    task = {"name": "words", "classes": [NONTARGET, *KEYWORDS], **splits}
    settings = {"model": "dataperf_speech_vote", "metric": "macro_f1", "seeds": [0, 1, 2, 3, 4], "labels": "given"}
    tracks = [{"name": f"clips-{cap}", "title": f"{cap} clips", "benchmark": "selection", "cap": cap} for cap in CAPS]
    writer.describe(
        title="Spoken commands",
        summary="Choose the few clips of synthetic speech that teach a fixed model five voice commands.",
        overview=OVERVIEW,
        data=f"{DATA_PAGE}\nThe clips are **synthetic** speech from espeak-ng. Each vector holds {Mfcc.description}.\n",
        tracks=[track | {"tasks": [task]} | settings for track in tracks],
    )
