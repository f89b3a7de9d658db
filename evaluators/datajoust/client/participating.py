"""What a participant does in one challenge, besides sending submissions."""

from collections.abc import Sequence

from datajoust.client.prompting import Prompting
from datajoust.client.records import Outcome, Participation, QuotaInfo, RegistryLogins
from datajoust.client.review import Review
from datajoust.client.topic import as_id


class Participating(Review, Prompting):
    """Each method is a verb of `datajoust participate`."""

    def team(self) -> Participation:
        return self._get(Participation, "/participation")

    def rename_team(self, name: str) -> Participation:
        return self._send(Participation, "PATCH", "/team", {"name": name})

    def leave_team(self) -> Participation:
        return self._send(Participation, "POST", "/team/leave")

    def invite(self, username: str) -> Participation:
        return self._send(Participation, "POST", "/invitations", {"username": username})

    def accept_invitation(self, invitation_id: int, *, unpick: Sequence[int] = ()) -> Participation:
        """`unpick` names the final picks that you give up, where the two teams have too many."""
        return self._send(Participation, "POST", f"/invitations/{as_id(invitation_id)}/accept", unpick=list(unpick))

    def drop_invitation(self, invitation_id: int) -> Participation:
        """Decline one to you, or withdraw one from your team."""
        return self._send(Participation, "POST", f"/invitations/{as_id(invitation_id)}/drop")

    def quota(self, *, round: str | None = None, track: str | None = None) -> QuotaInfo:
        return self._get(QuotaInfo, "/quota", round=round, track=track)

    def registry_logins(self) -> RegistryLogins:
        return self._get(RegistryLogins, "/registry-logins")

    def disclose(self, entry_id: int, description: str, code_url: str, system: str = "") -> Outcome:
        """Describe a finalist's method for the review."""
        body = {"description": description, "code_url": code_url, "system": system}
        return self._do("PUT", f"/review/entries/{as_id(entry_id)}/method", body)
