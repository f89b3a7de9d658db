"""Beyond the contract suite, which tests that every benchmark's kit scores alike and holds nothing hidden."""

import io
import re
import subprocess
import sys
import tomllib
import zipfile

import pytest

import datajoust
from datajoust.kit.texts import requirements
from datajoust.kit.writer import write_kit
from tests.support import editing, selection_folder, write_debugging, written


def unpacked(folder, **options):
    write_kit(file := io.BytesIO(), "pets", datajoust.load(folder).tracks, **options)
    zipfile.ZipFile(file).extractall(kit := folder.with_name("my kit é"))
    return kit


def run(script, *arguments):
    return subprocess.run(
        [sys.executable, script, *arguments], cwd=script.parent.parent, capture_output=True, text=True
    )


def test_the_scripts_run_from_anywhere_and_baselines_are_editable(folder):
    kit = unpacked(folder)
    source = kit / "baselines/selection/random.py"
    source.write_text(source.read_text().replace("[:count]", "[:2]"))
    assert run(kit / "baseline.py", "random", "--output", "mine").returncode == 0
    assert len((kit.parent / "mine/first.csv").read_text().splitlines()) == 1 + 3 * 2
    scored = run(kit / "evaluate.py", "mine", "--html", "report.html")
    assert (scored.stderr, "on the dev split" in scored.stdout) == ("", True)
    assert "Confusion matrix" in (kit.parent / "report.html").read_text()
    refused = run(kit / "evaluate.py", "mine", "--split", "public")
    assert (refused.returncode, "hidden, and stays on the site" in refused.stderr) == (1, True)


def test_the_installed_command_runs_no_code_from_a_folder(folder, cli, tmp_path):
    ((kit := unpacked(folder)) / "baselines/selection/random.py").write_text("raise SystemExit(7)")
    assert cli("baseline", kit, "random", "--output", tmp_path / "out").code == 0
    assert (tmp_path / "out/first.csv").read_bytes() == datajoust.load(folder).track().baseline("random").files[
        "first.csv"
    ]


def test_other_libraries_or_an_edited_kit_give_a_warning(folder):
    kit = unpacked(folder)
    with editing(kit) as document:
        document["kit"]["libraries"]["scikit-learn"] = "0.1"
        document["tracks"][0]["cap"] = 99
    result = datajoust.load(kit).track().evaluate(kit / "sample/main")
    assert ["0.1 on the site" in result.notes[0], "have been changed" in result.notes[1]] == [True, True]
    assert result.track_version != datajoust.load(folder).track().version


def test_a_kit_without_data_or_without_test_rows_says_so(tmp_path):
    kit = unpacked(selection_folder(tmp_path / "a/c"), with_data=False)
    assert not (kit / "data").exists()
    with pytest.raises(datajoust.Refused, match="download one with the data"):
        datajoust.load(kit).track().evaluate(kit / "sample/main")
    with editing(folder := selection_folder(tmp_path / "b/c")) as document:
        del document["tracks"][0]["tasks"][0]["dev"]
    with pytest.raises(datajoust.Refused, match="is valid, but"):
        datajoust.load(kit := unpacked(folder)).track().evaluate(kit / "sample/main")


def test_a_data_file_cannot_stand_in_for_code(folder):
    (folder / "data/first/dev.csv").rename(folder / "evaluate.py")
    with editing(folder) as document:
        document["tracks"][0]["tasks"][0]["dev"]["rows"] = "evaluate.py"
    kit = unpacked(folder)
    assert (kit / "evaluate.py").read_text().startswith("# /// script")
    assert datajoust.check(kit) == []


@pytest.mark.parametrize(("model", "extra"), [("knn", set()), ("dataperf_two_layer", {"numba"})])
def test_the_script_and_the_requirements_pin_what_the_track_needs(tmp_path, model, extra):
    kit = unpacked(written(write_debugging, tmp_path / "c", model=model))
    block = (kit / "evaluate.py").read_text().split("# /// script\n")[1].split("# ///")[0]
    pins = tomllib.loads(re.sub(r"(?m)^# ", "", block))["dependencies"]
    assert [*pins, "ipykernel", "pandas"] == (kit / "requirements.txt").read_text().split()
    assert {pin.split("==")[0] for pin in pins} & {"numba", "django", "torch", "celery"} == extra


def test_the_kit_says_what_the_site_would_say_about_the_files_that_it_cannot_score(tmp_path):
    track = datajoust.load(unpacked(written(write_debugging, tmp_path / "c"))).track()
    whole = range(30)
    assert track.evaluate({"practice": whole}).notes == ["The site will also need an answer to: open, final."]
    saved = track.submission({"practice": whole}).save(tmp_path / "mine")
    assert track.evaluate(saved).notes == ["The site will also need: open.txt, final.txt."]
    with pytest.raises(datajoust.Rejected, match=r"^task final: .*partial-order"):
        track.evaluate({"practice": whole, "open": whole, "final": range(29)})
    with pytest.raises(datajoust.Refused, match=r"is valid, but .* Add the practice tasks"):
        track.evaluate({"open": whole, "final": whole})


def test_a_kit_lists_what_the_fixed_model_needs_though_the_benchmark_does_not(tmp_path):
    with editing(folder := selection_folder(tmp_path / "c")) as document:
        document["tracks"][0]["model"] = "dataperf_two_layer"
    track = datajoust.load(folder).track()
    assert not track.description.requirements
    assert any(pin.startswith("numba==") for pin in requirements([track]))
