"""What an organizer can choose when a challenge is prepared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import ValidationError

from datajoust.core.errors import Refused, listed, quoted, suggestion
from datajoust.core.registry import fold_name
from datajoust.data.labels import class_name
from datajoust.data.rows import COLUMNS
from datajoust.data.tables.delimited import fold_heading
from datajoust.folder.fields import RankBy
from datajoust.models import MODELS, FixedModel
from datajoust.models.networks import NetworkModel
from datajoust.prepare.embedders import EMBEDDERS, Embedder, Medium
from datajoust.prepare.embedders.networks import ImageModel, PretrainedEmbedder
from datajoust.prepare.noise import Noise
from datajoust.prepare.writer import Progress, quietly
from datajoust.scoring.benchmark import DEFAULT_BENCHMARK

_PRETRAINED = {"audio": "speech-model", "images": "image-model", "text": "sentence-model"}


@dataclass(frozen=True, kw_only=True)
class Options:
    benchmark: str = DEFAULT_BENCHMARK
    objective: str | None = None  # Without one, it is classification unless the labels are plainly measurements.
    embedder: str | None = None  # a name in the registry or on the hub, or a model's folder
    model: str | None = None  # the fixed model, in place of the recipe's own
    preset: str | None = None  # of a network
    pretrained: str | None = None  # what a network starts from: a name on the hub, or a model's folder
    parameters: Mapping[str, Any] = field(default_factory=dict)  # of the fixed model, over those of its preset
    label: str | None = None  # a column or, as `A,B,C` or `FIRST:LAST`, several of 0 and 1
    group: str | None = None  # a column
    slice: str | None = None  # a column or a field of `names`, whose values are subgroups
    rank_by: str | None = None  # as in a track
    keywords: Sequence[str] = ()  # With these, the other classes become one `nontarget` class.
    relabel: Mapping[str, str] | Sequence[str] = ()  # old label and new, or `OLD=NEW`; an empty one leaves rows out
    keep_labels: bool = False  # Each label is a class as it is written, and no question is asked.
    resplit: bool = False  # Pass over the data's own splits.
    cap: int | None = None
    noise: Noise | None = None
    seed: int | None = None  # Without one, a secret one is drawn.
    credit: str = ""
    assess: bool | None = None  # By default the baselines are tried, unless the fixed model is slow to train.
    progress: Progress = quietly
    # For images and clips:
    media: bool = False
    names: str | None = None  # a pattern such as {label}_{group}_*
    column: str | None = None  # that holds them, in Parquet, tar or array files, or that holds text
    target: Sequence[str] = ()  # For text without labels: the sources to test on. By default, all.
    # For tables, columns that are not to be read as they look:
    ignore: Sequence[str] = ()
    categories: Sequence[str] = ()
    text: Sequence[str] = ()

    def chosen_embedder(self, medium: Medium) -> Embedder:
        is_plain = self.needs_raw or ImageModel.why_unusable()  # A network's vectors only serve baselines and maps.
        defaults = {"audio": "mfcc", "images": "pixels" if is_plain else "image-model"}
        name, model = self.embedder or defaults.get(medium, "tfidf"), None
        if fold_name(name) not in map(fold_name, EMBEDDERS.names()) and ("/" in name or Path(name).is_dir()):
            name, model = _PRETRAINED[medium], name
        chosen = EMBEDDERS.get(name)
        if chosen.medium != medium:
            raise Refused(f"The embedder {quoted(name)} is for {chosen.medium}, not {medium}.")
        if reason := chosen.why_unusable():
            raise Refused(reason)
        return chosen.pinned(model) if issubclass(chosen, PretrainedEmbedder) else chosen()

    @property
    def needs_raw(self) -> bool:
        return self.model is not None and "vectors" not in MODELS.get(self.model).inputs

    def with_model(self, model: FixedModel | None) -> Self:
        """With every parameter of the model that `chosen_model` gave, as suited to the data."""
        if model is None:
            return self
        return replace(self, parameters=model.model_dump(exclude=model.unused_parameters, exclude_none=True))

    @property
    def model_settings(self) -> dict[str, Any]:
        """For a track's entry. A network would get spare seeds, so they may as well count towards its score."""
        if self.model is None:
            return {}
        kind = MODELS.get(self.model)
        seeds = {"seeds": list(range(kind.fewest_runs))} if issubclass(kind, NetworkModel) else {}
        return {"model": {"name": MODELS.canonical(self.model), "parameters": dict(self.parameters)}} | seeds

    @property
    def subgroup_column(self) -> str:
        """Its heading in a challenge's files, where some headings have another meaning."""
        name = class_name(self.slice or "")
        is_taken = fold_heading(name) in {"", *(fold_heading(one) for names in COLUMNS.values() for one in names)}
        return "subgroup" if is_taken or not name.isprintable() else name[:200]

    @property
    def subgroup_settings(self) -> dict[str, Any]:
        """For a track's entry."""
        rank_by = fold_name(self.rank_by or "all-rows")
        if rank_by not in (choices := get_args(RankBy)):
            raise Refused(f"A track cannot rank by {quoted(rank_by)}; {suggestion(rank_by, choices)}")
        if self.rank_by and not self.slice:
            raise Refused("--rank-by needs subgroups. Name their column with --slice.")
        return {"subgroups": self.subgroup_column, "rank_by": rank_by} if self.slice else {}

    def chosen_model(self, medium: Medium) -> FixedModel | None:
        """None where the recipe's own will do."""
        kind, given = MODELS.get(self.model) if self.model else None, dict(self.parameters)
        if kind and self.needs_raw and medium not in kind.inputs:
            able = [name for name in MODELS.names() if medium in MODELS.get(name).inputs]
            raise Refused(f"The model {self.model} does not learn from {medium}. These do: {listed(able)}.")
        if kind and (reason := kind.why_unusable()):
            raise Refused(reason)
        if kind and issubclass(kind, NetworkModel):
            given = {"preset": self.preset or "tiny"} | kind.parameters_for(medium, self.pretrained) | given
        elif self.preset or self.pretrained:
            raise Refused("--preset and --pretrained are for a network. Name one with --model.")
        try:
            return kind.model_validate(given) if kind else None
        except ValidationError as error:
            fault = error.errors()[0]
            reason = ": ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")])
            raise Refused(f"The model {self.model} cannot be used: {reason}.") from None
