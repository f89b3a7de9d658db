"""The three ways in which the browser makes a challenge folder: a zip, a template, or one track's settings."""

from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import IO, Any

import numpy as np
import yaml

import datajoust
from datajoust.data.archives import extract_folder
from datajoust.data.located_yaml import dump_yaml, parse_yaml
from datajoust.data.text import Malformed
from datajoust.prepare.recipe import example_of
from datajoust.prepare.writer import new_folder
from datajoust.scoring.roles import derived_files
from datajoust_challenges.base.rules import NeedsConfirmation, NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.folders import (
    Export,
    Publication,
    apply_folder,
    publish_folder,
    scratch_folder,
    stored_folder,
)
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.lookups import challenge_named
from datajoust_challenges.hosting.models import Challenge, Track
from datajoust_challenges.transfers.plans import rehearse

MAX_FOLDER_BYTES = 8 * 2**30


class NeedsPreview(NeedsConfirmation):
    """Its warnings are the lines that `publish --dry-run` prints."""

    is_preview = True


def publish_zip(by: Person, file: IO[bytes], challenge: Challenge | None = None, **options: Any) -> Publication:
    """A new draft or, given a `challenge`, an update of it, with the options of `_update`."""
    with scratch_folder() as scratch:
        try:
            extract_folder(file, scratch, MAX_FOLDER_BYTES)
        except Malformed as fault:
            raise datajoust.InvalidChallenge(fault.in_file("The zip")) from None
        found = [*scratch.glob("challenge.yaml")] or [*scratch.glob("*/challenge.yaml")]
        if len(found) != 1:
            raise NotAccepted("The zip must hold one challenge.yaml, at its top or inside its one folder.")
        with suppress(datajoust.InvalidChallenge):  # Publishing reports these, with the mistakes in the data.
            name = datajoust.load(found[0].parent).name
            if challenge is None:
                _require_free(name)
            elif challenge_named(name) != challenge:
                raise NotAccepted(f"This folder's challenge is named {name}, and not {challenge.name}.")
        if challenge:
            return _update(by, challenge, found[0].parent, **options)
        return publish_folder(found[0].parent, by, state=Challenge.State.DRAFT, **options)


def _update(by: Person, challenge: Challenge, path: Path, *, tracks_only: bool, confirmed: str) -> Publication:
    """Only once the organizer has seen what it changes. If that has changed since, they are shown it again."""
    folder, blobs = stored_folder(path, by)
    with locked(challenge):
        plan = rehearse(by, folder, blobs, tracks_only=tracks_only)
        if (plan.changes or plan.warnings) and (preview := NeedsPreview(plan.lines())).token != confirmed:
            raise preview
        return apply_folder(folder, blobs, by, tracks_only=tracks_only, confirmed=plan.confirmation or "")


def publish_template(by: Person, benchmark: str, name: str, title: str) -> Publication:
    _require_free(name)
    with scratch_folder() as scratch:
        with new_folder(scratch) as writer:
            example_of(benchmark)(writer)
        document = yaml.safe_load((path := scratch / "challenge.yaml").read_text(encoding="utf-8"))
        path.write_text(dump_yaml(document | {"name": name, "title": title}), encoding="utf-8")
        return publish_folder(scratch, by, state=Challenge.State.DRAFT)


def _require_free(name: str) -> None:
    if found := challenge_named(name):
        taken = f"is already a challenge named {name}" if found.name == name else f"was a challenge named {name} before"
        raise NotAccepted(f"There {taken}. Choose another name or, if it is yours, update it from its console.")


def track_settings(export: Export, track_name: str) -> str:
    return dump_yaml(next(one for one in export.document["tracks"] if one["name"] == track_name))


def publish_track_settings(by: Person, track: Track, base: Export, text: str, confirmed: str = "") -> Publication:
    """`text` is the track's entry in the `challenge.yaml` of `base`, and may name any of its data files."""
    try:
        edited = parse_yaml(text)
        if edited.repeated_keys:
            raise edited.repeated_keys[0]
    except Malformed as fault:
        raise datajoust.InvalidChallenge(fault.in_file("Settings")) from None
    if not isinstance(edited.data, dict) or edited.data.get("name") != track.name:
        raise NotAccepted(f"The settings must begin with `name: {track.name}`. A track keeps its name.")
    export = deepcopy(base)
    export.document["tracks"] = [edited.data if one["name"] == track.name else one for one in export.document["tracks"]]
    with scratch_folder() as scratch:
        export.link_into(scratch)
        with suppress(datajoust.InvalidChallenge, OSError):  # Publishing reports what is wrong.
            _derive_beside_links(scratch, track.name)
        try:
            folder, blobs = stored_folder(scratch, by)
        except datajoust.InvalidChallenge as error:
            # Lines would count in a file that the organizer never saw, and each message has its path.
            unplaced = (datajoust.Problem(one.rule, one.message) for one in error.problems)
            raise datajoust.InvalidChallenge(*unplaced) from None
        with locked(track.challenge):
            now = Export(track.challenge)
            if (now.document["tracks"], now.blobs) != (base.document["tracks"], base.blobs):
                raise NotAccepted("Nothing was saved, because a track changed while this was checked. Save it again.")
            return apply_folder(folder, blobs, by, tracks_only=True, is_edit=True, confirmed=confirmed)


def _derive_beside_links(folder: Path, track_name: str) -> None:
    """A new price, for one, needs new summaries."""
    track = datajoust.load(folder).track(track_name)
    for name, content in list(derived_files(track, np.random.default_rng())):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_bytes(content)
