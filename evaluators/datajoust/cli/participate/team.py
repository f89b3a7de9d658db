"""Your team"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.online import RoundName
from datajoust.cli.scoring import TrackName
from datajoust.cli.verbs import Shown, Username, fact_lines, lines, verb

if TYPE_CHECKING:
    from datajoust.client.participating import Participating
    from datajoust.client.records import Participation

InvitationId = Annotated[int, typer.Argument(metavar="ID", help="The invitation's number, as `team` shows it.")]
Unpick = Annotated[list[int] | None, typer.Option(metavar="ID", help="A final pick of yours to give up, to make room.")]


def _standing(found: Participation) -> Shown:
    team = f"Your team is {found.team}: {', '.join(found.members)}." if found.team else "You have no team."
    invitations = [f"Invitation {one.id}: {one.username} to {one.team}." for one in found.invitations]
    return lines(found, team, *filter(None, [found.obstacle]), *invitations)


@verb()
def team(challenge: Participating) -> Shown:
    """Show your team and open invitations.

    \b
    Example:
      datajoust participate my-challenge team
    """
    return _standing(challenge.team())


@verb()
def rename_team(
    challenge: Participating, name: Annotated[str, typer.Argument(metavar="NAME", help="Its new name.")]
) -> Shown:
    """Rename your team.

    \b
    Example:
      datajoust participate my-challenge rename-team larks
    """
    return _standing(challenge.rename_team(name))


@verb()
def invite(challenge: Participating, user: Username) -> Shown:
    """Invite someone to your team.

    \b
    Example:
      datajoust participate my-challenge invite bo
    """
    return _standing(challenge.invite(user))


@verb()
def accept(challenge: Participating, invitation: InvitationId, unpick: Unpick = None) -> Shown:
    """Join the team that has invited you.

    \b
    Example:
      datajoust participate my-challenge accept 7
    """
    return _standing(challenge.accept_invitation(invitation, unpick=unpick or []))


@verb()
def drop_invitation(challenge: Participating, invitation: InvitationId) -> Shown:
    """Decline an invitation to you, or withdraw one from your team.

    \b
    Example:
      datajoust participate my-challenge drop-invitation 7
    """
    return _standing(challenge.drop_invitation(invitation))


@verb(ask="Leave your team? Its submissions stay with it.")
def leave_team(challenge: Participating) -> Shown:
    """Go on as a team of one. Submissions stay with the team.

    \b
    Example:
      datajoust participate my-challenge leave-team
    """
    return _standing(challenge.leave_team())


@verb()
def quota(challenge: Participating, round_name: RoundName = None, track: TrackName = None) -> Shown:
    """Show how many submissions your team has left.

    \b
    Example:
      datajoust participate my-challenge quota
    """
    left = challenge.quota(round=round_name, track=track)
    return lines(left, *fact_lines({name: "no limit" if value is None else value for name, value in left}))


@verb()
def registry_logins(challenge: Participating) -> Shown:
    """List the registries for which the site has a login of yours.

    \b
    Example:
      datajoust participate my-challenge registry-logins
    """
    found = challenge.registry_logins()
    return lines(found, *[f"{host}: {name}" for host, name in found.usernames.items()] or ["The site has none."])
