"""Properties that every benchmark must have, tested on the challenge that `datajoust init` makes."""

import io
import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, cast

import numpy as np
import pytest

from datajoust.core.errors import Refused, Rejected
from datajoust.data.archives import LARGEST, pack, unpack
from datajoust.data.files import FolderFiles
from datajoust.data.submission import DATA_SUFFIXES, Submission
from datajoust.kit.writer import write_kit
from datajoust.prepare.recipe import example_of
from datajoust.prepare.writer import FolderWriter, new_folder
from datajoust.resampling.comparison import compare
from datajoust.resampling.draws import COUNT
from datajoust.results import Result, Split
from datajoust.results.subgroups import DETAIL
from datajoust.scoring.challenge import Challenge
from datajoust.scoring.checks import check_folder
from datajoust.scoring.report_checks import check_result
from datajoust.scoring.roles import derived_files
from datajoust.scoring.track import Track, parse_definition


def _zipped(files: Mapping[str, bytes]) -> Submission:
    return Submission("entry.zip", pack(files), LARGEST)


def _from_windows(name: str, content: bytes) -> bytes:
    is_text = name.casefold().endswith(DATA_SUFFIXES)
    return b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n") + b"\r\n" if is_text else content


def _opened(folder: Path) -> Track[Any]:
    return Challenge.open(folder).tracks[0]


def _untimed(track: Track[Any], result: Result) -> Result:
    timed = {measure.name for measure in track.description.measures if measure.is_timed}

    def without(part: Any) -> Any:
        return part.model_copy(update={"metrics": {key: one for key, one in part.metrics.items() if key not in timed}})

    tasks = {name: without(task) for name, task in result.tasks.items()}
    return cast(Result, without(result).model_copy(update={"tasks": tasks}))


def _scored(track: Track[Any], submission: Submission, split: Split | None = None) -> Result:
    """Without the figures that are read from a clock."""
    return _untimed(track, track.evaluate(submission, split))


def _scored_together(track: Track[Any], submission: Submission | Path, splits: list[Split]) -> dict[Split, Result]:
    return {split: _untimed(track, one) for split, one in track.evaluate_splits(submission, splits).items()}


def _kit(folder: Path) -> dict[str, bytes]:
    write_kit(file := io.BytesIO(), "example", Challenge.open(folder).tracks)
    return unpack(file.getvalue(), LARGEST)


class BenchmarkContract:
    benchmark: ClassVar[str]
    mode: ClassVar[str | None] = None  # where the benchmark has several
    has_test_rows: ClassVar[bool] = True

    @classmethod
    def write_challenge(cls, writer: FolderWriter) -> None:
        """Override this to test another form of the benchmark."""
        example_of(cls.benchmark, cls.mode)(writer)

    @pytest.fixture(scope="class")
    @classmethod
    def folder(cls, tmp_path_factory: pytest.TempPathFactory) -> Path:
        folder = tmp_path_factory.mktemp("contract") / "example"
        with new_folder(folder, seed=0) as writer:
            cls.write_challenge(writer)
        return folder

    @pytest.fixture
    def copy(self, folder: Path, tmp_path: Path) -> Path:
        return Path(shutil.copytree(folder, tmp_path / "copy"))

    @pytest.fixture
    def track(self, folder: Path) -> Track[Any]:
        return _opened(folder)

    @pytest.fixture
    def sample(self, track: Track[Any]) -> Submission:
        return track.baselines.sample(track)

    def test_example_passes_check(self, folder: Path, track: Track[Any]) -> None:
        assert check_folder(folder) == []
        assert track.spec.benchmark == self.benchmark

    def test_the_site_scores_the_sample_on_every_split(self, track: Track[Any], sample: Submission) -> None:
        assert "public" in track.splits
        assert track.online_splits(sample) == track.splits

    def test_deriving_again_changes_nothing(self, track: Track[Any]) -> None:
        assert list(derived_files(track, np.random.default_rng(1))) == []

    def test_every_baseline_scores_within_bounds_on_every_split(self, track: Track[Any]) -> None:
        low, high = track.measure.bounds
        declared = {measure.name for measure in track.description.measures}
        for name in track.baselines.methods:
            results = track.evaluate_splits(track.baseline(name), track.splits)
            assert list(results) == track.splits
            for result in results.values():
                assert low <= result.score <= high
                assert result.metrics[track.measure.name] == pytest.approx(result.score)
                assert result.metrics.keys() <= declared
                assert track.description.seals_details or result.without_sealed() == result
                assert Result.model_validate_json(result.model_dump_json()).model_dump() == result.model_dump()
                if track.description.board.shared_credit:
                    assert sum(result.found.values()) == pytest.approx(result.score)

    def test_scoring_again_gives_the_same_result(self, folder: Path, track: Track[Any], sample: Submission) -> None:
        first = _scored(track, sample)
        for name in list(track.baselines.methods)[-1:]:
            track.evaluate(track.baseline(name, seed=1))
        assert _scored(track, sample) == first
        assert _scored(_opened(folder), sample) == first

    def test_resampling_changes_no_result_and_repeats(
        self, folder: Path, track: Track[Any], sample: Submission
    ) -> None:
        result = _scored(track.resampling(), sample)
        # Only resampling gives subgroups their intervals.
        intervals: Any = {"subgroups": {"__all__": {"interval"}}, "details": {DETAIL}}
        without: Any = {"tasks": {"__all__": intervals}}
        assert result.model_dump(exclude=without) == _scored(track, sample).model_dump(exclude=without)
        assert len(result.resamples) == (COUNT if self.has_test_rows else 0)
        again = _opened(folder).resampling().evaluate(sample)
        assert again.resamples == result.resamples
        check_result(again, track)  # as a site does with what an own worker reports
        same = compare(result, result, track.measure)
        assert same.score.better is None
        assert all(task.overlap is None or task.overlap.share == 1 for task in same.tasks.values())

    def test_splits_score_alike_together_and_alone(self, track: Track[Any], sample: Submission) -> None:
        alone = {split: _scored(track, sample, split) for split in track.splits}
        assert _scored_together(track, sample, track.splits) == alone

    def test_the_stored_definition_scores_alike(self, folder: Path, track: Track[Any], sample: Submission) -> None:
        definition = json.loads(json.dumps(track.spec.definition(), sort_keys=True))
        stored: Track[Any] = Track(parse_definition(definition), FolderFiles(folder))
        assert _scored(stored, sample) == _scored(track, sample)

    def test_task_order_changes_no_score(self, track: Track[Any], sample: Submission) -> None:
        turned = Track(track.spec.model_copy(update={"tasks": track.spec.tasks[::-1]}), track.files)
        assert _scored(turned, sample).tasks == _scored(track, sample).tasks

    def test_packaging_changes_no_score(self, track: Track[Any], sample: Submission) -> None:
        files = {f"My entry/{name.upper()}": _from_windows(name, content) for name, content in sample.files.items()}
        litter = {f"__MACOSX/My entry/._{name}": b"\0\5" for name in sample.files} | {"My entry/.DS_Store": b"\0"}
        assert _scored(track, _zipped(files | litter)).tasks == _scored(track, sample).tasks

    @pytest.mark.parametrize("content", [b"", b"\n\n", b"nonsense\n", b"{", b"\xff\xfe\x00", b"<html></html>"])
    def test_nonsense_is_rejected_by_file(self, track: Track[Any], sample: Submission, content: bytes) -> None:
        with pytest.raises(Rejected) as caught:
            track.validate(_zipped(dict.fromkeys(sample.files, content)))
        assert {problem.file for problem in caught.value.problems} <= set(sample.files)

    def test_an_empty_submission_is_rejected(self, track: Track[Any]) -> None:
        with pytest.raises(Rejected, match="missing-task"):
            track.validate(_zipped({}))

    def test_damage_is_rejected_or_scored_but_never_crashes(self, track: Track[Any], sample: Submission) -> None:
        rng, rejections = np.random.default_rng(0), 0
        for _ in range(60):
            files = dict(sample.files)
            for name in rng.permutation(list(files))[:10].tolist():
                content = files[name]
                start = int(rng.integers(len(content)))
                noise = bytes(rng.choice(list(b'019-.,;e" \n{[x'), rng.integers(4)).tolist())
                files[name] = content[:start] + noise + content[start + int(rng.integers(3)) :]
            is_valid = False
            try:
                track.validate(_zipped(files))
                is_valid = True
                assert np.isfinite(track.evaluate(_zipped(files)).score)
            except Rejected as rejection:
                # Damage inside an image or a clip shows only when it is decoded.
                assert not is_valid or {one.rule for one in rejection.problems} == {"unreadable-file"}  # noqa: PT017
                rejections += 1
        assert rejections > 0

    def test_every_file_is_either_visible_or_hidden(self, track: Track[Any]) -> None:
        assert sorted([*track.files.hidden, *track.files.visible]) == track.files.names

    def test_participants_work_needs_no_hidden_file(self, copy: Path, track: Track[Any]) -> None:
        for name in set(track.files.names) - set(track.files.visible):
            (copy / name).unlink()
        bare = _opened(copy)
        assert "private" not in bare.splits
        for name in track.baselines.methods:
            assert bare.baseline(name) == track.baseline(name)
            bare.validate(bare.baseline(name))

    def test_any_changed_file_makes_a_new_version(self, copy: Path, track: Track[Any]) -> None:
        versions = [_opened(copy).version]
        assert versions == [track.version]
        for name in track.files.names:
            with (copy / name).open("ab") as file:
                file.write(b"\n")
            versions.append(_opened(copy).version)
        assert len(set(versions)) == len(versions)

    def test_check_names_each_missing_file(self, copy: Path, track: Track[Any]) -> None:
        for name in track.files.names:
            (copy / name).unlink()
        report = "\n".join(map(str, check_folder(copy)))
        assert [name for name in track.files.names if name not in report] == []

    def test_check_names_a_file_that_holds_nonsense(self, copy: Path, track: Track[Any]) -> None:
        for name in track.files.names[:12]:
            content = (copy / name).read_bytes()
            (copy / name).write_bytes(b"nonsense")
            assert name in "\n".join(map(str, check_folder(copy)))
            (copy / name).write_bytes(content)

    def test_a_kit_holds_nothing_hidden(self, folder: Path, copy: Path, track: Track[Any]) -> None:
        """Hidden files get other content and other names, and the kit changes in its version hashes alone."""
        hidden = set(track.files.names) - set(track.files.visible)
        document = (copy / "challenge.yaml").read_text("utf-8")
        for number, name in enumerate(sorted(hidden)):
            (copy / name).unlink()
            (copy / f"secret-{number}").write_bytes(np.random.default_rng(number).bytes(99))
            document = document.replace(name, f"secret-{number}")
        (copy / "challenge.yaml").write_text(self.with_other_secrets(document), "utf-8")
        changed = _opened(copy).version
        assert hidden or self.with_other_secrets(document) != document
        assert changed != track.version
        assert {
            name: content.replace(changed.encode(), track.version.encode()) for name, content in _kit(copy).items()
        } == _kit(folder)

    def with_other_secrets(self, document: str) -> str:
        """Override this to change settings in `challenge.yaml` that participants must not learn."""
        return document

    def test_a_kit_is_a_challenge_folder_that_scores_alike(
        self, folder: Path, track: Track[Any], tmp_path: Path
    ) -> None:
        Submission("kit.zip", pack(_kit(folder)), LARGEST).save(tmp_path / "kit")
        offline, sample = _opened(tmp_path / "kit"), tmp_path / "kit/sample" / track.name
        assert check_folder(tmp_path / "kit") == []
        assert offline.splits == track.with_files(track.files.visible).splits
        assert _scored_together(offline, sample, offline.splits) == _scored_together(track, sample, offline.splits)
        for split in set(track.splits) - set(offline.splits):
            with pytest.raises(Refused, match="hidden"):
                offline.evaluate(sample, split)

    def test_the_starter_makes_a_valid_submission(self, track: Track[Any]) -> None:
        visible = track.with_files(track.files.visible)
        scope: dict[str, Any] = {"np": np, "rng": np.random.default_rng(0), "track": visible}
        exec(track.baselines.starter, scope)
        assert np.isfinite(track.evaluate({task.name: scope["answer"](task) for task in visible.tasks}).score)
