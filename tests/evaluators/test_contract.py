from datajoust.benchmarks import BENCHMARKS
from datajoust.testing import BenchmarkContract
from tests.support import write_debugging, write_selection


class TestSelection(BenchmarkContract):
    benchmark = "selection"


class TestSelectionWithSuppliedLabels(BenchmarkContract):
    benchmark = "selection"

    @classmethod
    def write_challenge(cls, writer):
        write_selection(writer, tasks=["a", "b"], classes=["0", "1"], labels="supplied", metric="average_precision")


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


class TestAcquisition(BenchmarkContract):
    benchmark = "acquisition"


def test_every_benchmark_is_under_contract():
    assert {suite.benchmark for suite in BenchmarkContract.__subclasses__()} >= set(BENCHMARKS.names())
