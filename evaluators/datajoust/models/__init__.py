"""Fixed models: a name from this registry plus parameters, never code from an organizer."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, Self, runtime_checkable

import numpy as np
from pydantic import BaseModel, ConfigDict

from datajoust.arrays import Floats, Ints, Labels, blocks
from datajoust.core.errors import InvalidChallenge, Problem, listed
from datajoust.core.registry import Registry, why_missing
from datajoust.data.raw import Medium, Raw
from datajoust.models.context import NO_CONTEXT, Context, Needs

if TYPE_CHECKING:  # PyArrow is slow to import.
    from datajoust.data.media.zips import Media
    from datajoust.data.rows import RowSet

PREDICTION_BLOCK = 1024  # rows predicted at once, which bounds memory
WITH_LABELS = ("classification", "multilabel", "regression")
_LARGE_FIT = 500_000  # training values, from which arithmetic outweighs the interpreter


@dataclass(frozen=True)
class Rows:
    """What a model learns from, or predicts. All but the vectors is read only when it is asked for."""

    vectors: Floats
    source: "RowSet | None" = None  # None where they are not rows of one file
    numbers: Ints | range = range(0)  # in the source; they may repeat
    decoded: Raw | None = None  # the raw rows, where there is no source

    @classmethod
    def of(cls, source: "RowSet", dtype: Any = None) -> Self:
        return cls(np.asarray(source.vectors, dtype), source, range(len(source)))

    @classmethod
    def at(cls, source: "RowSet", numbers: Ints) -> Self:
        return cls(source.vectors[numbers], source, numbers)

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Ints | slice) -> "Rows":
        if self.source is None:
            return Rows(self.vectors[rows], decoded=None if self.decoded is None else self.decoded[rows])
        numbers = self.numbers[rows] if isinstance(rows, slice) else np.asarray(self.numbers)[rows]
        return Rows(self.vectors[rows], self.source, numbers)

    def _source(self) -> "RowSet":
        if self.source is None:
            raise InvalidChallenge(Problem("model", "the fixed model needs more than vectors, and gets no more here"))
        return self.source

    def raw(self) -> Raw:
        """Their images, recordings or documents, as `datajoust.data.raw` describes them."""
        if self.decoded is not None:
            return self.decoded
        if (raw := (source := self._source()).raw) is None:
            message = "the fixed model learns from raw rows, and these have no `raw` file"
            raise InvalidChallenge(Problem("model", message, source.names.rows))
        return raw[np.asarray(self.numbers)]

    def columns(self) -> dict[str, list[str]]:
        """`id` and the file's other columns, as text. Never its labels, which may be hidden or have been changed."""
        table = self._source().columns.take(np.asarray(self.numbers))
        return {name: table[name].to_pylist() for name in table.column_names if name != "label"}

    def media(self) -> "list[Media | None]":
        return [self._source().media(row_id) for row_id in self._source().ids(np.asarray(self.numbers))]


@dataclass(frozen=True)
class Prediction:
    """One run per seed, or a single run where the seed changes nothing."""

    labels: Labels  # runs x rows, each in the form of a training label
    # Runs x rows x classes, in ascending order. For classification, only the classes seen in training.
    scores: Floats | None = None


def objective_of(labels: Labels) -> str:
    """What a model is to learn from labels of this form."""
    if labels.ndim == 2:
        return "multilabel" if labels.shape[1] else "language"
    return "regression" if labels.dtype.kind == "f" else "classification"


class Predictor(Protocol):
    def __call__(self, vectors: Floats, *, with_scores: bool = False) -> Prediction: ...


class FixedModel(BaseModel):
    """A subclass's fields are the parameters that a track may set."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    title: ClassVar[str]
    inputs: ClassVar[tuple[Literal["vectors"] | Medium, ...]] = ("vectors",)  # It learns from any one of these.
    fewest_runs: ClassVar[int] = 5  # A track with fewer seeds gets spare ones, which only measure the spread.
    objectives: ClassVar[tuple[str, ...]] = ("classification",)  # With several, it asks `objective_of(labels)`.
    gives_probabilities: ClassVar[bool] = True  # or their logits, as its scores. Margins are neither.
    requirements: ClassVar[tuple[str, ...]] = ()  # distributions that a kit needs for this model alone
    dtype: ClassVar[type[np.floating[Any]]] = np.float64  # what it computes in

    def train(
        self, rows: Rows, labels: Labels, seeds: Sequence[int], context: Context = NO_CONTEXT
    ) -> Callable[[Rows, bool], Prediction]:
        """What benchmarks call, with labels that differ. The result takes test rows and whether scores are wanted."""
        predict = self.fit(rows.vectors, labels, seeds)
        return lambda test, with_scores: predict(test.vectors, with_scores=with_scores)

    def fit(self, vectors: Floats, labels: Labels, seeds: Sequence[int]) -> Predictor:
        """For a model that needs vectors alone. Either kind of predictor may be called from several threads."""
        raise NotImplementedError(f"{type(self).__name__} must define `fit` or `train`.")

    def takes(self, kind: str) -> bool:
        """Whether it learns from this one of its `inputs`, with these parameters."""
        return kind in self.inputs

    @property
    def unused_parameters(self) -> set[str]:
        """Those that the others make pointless, which `prepare` does not write."""
        return set()

    @classmethod
    def why_unusable(cls) -> str:
        """Empty where all that it needs is installed."""
        return why_missing(cls.requirements, "This fixed model")

    @property
    def needs(self) -> Needs:
        return Needs()

    def device_used(self, context: Context) -> str:
        """For a result to record."""
        return "CPU"

    @property
    def uses_seed(self) -> bool:
        """Where this is false, one fit serves all seeds, and an interval needs no further ones."""
        return True

    @property
    def uses_scikit_learn(self) -> bool:
        """Where this is false, a score does not wait for that import."""
        return True

    def gains_from_threads(self, value_count: int) -> bool:
        """Whether fits on this many numbers are quicker side by side. Small ones only fight over the interpreter."""
        return value_count >= _LARGE_FIT

    def predicted(
        self, rows: Rows, labels: Labels, seeds: Sequence[int], test: Rows, context: Context = NO_CONTEXT
    ) -> Labels:
        """Train, and give each run's answer for each test row. Rows that all have one label teach it to answer that."""
        if (labels == labels[0]).all():
            return np.full((1, len(test), *labels.shape[1:]), labels[0])
        predict, parts = self.train(rows, labels, seeds, context), blocks(len(test), PREDICTION_BLOCK)
        return np.concatenate([predict(test[block], False).labels for block in parts], axis=1)

    def accuracy(self, vectors: Floats, labels: Ints, seeds: Sequence[int], test: Floats, truth: Ints) -> float:
        """The mean over seeds."""
        return float((self.predicted(Rows(vectors), labels, seeds, Rows(test)) == truth).mean())


class Stepper(Protocol):
    def learn(self, rows: Ints) -> None:
        """One step, on those of its rows."""

    def predict(self, test: Rows) -> Ints: ...


@runtime_checkable
class Resumable(Protocol):
    """A stepper that is slow enough to need checkpoints."""

    def checkpoint(self) -> bytes: ...

    def restore(self, checkpoint: bytes) -> bool:
        """Whether it could be read. If not, nothing has changed."""


class StepwiseModel(FixedModel):
    """A fixed model whose batches a benchmark can choose, so that the order of the rows matters."""

    starts_at_random: ClassVar[bool] = True  # whether it uses its seed even then

    @abstractmethod
    def begin(self, rows: Rows, labels: Ints, class_count: int, steps: int, seed: int, context: Context) -> Stepper:
        """For at most this many steps."""

    def needs_for(self, steps: int, batch: int) -> Needs:
        return self.needs


class Learner(Protocol):
    def learn(self, vectors: Floats, labels: Ints) -> None:
        """One step, on one batch."""

    def predict(self, vectors: Floats) -> Ints: ...


@dataclass(frozen=True)
class _VectorStepper:
    learner: Learner
    vectors: Floats
    labels: Ints

    def learn(self, rows: Ints) -> None:
        self.learner.learn(self.vectors[rows], self.labels[rows])

    def predict(self, test: Rows) -> Ints:
        return self.learner.predict(test.vectors)


class IncrementalModel(StepwiseModel):
    """One that learns from vectors alone."""

    @abstractmethod
    def start(self, width: int, class_count: int, seed: int) -> Learner: ...

    def begin(self, rows: Rows, labels: Ints, class_count: int, steps: int, seed: int, context: Context) -> Stepper:
        return _VectorStepper(self.start(rows.vectors.shape[1], class_count, seed), rows.vectors, labels)


class EstimatorModel(FixedModel):
    """A fixed model that is one scikit-learn estimator. For multi-label data, a classifier is fitted for each class."""

    learns_classes_together: ClassVar[bool] = False  # Its classifier takes multi-label data as it is.

    def estimator(self, seed: int, row_count: int) -> Any:
        """Its classifier."""
        raise NotImplementedError(f"{type(self).__name__} must define `estimator`.")

    def regressor(self, seed: int, row_count: int) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define `regressor`.")

    def train(
        self, rows: Rows, labels: Labels, seeds: Sequence[int], context: Context = NO_CONTEXT
    ) -> Callable[[Rows, bool], Prediction]:
        if objective_of(labels) != "multilabel" or self.learns_classes_together:
            return super().train(rows, labels, seeds, context)
        training = np.ascontiguousarray(rows.vectors, dtype=self.dtype)
        varied = np.flatnonzero(labels.any(axis=0) & ~labels.all(axis=0))
        by_class = {one: self.fit(training, labels[:, one].astype(np.intp), seeds) for one in varied}

        def predict(test: Rows, with_scores: bool) -> Prediction:
            vectors = np.asarray(test.vectors, dtype=self.dtype)
            # A class that all training rows or none are of is answered alike for every test row.
            answers = np.full((len(seeds) if self.uses_seed else 1, len(test), labels.shape[1]), labels[0])
            scores = answers.astype(np.float64)
            for one, predict_class in by_class.items():
                found = predict_class(vectors, with_scores=with_scores)
                answers[:, :, one] = found.labels
                scores[:, :, one] = found.labels if found.scores is None else found.scores[:, :, 1]
            return Prediction(answers, scores if with_scores else None)

        return predict

    def fit(self, vectors: Floats, labels: Labels, seeds: Sequence[int]) -> Predictor:
        training = np.asarray(vectors, dtype=self.dtype)
        runs = seeds if self.uses_seed else seeds[:1]
        make = self.regressor if objective_of(labels) == "regression" else self.estimator
        try:
            fitted = [make(seed, len(labels)).fit(training, labels) for seed in runs]
        except ValueError as error:
            raise InvalidChallenge(Problem("model", f"the fixed model cannot be trained: {error}")) from error

        def predict(vectors: Floats, *, with_scores: bool = False) -> Prediction:
            test = require_finite(np.asarray(vectors, dtype=self.dtype))
            scores = np.stack([_class_scores(one, test) for one in fitted]) if with_scores else None
            return Prediction(np.stack([one.predict(test) for one in fitted]), scores)

        return predict


def _class_scores(estimator: Any, vectors: Floats) -> Floats:
    if not hasattr(estimator, "predict_proba"):
        margins = np.asarray(estimator.decision_function(vectors))
        return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
    if isinstance(found := estimator.predict_proba(vectors), list):  # For each class: of False, of True, or of both.
        return np.column_stack([one @ answers for one, answers in zip(found, estimator.classes_, strict=True)])
    return np.asarray(found)


def require_finite(values: Floats) -> Floats:
    """`check` finds these, but `evaluate` can be run on a folder that was never checked."""
    if not np.isfinite(values.sum()):
        raise InvalidChallenge(Problem("not-finite", "the vectors hold NaN or infinity; run `datajoust check`"))
    return values


MODELS: Registry[type[FixedModel]] = Registry(
    "model",
    "datajoust.models",
    {
        "logistic_regression": "datajoust.models.standard:LogisticRegression",
        "svc": "datajoust.models.standard:SupportVectorClassifier",
        "knn": "datajoust.models.standard:NearestNeighbours",
        "ridge": "datajoust.models.standard:Ridge",
        "gradient_boosting": "datajoust.models.trees:GradientBoosting",
        "random_forest": "datajoust.models.trees:RandomForest",
        "softmax_sgd": "datajoust.models.softmax_sgd:SoftmaxSgd",
        "image": "datajoust.models.image:ImageModel",
        "dataperf_speech_vote": "datajoust.models.speech_vote:SpeechVote",
        "dataperf_two_layer": "datajoust.models.two_layer:TwoLayer",
        "convnet": "datajoust.models.networks.supervised:Convnet",
        "keyword_net": "datajoust.models.networks.supervised:KeywordNet",
        "finetune": "datajoust.models.networks.supervised:Finetune",
        "gpt": "datajoust.models.networks.gpt:Gpt",
    },
)


def why_not_for(model: str, objective: str) -> str:
    """Empty where the model of this name learns the objective."""
    if objective in (own := MODELS.get(model).objectives):
        return ""
    able = [name for name in MODELS.names() if name != "image" and objective in MODELS.get(name).objectives]
    return f"{model} is a model for {listed(own)}; those for {objective} are {listed(able, 20)}"
