"""Invitations, the roster, extensions and the gradebook."""

from collections.abc import Iterable
from datetime import datetime
from os import PathLike
from pathlib import Path

from datajoust.client.records import Outcome, course
from datajoust.client.topic import Topic, as_id
from datajoust.core.errors import InvalidChallenge
from datajoust.data.text import decode_export, faults_in


class Course(Topic):
    def invitees(self) -> course.Invitees:
        return self._get(course.Invitees, "/invitees")

    def invite(self, names: str | Iterable[str]) -> Outcome:
        """By username or e-mail address. `invitees` then has their links."""
        return self._do("POST", "/invitees", {"names": [names] if isinstance(names, str) else list(names)})

    def replace_link(self, who: str) -> course.NewLink:
        """`who` is an address, an id of the roster, or a username."""
        return self._send(course.NewLink, "POST", "/invitees/replace-link", {"who": who})

    def withdraw_invitation(self, who: str) -> Outcome:
        return self._do("POST", "/invitees/withdraw", {"who": who})

    def import_roster(
        self, file: str | PathLike[str], *, replace: bool = False, with_teams: bool = True, dry_run: bool = False
    ) -> course.RosterChanges:
        """`replace` also removes those who are not in the file."""
        with faults_in(name := Path(file).name, InvalidChallenge):
            text = decode_export(Path(file).read_bytes())
        options = {"replace": replace, "with_teams": with_teams, "dry_run": dry_run}
        return self._send(course.RosterChanges, "POST", "/roster", {"text": text, "file_name": name, **options})

    def take_back_import(self, number: int) -> Outcome:
        return self._do("POST", f"/roster/imports/{as_id(number)}/take-back")

    def extensions(self) -> list[course.ExtensionInfo]:
        return self._every(course.ExtensionInfo, "/extensions")

    def extend(self, team: str, until: datetime | str, *, round: str | None = None, reason: str = "") -> Outcome:
        """A time without a zone is in the round's."""
        return self._do("POST", "/extensions", {"team": team, "until": until, "round": round, "reason": reason})

    def take_back_extension(self, team: str, *, round: str | None = None) -> Outcome:
        return self._do("POST", "/extensions/take-back", {"team": team, "round": round})

    def gradebook(
        self, *, round: str | None = None, track: str | None = None, split: str | None = None
    ) -> course.Gradebook:
        """By default of the public split, and of the private one once the round has closed for every team."""
        return self._get(course.Gradebook, "/gradebook", round=round, track=track, split=split)
