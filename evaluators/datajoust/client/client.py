from __future__ import annotations

import hashlib
import io
import re
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self, cast, get_args
from urllib.parse import quote

from datajoust.client import records, transfers
from datajoust.client.connection import Connection, finished, given
from datajoust.client.login import find_login
from datajoust.client.prompting import PromptingBoard
from datajoust.client.topic import Confirm, as_id
from datajoust.client.transfers import Progress
from datajoust.core.errors import InvalidChallenge, Problem, Refused, Rejected, quoted, suggestion
from datajoust.data import archives
from datajoust.data.files import FolderFiles
from datajoust.data.submission import Submission
from datajoust.data.text import Malformed, decode

if TYPE_CHECKING:  # `submit` and `leaderboard` need none of these, and should start at once.
    from datajoust.client.discussion import Discussion
    from datajoust.client.organizing import Organizing
    from datajoust.client.participating import Participating
    from datajoust.client.records.course import UsedLink
    from datajoust.resampling.comparison import Comparison
    from datajoust.scoring.track import SubmissionLike, Track

SENT_WHOLE_BELOW = 2**22


def _at(challenge: str, rest: str = "") -> str:
    """A challenge's name may be given as its address."""
    found = re.fullmatch(r"(?:https?://.*/challenges/)?([a-z0-9_-]{1,64})(?:/.*)?", challenge.strip().lower())
    if not found:
        raise Refused(f"{quoted(challenge)} is not a challenge's name; use the one in its address.")
    return f"/challenges/{found[1]}{rest}"


class Client:
    """Without arguments, it uses DATAJOUST_URL and DATAJOUST_TOKEN, or what `datajoust login` saved.

    `round` defaults to the current one, and `track` may be left out where there is one. A refusal raises `ApiError`.
    """

    def __init__(self, url: str | None = None, token: str | None = None, progress: Progress = lambda *_: None) -> None:
        self._site = Connection(*find_login(url, token))
        self.url, self.progress = self._site.url, progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._site.http.close()

    def account(self) -> records.Account:
        return self._site.get(records.Account, "/account")

    def challenges(self) -> list[records.ChallengeSummary]:
        return self._site.every(records.ChallengeSummary, "/challenges")

    def challenge(self, name: str) -> records.ChallengeInfo:
        return self._site.get(records.ChallengeInfo, _at(name))

    def participation(self, challenge: str) -> records.Participation:
        return self._site.get(records.Participation, _at(challenge, "/participation"))

    def join(self, challenge: str, *, accept_terms: int | None = None) -> records.Participation:
        """`accept_terms` is the version of the terms that you have read: `challenge(...).terms.version`."""
        return self._site.post(records.Participation, _at(challenge, "/join"), {"accept_terms": accept_terms})

    def use_link(self, link: str) -> UsedLink:
        """Make a personal link from the organizers your own. Then `join` the challenge that it names."""
        from datajoust.client.records.course import UsedLink

        if not (found := re.search(r"/invitations/([0-9a-f-]{1,64})", link)):
            raise Refused(f"{quoted(link)} is not a personal link.")
        return self._site.post(UsedLink, f"/invitations/{found[1]}", {})

    def download_kit(
        self,
        challenge: str,
        folder: str | PathLike[str],
        *,
        round: str | None = None,
        track: str | None = None,
        data: bool = True,
    ) -> Path:
        """Unpack the kit into a new or empty folder. A download that was cut short goes on where it stopped."""
        folder, query = Path(folder), {"round": round, "track": track, "data": data}
        held = folder.iterdir() if folder.exists() else ()
        if any(entry.suffix != ".partial" and not archives.is_litter(entry.name) for entry in held):
            raise Refused(f"{folder} is not empty. Choose a new folder, so that none of your work is overwritten.")
        partial = transfers.download_build(self._site, _at(challenge, "/kit"), query, folder, self.progress)
        try:
            with partial.open("rb") as file:
                archives.extract_folder(file, folder, max_bytes=100 * partial.stat().st_size + 2**30)
        except Malformed as fault:
            raise Refused(f"The kit cannot be unpacked: {fault}.") from None
        partial.unlink()
        return folder

    def quota(self, challenge: str, *, round: str | None = None, track: str | None = None) -> records.QuotaInfo:
        return self._site.get(records.QuotaInfo, _at(challenge, "/quota"), round=round, track=track)

    def submit(
        self,
        challenge: str,
        submission: SubmissionLike,
        *,
        round: str | None = None,
        track: str | Track[Any] | None = None,
        method: str = "",
        description: str = "",
        code_url: str = "",
        notify: bool = False,
        fixes: int | None = None,
    ) -> records.SubmissionInfo:
        """Send a file, folder or zip. A broken rule is not an error: the answer's state is then `rejected`.

        Answers in memory need the kit's track itself as `track`. If they break a rule, they raise `Rejected`.
        """
        about = {"method": method, "description": description, "code_url": code_url, "notify": notify}
        query = self._board(challenge, round, track, fixes)
        if not isinstance(submission, Submission | str | PathLike):
            if track is None or isinstance(track, str):
                raise Refused('Answers in memory need the kit\'s track: `track=datajoust.load("kit").track()`.')
            return self._send_answers(challenge, query, about, track, track.submission(submission))
        if not isinstance(submission, Submission) and Path(submission).is_file():
            with Path(submission).open("rb") as file:
                return self._send(challenge, query, about, Path(submission).name, file)
        sent = submission if isinstance(submission, Submission) else Submission.open(submission, archives.WITH_LOGS)
        return self._send(challenge, query, about, sent.name, io.BytesIO(sent.content))

    def _send_answers(
        self, challenge: str, query: dict[str, Any], about: dict[str, Any], track: Track[Any], made: Submission
    ) -> records.SubmissionInfo:
        """Only the site can say that a kit does not fit: one of another name or version may give a valid answer."""
        from datajoust.scoring.in_memory import explained

        track.validate(made)
        sent = self._send(challenge, query, about, made.name, io.BytesIO(made.content))
        if problems := sent.problems:
            if self._track(challenge, query).version != track.version:
                why = f"the kit is another challenge's, or is changed or out of date; download that of {sent.challenge}"
                problems = [Problem("other-kit", why), *problems]
            with explained(made, track.spec):
                raise Rejected(*problems)
        return sent

    def submit_image(
        self,
        challenge: str,
        image: str | PathLike[str],
        *,
        mlcube: str | PathLike[str] | None = None,
        from_registry: bool = False,
        round: str | None = None,
        track: str | None = None,
        method: str = "",
        description: str = "",
        code_url: str = "",
        notify: bool = False,
        fixes: int | None = None,
    ) -> records.SubmissionInfo:
        """Send a saved image, a script, or an image of this machine's engine. `from_registry` sends only its name."""
        from datajoust.sandbox.images.local import opened_entry, saved

        about = {"method": method, "description": description, "code_url": code_url, "notify": notify}
        query = self._board(challenge, round, track, fixes)
        if (found := self._track(challenge, query)).division != "closed":
            raise Refused(f"Track {found.name} is in the open division: send your method's output, and not an image.")
        with opened_entry(image, mlcube) as entry:
            if entry.mlcube is not None:
                about["mlcube"] = entry.mlcube.decode(errors="replace")
            if from_registry:
                return self._send(challenge, query, about | {"reference": str(image)}, "", None)
            if entry.kind != "local":
                return self._send(challenge, query, about, entry.name, entry.file)
        with saved(str(image), self.progress) as file:
            return self._send(challenge, query, about, re.sub(r"[^\w.-]", "-", str(image))[-200:] + ".tar.gz", file)

    def save_registry_login(self, challenge: str, registry: str, username: str, password: str) -> None:
        """With it, the site fetches the private images that you send to this challenge."""
        login = {"username": username, "password": password}
        self._site.call(records.RegistryLogins, "PUT", _login_at(challenge, registry), json=login)

    def forget_registry_login(self, challenge: str, registry: str) -> None:
        self._site.call(records.RegistryLogins, "DELETE", _login_at(challenge, registry))

    def _board(self, challenge: str, round: str | None, track: object, fixes: int | None) -> dict[str, Any]:
        """A fix goes to the board of the review's entry that it replaces."""
        if not (track is None or isinstance(track, str)):
            from datajoust.scoring.track import Track

            if not isinstance(track, Track):
                raise Refused(f"`track` is a track or its name, and not a {type(track).__name__}.")
            track = track.name
        if fixes is None:
            return {"round": round, "track": track}
        entry = self.participating(challenge).entry(fixes)
        return {"round": entry.round, "track": entry.track, "fixes": fixes}

    def _track(self, challenge: str, query: dict[str, Any]) -> records.TrackInfo:
        return self._site.get(records.TrackInfo, _at(challenge, "/track"), **query)

    def _send(
        self, challenge: str, query: dict[str, Any], fields: dict[str, Any], name: str, file: IO[bytes] | None
    ) -> records.SubmissionInfo:
        fields["code_url"] = _as_address(fields["code_url"])
        files, size = None, 0
        if file:
            size = file.seek(0, io.SEEK_END)
            file.seek(0)
            if size < SENT_WHOLE_BELOW:
                files = {"file": (name, file.read())}
            elif size > (most := self._track(challenge, query).max_bytes):
                raise Refused(f"{name} is too large: this track takes at most {most // 2**20:,} MB.")
            else:
                sha256 = hashlib.file_digest(cast(io.BufferedIOBase, file), "sha256").hexdigest()
                transfers.upload(self._site, name, file, sha256, size, self.progress)
                fields |= {"upload": sha256, "file_name": name}
        patience = 120 + size / 10e6  # The site joins and verifies the parts before it answers.
        path = _at(challenge, f"/review/entries/{query['fixes']}/fix" if "fixes" in query else "/submissions")
        return self._site.call(records.SubmissionInfo, "POST", path, query, timeout=patience, data=fields, files=files)

    def prompting(self, challenge: str, *, round: str | None = None, track: str | None = None) -> PromptingBoard:
        return PromptingBoard(self._site, _at(challenge).rpartition("/")[2], {"round": round, "track": track})

    def organizing(self, challenge: str, *, confirm: Confirm | None = None) -> Organizing:
        """An action that the site warns about raises `ApiError`, unless `confirm(warnings)` returns True."""
        from datajoust.client.organizing import Organizing

        return Organizing(self._site, _at(challenge), self.progress, confirm)

    def participating(self, challenge: str, *, confirm: Confirm | None = None) -> Participating:
        from datajoust.client.participating import Participating

        return Participating(self._site, _at(challenge), self.progress, confirm)

    def discussion(self, challenge: str, *, confirm: Confirm | None = None) -> Discussion:
        from datajoust.client.discussion import Discussion

        return Discussion(self._site, _at(challenge), self.progress, confirm)

    def submission(self, submission_id: int) -> records.SubmissionInfo:
        return self._site.get(records.SubmissionInfo, f"/submissions/{as_id(submission_id)}")

    def wait(
        self,
        submission_id: int,
        *,
        timeout: float | None = None,
        watch: Callable[[records.SubmissionInfo], None] | None = None,
    ) -> records.SubmissionInfo:
        """Until it has ended, or for `timeout` seconds. `watch` is shown each answer on the way."""
        return finished(lambda: self.submission(submission_id), timeout, watch)

    def submissions(
        self, challenge: str, *, round: str | None = None, track: str | None = None
    ) -> list[records.SubmissionSummary]:
        """Your team's, of every round and track unless named. An organizer gets every team's."""
        return self._site.every(records.SubmissionSummary, _at(challenge, "/submissions"), round=round, track=track)

    def cancel(self, submission_id: int) -> records.SubmissionInfo:
        return self._site.post(records.SubmissionInfo, f"/submissions/{as_id(submission_id)}/cancel")

    def describe(
        self,
        submission_id: int,
        *,
        method: str | None = None,
        description: str | None = None,
        code_url: str | None = None,
    ) -> records.SubmissionInfo:
        """What you leave out stays as it is."""
        words = {"method": method, "description": description, "code_url": code_url and _as_address(code_url)}
        return self._site.call(
            records.SubmissionInfo, "PATCH", f"/submissions/{as_id(submission_id)}", json=given(words)
        )

    def set_final_pick(self, submission_id: int, picked: bool = True) -> records.SubmissionInfo:
        path = f"/submissions/{as_id(submission_id)}/pick"
        return self._site.call(records.SubmissionInfo, "PUT", path, json={"picked": picked})

    def release_entries(self, challenge: str, *, licence: str = "") -> records.Outcome:
        """Give your team's final entries, with their descriptions, to whoever may see the results."""
        return self._site.call(records.Outcome, "PUT", _at(challenge, "/team/release"), json={"licence": licence})

    def withdraw_entries(self, challenge: str) -> records.Outcome:
        return self._site.call(records.Outcome, "DELETE", _at(challenge, "/team/release"))

    def leaderboard(
        self,
        challenge: str,
        *,
        round: str | None = None,
        track: str | None = None,
        split: str | None = None,
        by: str | None = None,
        at: str | None = None,
    ) -> list[records.Standing]:
        """`by` names another ranking that the track has, and `at` a past moment in ISO 8601."""
        query = {"round": round, "track": track, "split": split, "by": by, "at": at}
        return self._site.every(records.Standing, _at(challenge, "/leaderboard"), **query)

    def compare(self, first: int, second: int, *, split: str | None = None) -> Comparison:
        """Two submissions, by id: the second's score less the first's, by task and class too."""
        from datajoust.resampling.comparison import Comparison

        return self._site.get(Comparison, f"/submissions/{as_id(first)}/comparison/{as_id(second)}", split=split)

    def plan(self, folder: str | PathLike[str], *, state: str | None = None, tracks_only: bool = False) -> records.Plan:
        """What publishing would change. Without `state`, a new challenge is public and another stays as it is."""
        return self._site.post(records.Plan, "/publications/plan", describe_folder(Path(folder), state, tracks_only))

    def publish(
        self,
        folder: str | PathLike[str],
        *,
        state: str | None = None,
        tracks_only: bool = False,
        confirmed: str | None = None,
    ) -> records.PublicationInfo:
        """Send the files that the site lacks, and publish. A plan with warnings needs its `confirmation`."""
        request = describe_folder(Path(folder), state, tracks_only)
        request["confirmed"] = confirmed or ""
        for name in self._site.post(records.Plan, "/publications/plan", request).missing:
            blob = request["files"][name]
            with Path(folder, name).open("rb") as file:
                transfers.upload(self._site, name, file, blob["sha256"], blob["size"], self.progress)
        started = self._site.post(records.PublicationInfo, "/publications", request)
        ended = finished(lambda: self._site.get(records.PublicationInfo, f"/publications/{started.id}"))
        if ended.problems:
            raise InvalidChallenge(*ended.problems)
        if ended.state != "done":
            raise Refused("The site failed to publish the challenge; tell its operator.")
        return ended

    def rescoring(self, challenge: str, *, round: str | None = None, track: str | None = None) -> records.RescoringInfo:
        return self._site.get(records.RescoringInfo, _at(challenge, "/rescoring"), round=round, track=track)

    def start_rescoring(
        self, challenge: str, *, round: str | None = None, track: str | None = None
    ) -> records.RescoringInfo:
        return self._site.post(records.RescoringInfo, _at(challenge, "/rescoring"), round=round, track=track)

    def rank_changes(
        self, challenge: str, *, round: str | None = None, track: str | None = None
    ) -> list[records.RankChange]:
        return self._site.every(records.RankChange, _at(challenge, "/rescoring/changes"), round=round, track=track)

    def switch_version(
        self, challenge: str, version: str, *, round: str | None = None, track: str | None = None, confirmed: str = ""
    ) -> records.RescoringInfo:
        path, body = _at(challenge, "/rescoring/switch"), {"version": version, "confirmed": confirmed}
        return self._site.post(records.RescoringInfo, path, body, round=round, track=track)

    def export(self, challenge: str, name: str, path: str | PathLike[str]) -> None:
        """`name` is `folder.zip`, or `standings` or `submissions` with `.csv` or `.json`."""
        self.organizing(challenge).download(name, path)


def describe_folder(path: Path, state: str | None = None, tracks_only: bool = False) -> dict[str, Any]:
    """Only files that `challenge.yaml` names ever leave the folder."""
    from datajoust.scoring.challenge import Challenge

    if state is not None and state not in (states := get_args(records.ChallengeState)):
        raise Refused(f"There is no state {quoted(state)}; {suggestion(state, states)}")
    folder, files = Challenge.open(path), FolderFiles(path)
    pages = folder.pages()
    texts = {"challenge.yaml": decode((path / "challenge.yaml").read_bytes())}
    texts |= {str(name): pages[page] for page, name in folder.spec.pages if name}
    names = sorted({name for track in folder.tracks for name in track.files.names})
    blobs = {name: {"sha256": files.sha256(name), "size": files.path(name).stat().st_size} for name in names}
    return {"texts": texts, "files": blobs, "state": state, "tracks_only": tracks_only}


def _as_address(link: str) -> str:
    return link if not link or "://" in link else f"https://{link}"


def _login_at(challenge: str, registry: str) -> str:
    host = registry.split("://")[-1].partition("/")[0]  # As with `docker login`, it may be an address.
    return _at(challenge, f"/registry-logins/{quote(host, safe='')}")
