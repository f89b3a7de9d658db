"""Every kind of kit's notebook, cell by cell in this process. An end-to-end test runs one under Jupyter."""

import ast
import re
import sys
import zipfile
from importlib.metadata import packages_distributions

import nbformat
import pytest

import datajoust
from datajoust.benchmarks.prompting.example import write_colours
from datajoust.client.prompting import PromptingBoard
from datajoust.generators import configured
from datajoust.kit.writer import write_kit
from datajoust.prepare.recipe import example_of
from datajoust.scoring.benchmark import BENCHMARKS
from datajoust.scoring.matching import package_names
from datajoust_challenges.prompting.models import Attempt, Pair
from datajoust_challenges.submissions.models import Evaluation
from tests.support import editing, selection_folder, write_acquisition, write_debugging, written
from tests.support.boards import published
from tests.support.failures import write_test_creation
from tests.support.images import PYTHON_IMAGE, closed_selection
from tests.support.racing import timed_digits, write_data_only
from tests.support.site import worked

pytestmark = pytest.mark.any_database
TAKE_FILES = {
    "selection": selection_folder,
    "selection, with supplied labels": lambda folder: selection_folder(folder, tasks="ab", labels="supplied"),
    "debugging": lambda folder: written(write_debugging, folder),
    "valuation": lambda folder: written(write_debugging, folder, benchmark="valuation", steps=2),
    "acquisition": lambda folder: written(write_acquisition, folder),
    "test-creation": lambda folder: written(write_test_creation, folder),
    "time-to-accuracy": lambda folder: written(write_data_only, folder),
    "reported": lambda folder: written(example_of("time-to-accuracy", "reported"), folder),
    **{name: lambda folder, name=name: written(example_of(name), folder) for name in ("creation", "slicing", "mixing")},
}
TAKE_CONTAINERS = {
    "closed": lambda folder: closed_selection(folder, script_image=PYTHON_IMAGE),
    "timed": lambda folder: timed_digits(folder, "measured"),
}


@pytest.fixture
def run_notebook(db, sent, command, monkeypatch, tmp_path, capsys):
    def run(folder, change=lambda source: source):
        name = published(folder).round.challenge.name
        assert command("ada", "join", name).code == 0
        kit = unpacked(folder, name, tmp_path / "kit")
        monkeypatch.chdir(kit)
        nbformat.validate(notebook := nbformat.read("starter.ipynb", 4))
        sources, names = [cell.source for cell in notebook.cells if cell.cell_type == "code"], {}
        for source in sources:
            exec(change(source), names)
        examples = [*sources, *(path.read_text() for path in kit.glob("baselines/*/*.py"))]
        assert not_required(kit, examples) == set()
        return names, capsys.readouterr().out

    monkeypatch.setattr("datajoust.scoring.batches.default_processes", lambda track: 1)
    return run


def unpacked(folder, name, kit):
    with kit.with_suffix(".zip").open("w+b") as file:
        write_kit(file, name, datajoust.load(folder).tracks)
        zipfile.ZipFile(file).extractall(kit)
    return kit


def not_required(kit, sources, providers=packages_distributions()):  # noqa: B008
    """The modules that these import, and that `requirements.txt` does not bring."""
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    names = [one.name for node in nodes if isinstance(node, ast.Import) for one in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules = {name.partition(".")[0] for name in names} - {"datajoust", *sys.stdlib_module_names}
    required = package_names(re.findall(r"(?m)^[\w.-]+", (kit / "requirements.txt").read_text()))
    return {module for module in modules if not set(package_names(providers[module])) & set(required)}


def test_every_benchmark_is_here():
    assert {*TAKE_FILES, "prompting"} >= set(BENCHMARKS.names())


@pytest.mark.thorough
@pytest.mark.parametrize("kind", TAKE_FILES)
def test_a_notebook_ends_with_the_sites_score_of_its_answers(run_notebook, tmp_path, monkeypatch, kind):
    def wait(client, number):
        worked(Evaluation.objects.get(submission=number))
        return client.submission(number)

    monkeypatch.setattr(datajoust.Client, "wait", wait)
    names, printed = run_notebook(folder := TAKE_FILES[kind](tmp_path / "pets"))
    track = datajoust.load(folder).track()
    assert names["sent"].score == pytest.approx(track.evaluate("my-submission.zip").score)
    assert re.search(rf"is scored.\n(.*\n)*Score on the public split: .*{track.measure.direction}", printed)


@pytest.mark.parametrize("kind", TAKE_CONTAINERS)
def test_a_closed_tracks_notebook_sends_the_kits_method(run_notebook, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(datajoust.Client, "wait", datajoust.Client.submission)  # Running it needs Docker.
    names, _ = run_notebook(TAKE_CONTAINERS[kind](tmp_path / "pets"))
    assert (names["sent"].state, names["sent"].file_name) == ("queued", "main.py")


def test_a_prompting_notebook_submits_the_outputs_that_its_reader_marks(
    run_notebook, tmp_path, monkeypatch, provider, settings
):
    settings.GENERATORS, wait = {"chat": configured(provider.settings())}, PromptingBoard.wait
    monkeypatch.setattr(PromptingBoard, "wait", lambda board, n: wait(board, worked(Attempt.objects.get(pk=n)).pk))
    folder = written(write_colours, tmp_path / "pets")
    _, printed = run_notebook(folder, lambda source: source.replace("failing = []", "failing = [1]"))
    assert Pair.objects.get().output.text.startswith("Reply 1: Describe the sky")
    assert printed.endswith("submitted\n")


def test_each_further_track_has_a_notebook(folder, tmp_path):
    with editing(folder) as document:
        document["tracks"].append(document["tracks"][0] | {"name": "small", "cap": 6})
    kit = unpacked(folder, "pets", tmp_path / "kit")
    loaded = {path.name: re.search(r"track\('(\w+)'", path.read_text())[1] for path in kit.glob("*.ipynb")}
    assert loaded == {"starter.ipynb": "main", "starter-small.ipynb": "small"}


def test_answers_in_memory_are_checked_before_they_are_sent(board, folder, command):
    assert command("ada", "join", "pets").code == 0
    with datajoust.Client() as client:
        with pytest.raises(datajoust.Refused, match="need the kit's track"):
            client.submit("pets", range(9))
        with pytest.raises(datajoust.Rejected, match=r"^31 rows are listed"):
            client.submit("pets", range(31), track=datajoust.load(folder).track())
        assert client.submissions("pets") == []


def test_the_client_says_when_the_kit_is_another_challenges(board, folder, command, tmp_path):
    assert command("ada", "join", "pets").code == 0
    other = selection_folder(tmp_path / "other", pool_ids=[f"p{n + 80}" for n in range(90)])
    track = datajoust.load(unpacked(other, "other", tmp_path / "kit")).track()
    renamed = datajoust.load(unpacked(folder, "former-name", tmp_path / "old")).track()
    with datajoust.Client() as client:
        with pytest.raises(datajoust.Rejected, match=r"^the kit is another challenge's.*\nid \"p90\" is not") as caught:
            client.submit("pets", range(11), track=track)
        assert ".csv" not in str(caught.value)
        assert [client.submit("pets", range(9), track=one).state for one in (track, renamed)] == ["queued"] * 2
        assert client.challenge("pets").rounds[0].tracks[0].version == renamed.version


def test_the_client_names_a_value_of_the_wrong_kind(board, folder, command):
    assert command("ada", "join", "pets").code == 0
    track = datajoust.load(folder).track()
    with datajoust.Client() as client:
        with pytest.raises(datajoust.Refused, match="`track` is a track or its name, and not a Task"):
            client.submit("pets", range(9), track=track.task())
        sent = client.submit("pets", range(9), track=track)
        calls = [client.wait, client.cancel, client.set_final_pick, lambda one: client.compare(sent.id, one)]
        calls += [client.discussion("pets").posts, client.prompting("pets").wait, client.organizing("pets").retry]
        for call in calls:
            with pytest.raises(datajoust.Refused, match=r"^Give an id, and not a SubmissionInfo\. .* `\.id`"):
                call(sent)
        assert client.submission(str(sent.id)).id == sent.id
