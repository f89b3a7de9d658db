"""`datajoust check`: every mistake in a folder at once, and any secret that it gives away."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from datajoust.core.errors import InvalidChallenge, Problem, Rejected
from datajoust.data.files import Files, FolderFiles
from datajoust.data.pretrained import why_forbidden
from datajoust.data.raw import form_of, medium_of
from datajoust.data.rows import TEST_SETS, RowSet
from datajoust.data.tables.delimited import fold_heading
from datajoust.folder.hosting_spec import Pages
from datajoust.folder.row_checks import RowChecker, findings_of
from datajoust.folder.spec import HIDDEN_FOLDER, ModelTrackSpec, SubgroupSpec, named_files, row_files_in
from datajoust.folder.validation import Finding, salvage
from datajoust.models.networks import NetworkModel
from datajoust.objectives import DEFAULT_OBJECTIVE
from datajoust.sandbox.spec import HostFault
from datajoust.scoring.challenge import Challenge, Parsed, ParsedTrack, parse_folder, read_page
from datajoust.scoring.roles import takes_containers
from datajoust.scoring.subgroups import check_subgroups
from datajoust.scoring.track import Track

_NO_SCORED_TASK = ("missing-split", ("tasks",))  # as in the kit of a track that hides its tasks


def check_folder(folder: str | PathLike[str]) -> list[Problem]:
    try:
        parsed = parse_folder(Path(folder))
    except InvalidChallenge as error:
        return list(error.problems)
    files = FolderFiles(Path(folder))
    pages = dict(_pages(parsed))
    for stage in (
        _missing_files(parsed, files),
        _check_data(parsed, files),
        _check_shared_subgroups(parsed),
        _check_unparsed(parsed, files),
        _exposures(parsed, pages, files),
    ):
        # A value that is already reported was replaced or is unreadable; what follows from that is noise.
        reported = [finding.location for finding in parsed.findings if finding.rule != "shared-rows"]
        parsed.findings += [finding for finding in stage if not _follows_from(finding, reported)]
    for page, name in pages.items():
        try:
            read_page(files, name)
        except InvalidChallenge as error:
            parsed.findings += findings_of(error, "pages", page)
    if parsed.header and parsed.header.kit:
        parsed.findings = [
            finding
            for finding in parsed.findings
            if f"{HIDDEN_FOLDER}/" not in finding.message and (finding.rule, finding.location[-1:]) != _NO_SCORED_TASK
        ]
    return parsed.problems()


def _pages(parsed: Parsed) -> Iterator[tuple[str, str]]:
    """The pages that are soundly named, even where others are not."""
    data = parsed.document.data
    pages, _ = salvage(Pages, data.get("pages") if isinstance(data, dict) else None)
    return ((page, name) for page, name in pages or Pages() if name)


def _follows_from(finding: Finding, reported: list[tuple[str | int, ...]]) -> bool:
    if finding.rule == "shared-rows":
        return False
    return any(location[: len(finding.location)] == finding.location for location in reported)


def _missing_files(parsed: Parsed, files: Files) -> Iterator[Finding]:
    for track in parsed.tracks:
        for location, name in named_files(track.spec):
            if not files.has(name):
                yield Finding(track.locate(location), "missing-file", f"there is no file {name} in the folder")


def _check_data(parsed: Parsed, files: Files) -> Iterator[Finding]:
    for entry in parsed.tracks:
        track = Track(entry.spec, files)
        if track.spec.is_closed and not takes_containers(track):
            yield Finding(entry.locate(("division",)), "division", f"{track.spec.kind} has no closed division")
        if track.spec.ladder and (reason := _why_no_ladder(track)):
            yield Finding(entry.locate(("ladder",)), "ladder", reason)
        pairings = (*_check_model(track), *_check_objective(track), *check_subgroups(track))
        for finding in (*track.benchmark.check(track), *pairings):
            yield Finding(entry.locate(finding.location), finding.rule, finding.message)


def _check_shared_subgroups(parsed: Parsed) -> Iterator[Finding]:
    """By two columns, the scores of subgroups could be subtracted down to that of a single row."""
    first_by_file: dict[str, SubgroupSpec] = {}
    for entry in parsed.tracks:
        if not isinstance(spec := entry.spec, SubgroupSpec) or not (spec.subgroups and spec.objective_type.has_labels):
            continue
        tables = [(at[-2], name) for at, name in named_files(spec) if at[-1] == "rows"]
        hidden = [name for key, name in tables if key in TEST_SETS and key != "dev"]
        for other in [first_by_file.setdefault(name, spec) for name in hidden]:
            if fold_heading(other.subgroups or "") != fold_heading(spec.subgroups):
                message = f"track {other.name} divides the same test rows by {other.subgroups}, and two columns would"
                yield Finding(entry.locate(("subgroups",)), "subgroups", f"{message} give single rows away; use one")
                break


def _check_model(track: Track[Any]) -> Iterator[Finding]:
    """That it can run, and has the rows that it learns from. Nothing is loaded to find out."""
    if (model := track.model) is None:
        return
    yield from _check_model_image(track)
    if reason := model.why_unusable():
        yield Finding(("model",), "model", reason)
    if (
        isinstance(model, NetworkModel)
        and model.pretrained_model
        and (reason := why_forbidden(*model.pretrained_model))
    ):
        yield Finding(("model",), "model-not-allowed", reason)
    for position, task in enumerate(() if model.takes("vectors") else track.spec.tasks):
        for place, rows in track.row_sets(task).items():
            location = ("tasks", position, *place, "raw")
            with suppress(InvalidChallenge):  # The benchmark's own check reports a faulty file.
                if rows.raw is None:
                    yield Finding(location, "missing-key", "this is required: the fixed model learns from raw rows")
                elif not model.takes(medium_of(rows.raw)):
                    yield Finding(location, "model", f"the fixed model cannot learn from {form_of(rows.raw)}")


def _check_model_image(track: Track[Any]) -> Iterator[Finding]:
    """What can be told without running it."""
    if (name := track.spec.model_image) and track.files.has(name):
        from datajoust.sandbox.images.entries import Entry  # Its HTTP client is slow to import.

        try:
            with track.files.path(name).open("rb") as file:
                Entry("archive", name, file).validate(track.spec.model.build().limits)
        except Rejected as error:
            problem = error.problems[0]
            cause = "this is no image from `docker save`" if problem.rule == "not-an-image" else problem.message
            yield Finding(("model", "image"), problem.rule, f"{name}: {cause}")


def try_model_images(folder: str | PathLike[str]) -> list[Problem]:
    """Scores a baseline with each fixed model that is an image. The folder must have passed `check_folder`."""
    problems = []
    for track in Challenge.open(folder).tracks:
        if (name := track.spec.model_image) and track.splits:
            try:
                track.evaluate(track.baselines.sample(track))
            except HostFault as fault:
                problems.append(Problem("model", f"track {track.name} could not score a baseline:\n{fault}", name))
    return problems


def _check_objective(track: Track[Any]) -> Iterator[Finding]:
    """Pairings that make no sense, beyond those that the settings' own checks refuse."""
    spec, objective = track.spec, track.spec.objective_type
    if spec.conventions and objective.name != DEFAULT_OBJECTIVE:
        yield Finding(("conventions",), "objective", f"these are for classification, and not for {objective.name}")
    if (name := getattr(spec, "metric", None)) not in objective.metrics.names() or not isinstance(spec, ModelTrackSpec):
        return
    metric = objective.metrics.get(name)
    for task in spec.tasks:
        if reason := spec.objective_of(task).why_unsuited(metric):
            yield Finding(("metric",), "metric", f"{name} {reason} (task {task.name})")
    if metric.is_calibrated and track.model and not track.model.gives_probabilities:
        yield Finding(("metric",), "metric", f"{name} needs probabilities, which {spec.model.name} does not give")


def _why_no_ladder(track: Track[Any]) -> str:
    if not track.description.gives_resamples:
        return f"the Ladder steps by the noise of test rows, which {track.spec.kind} does not measure"
    needed = track.files.by_split.get("public")
    if needed and set(needed) <= set(track.files.visible):
        return "the Ladder hides nothing here, since the kit can score the public split"
    return ""


def _check_unparsed(parsed: Parsed, files: Files) -> Iterator[Finding]:
    """A task whose settings are too wrong to use still names files, which can be checked by themselves."""
    sound = {("tracks", track.position, "tasks", task) for track in parsed.tracks for task in track.task_positions}
    checker = RowChecker()
    for location, names in row_files_in(parsed.document.data):
        if location[:4] not in sound:
            yield from checker.check_sets({location: RowSet(files, names)})


_Tracks = list[tuple[ParsedTrack, Track[Any]]]


def _exposures(parsed: Parsed, pages: Mapping[str, str], files: Files) -> Iterator[Finding]:
    tracks = [(entry, Track(entry.spec, files)) for entry in parsed.tracks]
    exposed_files = list(_exposed_files(tracks, pages, files))
    yield from exposed_files
    if len(tracks) > 1 and not exposed_files:
        yield from _exposed_labels([pair for pair in tracks if pair[0].spec.conventions is None], files)


def _exposed_files(tracks: _Tracks, pages: Mapping[str, str], files: Files) -> Iterator[Finding]:
    """By content, so that a copy or a link is found too."""
    givers = {name: f"the {page} page" for page, name in pages.items()}
    givers |= {name: f"track {track.name}" for _, track in tracks for name in track.files.visible}
    shown = {files.sha256(name): name for name in givers if files.has(name)}
    for entry, track in tracks:
        for location, name in named_files(entry.spec):
            if name in track.files.hidden and files.has(name) and (twin := shown.get(files.sha256(name))):
                what = "it" if twin == name else f"the same content, as {twin},"
                message = f"{name} must stay hidden, but {givers[twin]} gives {what} to participants"
                yield Finding(entry.locate(location), "exposed-file", message)


def _exposed_labels(tracks: _Tracks, files: Files) -> Iterator[Finding]:
    """Rows whose labels one track withholds, and another hands out."""
    checker = RowChecker()
    named = [(entry, track, *found) for entry, track in tracks for found in row_files_in(entry.spec.definition())]
    sets = {names: RowSet(files, names) for *_, names in named}
    # Each track's own check has reported the faults of these.
    sound = {names: rows for names, rows in sets.items() if not list(checker.check_sets({(): rows}))}
    named = [one for one in named if one[3] in sound]
    labelled = {
        names: track
        for _, track, _, names in named
        if names.rows in track.files.visible and _is_labelled(track, sound[names])
    }
    for entry, track, location, names in named:
        for other, giver in labelled.items() if names not in labelled else ():
            if giver is not track:
                where = f"{other.rows}, whose labels track {giver.name} gives to participants"
                yield from checker.check_apart(entry.locate(location), sound[names], where, sound[other], by_id=False)


def _is_labelled(track: Track[Any], rows: RowSet) -> bool:
    return any(task.objective.is_labelled(rows) for task in track.tasks)
