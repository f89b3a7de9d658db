import numpy as np

from datajoust.benchmarks import creation, selection
from datajoust.benchmarks.creation.recipe import CreationRecipe
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.embedders.columns import Column, Features
from datajoust.prepare.embedders.standard import Tfidf
from datajoust.prepare.options import Options
from datajoust.scoring.benchmark import BENCHMARKS
from datajoust.testing import BenchmarkContract
from tests.support import add_subgroups, blobs, require_module, write_debugging, write_selection
from tests.support.failures import write_test_creation
from tests.support.racing import write_data_only
from tests.support.texts import write_texts


class TestSelection(BenchmarkContract):
    benchmark = "selection"


class TestSelectionWithSuppliedLabels(BenchmarkContract):
    benchmark = "selection"

    @classmethod
    def write_challenge(cls, writer):
        write_selection(writer, tasks=["a", "b"], classes=["0", "1"], labels="supplied", metric="average_precision")
        add_subgroups(writer.root, rank_by="worst-subgroup")


class TestSelectionUnderDataperfConventions(BenchmarkContract):
    benchmark = "selection"

    @classmethod
    def write_challenge(cls, writer):
        settings = {"conventions": "dataperf-2023", "model": "dataperf_speech_vote", "seeds": [5, 69]}
        write_selection(writer, classes=["nontarget", "no", "yes"], open_test=True, **settings)


class TestDebugging(BenchmarkContract):
    benchmark = "debugging"

    @classmethod
    def write_challenge(cls, writer):
        write_debugging(writer)

    def with_other_secrets(self, document):
        assert "rate: 0.3" in document
        return document.replace("rate: 0.3", "rate: 0.1")


class TestValuation(TestDebugging, BenchmarkContract):
    benchmark = "valuation"

    @classmethod
    def write_challenge(cls, writer):
        write_debugging(writer, benchmark="valuation", steps=2)


class TestTestCreation(BenchmarkContract):
    benchmark = "test-creation"
    has_test_rows = False

    @classmethod
    def write_challenge(cls, writer):
        write_test_creation(writer)


class TestAcquisition(BenchmarkContract):
    benchmark = "acquisition"


class TestSlicing(BenchmarkContract):
    benchmark = "slicing"


class TestCreation(BenchmarkContract):
    benchmark = "creation"


class TestCreationOfTables(BenchmarkContract):
    benchmark = "creation"

    @classmethod
    def write_challenge(cls, writer):
        rng = np.random.default_rng(0)
        vectors, labels = blobs(rng, 150, 3)
        words = np.array([f"{['red', 'green', 'blue'][n]} or {rng.choice(['a', 'b', 'c'])}" for n in labels], object)
        columns = [
            Column("size", "number", vectors[:, 0].astype(float)),
            Column("kind", "category", rng.choice(["=x", "y"], 150).astype(object)),
            Column("note", "text", words),
            Column("shape", "vector", vectors[:, 1:]),
        ]
        dataset = Dataset.with_new_ids(["cat", "dog", "owl"], labels, Features(columns, Tfidf()), rng, name="pets")
        CreationRecipe().write_challenge(writer, dataset, Options(), "A summary.", "About the data.")


class TestMixing(BenchmarkContract):
    benchmark = "mixing"


class TestSelectionOfDocuments(BenchmarkContract):
    benchmark, recipe = "selection", selection.FOR_DOCUMENTS

    @classmethod
    def write_challenge(cls, writer):
        require_module("torch")
        write_texts(writer, cls.recipe, steps=1)


class TestCreationOfDocuments(TestSelectionOfDocuments):
    benchmark, recipe = "creation", creation.FOR_DOCUMENTS


class TestPrompting(BenchmarkContract):
    benchmark = "prompting"
    has_test_rows = False
    # It has no files and no baselines, and is played on the site.
    test_every_baseline_scores_within_bounds_on_every_split = test_the_starter_makes_a_valid_submission = None
    test_check_names_each_missing_file = test_check_names_a_file_that_holds_nonsense = None

    def with_other_secrets(self, document):
        return document.replace("one rule", "a single rule").replace("- purple", "- violet")


class TestDataOnly(BenchmarkContract):
    benchmark = "time-to-accuracy"

    @classmethod
    def write_challenge(cls, writer):
        write_data_only(writer, tasks=["a", "b"])


class TestReportedTraining(BenchmarkContract):
    benchmark, mode = "time-to-accuracy", "reported"
    has_test_rows = False
    test_a_kit_holds_nothing_hidden = None  # It has no secrets.


class TestReportedInference(TestReportedTraining):
    mode = "reported-inference"


def test_every_benchmark_is_under_contract():
    assert {suite.benchmark for suite in BenchmarkContract.__subclasses__()} >= set(BENCHMARKS.names())
