"""Documents without labels become a challenge for a language model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from datajoust.arrays import Ints, blocks
from datajoust.core.errors import Refused, listed, printable, quoted, suggestion
from datajoust.data.documents.ngrams import VECTOR_WIDTH, document_vectors
from datajoust.data.labels import ClassNumbers
from datajoust.data.raw import write_documents
from datajoust.data.rows import write_vectors
from datajoust.data.tables.delimited import write_table
from datajoust.models import FixedModel, why_not_for
from datajoust.models.networks.gpt import Gpt
from datajoust.objectives import OBJECTIVES
from datajoust.objectives.language import Language
from datajoust.prepare.corpus import Corpus
from datajoust.prepare.holdout import Holdout, hold_out
from datajoust.prepare.options import Options
from datajoust.prepare.pipeline import recipe_for, write_sources
from datajoust.prepare.report import MAX_CLASSES_SHOWN, aligned, baseline_scores, why_not_tried
from datajoust.prepare.sources.text_files import find_documents
from datajoust.prepare.writer import FolderWriter, new_folder

MOST_TESTED = 0.1  # of a source, in each of dev, public and private
MOST_PASSES = 4  # over a capped training set. With more, a model learns it by heart, and less else.
_TEST_BYTES = (2**15, 2**22)  # of a split, at least and at most
_NEEDS_LABELS = ("embedder", "keywords", "relabel", "keep_labels", "resplit", "noise")

OVERVIEW = """\
{goal}

The model and its number of training steps are fixed. The score is **bits per byte** on hidden text of {targets}.
Lower is better.
"""
DATA_PAGE = f"""\
Each split is a CSV file with each document's id and source, and two NumPy files that hold the text.

```python
import numpy as np

text, offsets = np.load("pool-raw.npy", mmap_mode="r"), np.load("pool-offsets.npy")
first = text[offsets[0] : offsets[1]].tobytes().decode()
```

`pool.npy` has {VECTOR_WIDTH} numbers for each document, from its words. The model does not use them.

`dev` is drawn as the hidden splits are. Documents that share a passage with any of those were taken out of the pool.
"""


@dataclass(frozen=True)
class DocumentRecipe:
    """The role of a benchmark that `datajoust prepare text` can make a challenge for, without labels."""

    goal: str  # the challenge's summary
    settings: Mapping[str, Any]  # of its track, beside the model, the cap and the task
    lists_sources: bool = False  # whether its task has the key `sources`
    most_bytes: int = 2**36  # of its cap


@dataclass(frozen=True)
class TextReport:
    sources: list[str]
    counts: dict[str, list[int]]  # documents, by split and then by source
    sizes: dict[str, list[int]]  # their bytes
    left_out: dict[str, str]  # file or line, and why
    notes: list[str]

    def __str__(self) -> str:
        table = [["Documents (KB)", *self.counts]]
        for number, name in enumerate(self.sources[:MAX_CLASSES_SHOWN]):
            cells = (f"{self.counts[one][number]:,} ({self.sizes[one][number] / 1000:,.0f})" for one in self.counts)
            table.append([printable(name, 30), *cells])
        more = [f"... and {len(self.sources) - MAX_CLASSES_SHOWN:,} more"] if self.sources[MAX_CLASSES_SHOWN:] else []
        left_out = [f"Left out: {len(self.left_out):,}, listed in left-out.csv"] if self.left_out else []
        return "\n".join([*aligned(table), *more, *left_out, *self.notes])


def prepare_language(source: Path, folder: Path, options: Options) -> TextReport:
    if given := [f"--{name.replace('_', '-')}" for name in _NEEDS_LABELS if getattr(options, name)]:
        raise Refused(f"{listed(given)}: that is for text with labels. Name their column with --label.")
    if options.objective and OBJECTIVES.get(options.objective) is not Language:
        raise Refused(f"{OBJECTIVES.canonical(options.objective)} needs labels. Name their column with --label.")
    if (options.slice or "source").casefold() != "source":
        raise Refused("Without --label, the subgroups are the sources, so --slice can only name `source`.")
    if reason := why_not_for(options.model or Language.default_model, Language.name):
        raise Refused(f"Without --label this is for a language model, and {reason}.")
    recipe = recipe_for(options, DocumentRecipe, " from text without --label")
    options = replace(options, model=options.model or Language.default_model, slice="source")
    if options.cap and options.cap > recipe.most_bytes:
        raise Refused(f"The cap of such a track is at most {recipe.most_bytes:,} bytes.")
    model = options.chosen_model("text")
    assert model
    with new_folder(folder, options.seed) as writer:
        writer.progress, left_out = options.progress, dict[str, str]()
        corpus = Corpus.read(find_documents(source, options, left_out), writer.root, options.group, left_out)
        report = write_language(writer, corpus, recipe, model, options, left_out)
    if options.assess is not False:
        reason = "" if options.assess else why_not_tried(folder)
        report.notes.extend([reason] if reason else baseline_scores(folder, options.progress))
    (folder / "report.txt").write_text(f"{report}\n", encoding="utf-8")
    return report


def write_language(
    writer: FolderWriter,
    corpus: Corpus,
    recipe: DocumentRecipe,
    model: FixedModel,
    options: Options,
    left_out: dict[str, str],
) -> TextReport:
    targets, seen = _targets(corpus, options.target), (model if isinstance(model, Gpt) else Gpt()).bytes_seen
    # Testing then takes a small part of the time of training.
    held = hold_out(corpus, targets, int(np.clip(seen // 6, *_TEST_BYTES)), MOST_TESTED, writer.rng, writer.progress)
    splits, ids, sizes = {"pool": held.pool, **held.tests}, corpus.new_ids(writer.rng), corpus.documents.sizes
    task: dict[str, Any] = {"name": "text"} | ({"sources": _pool_sources(corpus, held)} if recipe.lists_sources else {})
    task |= {name: _add_documents(writer, name, corpus, rows, ids) for name, rows in splits.items()}

    shortest, total = int(sizes[held.pool].min()), int(sizes[held.pool].sum())
    cap = options.cap or max(2, shortest, int(float(f"{min(seen, total / 4, recipe.most_bytes):.2g}")))
    if cap < shortest:
        raise Refused(f"The cap is in bytes, and the pool's shortest document has {shortest:,}. Give a larger --cap.")
    notes = [f"The cap is {cap:,} of the pool's {total:,} bytes."]
    if len(targets) == len(corpus.source_names) > 1:
        notes.append("Every source is tested on, so a random pick will be hard to beat. Name fewer with --target.")
    parameters = dict(options.with_model(model).parameters)
    if isinstance(model, Gpt) and seen > MOST_PASSES * cap and "steps" not in options.parameters:
        parameters["steps"] = max(1, model.steps * MOST_PASSES * cap // seen)
        notes.append(f"The model takes only {parameters['steps']:,} steps, which is {MOST_PASSES} passes over that.")
    track = {"name": "main", "title": f"{cap:,} bytes", **recipe.settings, "objective": Language.name}
    track |= replace(options, parameters=parameters).model_settings
    track |= {"cap": cap, "cap_unit": "bytes", **options.subgroup_settings}
    names = listed((f"`{corpus.source_names[one]}`" for one in targets), 20)
    overview = OVERVIEW.format(goal=recipe.goal, targets=names)
    data = f"{DATA_PAGE}\n{options.credit}".rstrip() + "\n"
    writer.describe(summary=recipe.goal, overview=overview, data=data, tracks=[track | {"tasks": [task]}])

    reason = f"it shares a passage{'' if corpus.groups is None else ' or its group'} with a document that is tested on"
    left_out |= {corpus.origins[row]: reason for row in held.overlapping}
    write_sources(writer, dict(zip(ids, corpus.origins, strict=True)), left_out)
    counts, totals = (
        {name: _by_source(corpus, rows, weights) for name, rows in splits.items()} for weights in (sizes > 0, sizes)
    )
    return TextReport(corpus.source_names, counts, totals, left_out, notes)


def _by_source(corpus: Corpus, rows: Ints, weights: Any) -> list[int]:
    return list(np.bincount(corpus.sources[rows], weights[rows], len(corpus.source_names)).astype(int).tolist())


def _targets(corpus: Corpus, asked: Sequence[str]) -> list[int]:
    names, targets = corpus.source_names, set()
    for name in asked:
        if (number := ClassNumbers(names).find(name)) is None:
            raise Refused(f"There is no source {quoted(name)}; {suggestion(name, names)}")
        targets.add(number)
    return sorted(targets or range(len(names)))


def _pool_sources(corpus: Corpus, held: Holdout) -> list[str]:
    if not 2 <= len(names := [corpus.source_names[one] for one in np.unique(corpus.sources[held.pool])]) <= 1000:
        found = f"the pool has {len(names):,}: {listed(names, 3)}"
        raise Refused(f"A mixture needs from 2 to 1,000 sources, and {found}. Give each a subfolder of SOURCE.")
    return names


def _add_documents(writer: FolderWriter, place: str, corpus: Corpus, rows: Ints, ids: list[str]) -> dict[str, str]:
    names = {"rows": ".csv", "vectors": ".npy", "raw": "-raw.npy", "offsets": "-offsets.npy"}
    names = {key: f"data/{place}{ending}" for key, ending in names.items()}
    columns = {"id": [ids[row] for row in rows], "source": [corpus.source_names[one] for one in corpus.sources[rows]]}
    if place != "pool" and corpus.groups is not None:  # Numbered anew, so that the numbers say nothing.
        numbers: dict[int, int] = {}
        columns["group"] = [f"g{numbers.setdefault(group, len(numbers))}" for group in corpus.groups[rows].tolist()]
    writer.place(columns["id"], place)
    writer.path(names["rows"]).write_bytes(write_table(list(columns), list(zip(*columns.values(), strict=True))))
    documents, parts = corpus.documents[rows], writer.progress(list(blocks(len(rows), 1000)), f"Writing {place}")
    write_vectors(writer.path(names["vectors"]), len(rows), (document_vectors(documents[part]) for part in parts))
    write_documents(writer.path(names["raw"]), writer.path(names["offsets"]), map(bytes, documents))
    return names
