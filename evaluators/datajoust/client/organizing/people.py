"""Admissions, organizers, teams and their grants. A team is named as on the boards."""

from datajoust.client.records import Outcome
from datajoust.client.records.console import AdmissionInfo, GrantInfo, TeamInfo
from datajoust.client.topic import NO_REASON, Topic


class People(Topic):
    def admissions(self) -> list[AdmissionInfo]:
        return self._every(AdmissionInfo, "/admissions")

    def approve(self, name: str) -> Outcome:
        return self._do("PUT", "/admissions", {"name": name, "admitted": True})

    def decline(self, name: str) -> Outcome:
        """It also takes an invitation back."""
        return self._do("PUT", "/admissions", {"name": name, "admitted": False})

    def organizers(self) -> list[str]:
        return self._every(str, "/organizers")

    def add_organizer(self, username: str) -> Outcome:
        return self._do("PUT", "/organizers", {"username": username, "organizes": True})

    def remove_organizer(self, username: str) -> Outcome:
        return self._do("PUT", "/organizers", {"username": username, "organizes": False})

    def teams(self) -> list[TeamInfo]:
        return self._every(TeamInfo, "/teams")

    def ban(self, team: str, reason: str = "") -> Outcome:
        return self._do("PUT", "/teams/ban", {"team": team, "banned": True, "reason": reason or NO_REASON})

    def unban(self, team: str, reason: str = "") -> Outcome:
        return self._do("PUT", "/teams/ban", {"team": team, "banned": False, "reason": reason or NO_REASON})

    def rename_team(self, team: str, name: str) -> Outcome:
        return self._do("POST", "/teams/rename", {"team": team, "name": name})

    def remove_member(self, team: str, username: str) -> Outcome:
        return self._do("POST", "/teams/remove-member", {"team": team, "username": username})

    def grants(self) -> list[GrantInfo]:
        return self._every(GrantInfo, "/grants")

    def grant(
        self, team: str, count: int, *, reason: str = "", round: str | None = None, track: str | None = None
    ) -> Outcome:
        return self._do("POST", "/grants", {"team": team, "count": count, "reason": reason}, round=round, track=track)

    def take_back_grant(
        self, team: str, count: int, *, reason: str = "", round: str | None = None, track: str | None = None
    ) -> Outcome:
        body = {"team": team, "count": count, "reason": reason}
        return self._do("POST", "/grants/take-back", body, round=round, track=track)
