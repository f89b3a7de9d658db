"""People and teams"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.online import RoundName
from datajoust.cli.scoring import TrackName
from datajoust.cli.verbs import Reason, Shown, TeamName, ToldReason, Username, lines, table, verb

if TYPE_CHECKING:
    from datajoust.client.organizing import Organizing
    from datajoust.client.records import Outcome

Applicant = Annotated[str, typer.Argument(metavar="USER", help="A username, or an invited address.")]
Count = Annotated[int, typer.Argument(metavar="N", help="How many submissions.")]


@verb()
def admissions(challenge: Organizing) -> Shown:
    """List who is invited, waiting, admitted or declined.

    \b
    Example:
      datajoust organize my-challenge admissions
    """
    columns = {"Person": "name", "State": "state", "Since": "created_at"}
    return table(challenge.admissions(), columns, "Nobody has asked to join, or been invited.")


@verb()
def approve(challenge: Organizing, user: Applicant) -> Outcome:
    """Admit someone who has asked to join.

    \b
    Example:
      datajoust organize my-challenge approve ada
    """
    return challenge.approve(user)


@verb()
def decline(challenge: Organizing, user: Applicant) -> Outcome:
    """Turn down a request to join, or take an invitation back.

    \b
    Example:
      datajoust organize my-challenge decline eve
    """
    return challenge.decline(user)


@verb()
def teams(challenge: Organizing) -> Shown:
    """List the teams, with their members and bans.

    \b
    Example:
      datajoust organize my-challenge teams
    """
    columns = {"Team": "name", "Members": "members", "Banned because": "ban_reason"}
    return table(challenge.teams(), columns, "There are no teams yet.")


@verb(ask="Ban {team}? It leaves every board, and cannot submit.")
def ban(challenge: Organizing, team: TeamName, reason: ToldReason = "") -> Outcome:
    """Ban a team. It leaves every board, and nothing is deleted.

    \b
    Example:
      datajoust organize my-challenge ban copycats --reason "Two accounts of one person."
    """
    return challenge.ban(team, reason)


@verb()
def unban(challenge: Organizing, team: TeamName, reason: ToldReason = "") -> Outcome:
    """Lift a ban. The team returns to its boards.

    \b
    Example:
      datajoust organize my-challenge unban copycats
    """
    return challenge.unban(team, reason)


@verb()
def rename_team(
    challenge: Organizing, team: TeamName, name: Annotated[str, typer.Argument(metavar="NAME", help="Its new name.")]
) -> Outcome:
    """Rename a team.

    \b
    Example:
      datajoust organize my-challenge rename-team "Rude name" "Team 12"
    """
    return challenge.rename_team(team, name)


@verb(ask="Take {user} out of {team}?")
def remove_member(challenge: Organizing, team: TeamName, user: Username) -> Outcome:
    """Make a member a team of one. Submissions stay with the team.

    \b
    Example:
      datajoust organize my-challenge remove-member larks ada
    """
    return challenge.remove_member(team, user)


@verb()
def grants(challenge: Organizing) -> Shown:
    """List the extra submissions that teams have been granted.

    \b
    Example:
      datajoust organize my-challenge grants
    """
    columns = {"Team": "team", "Round": "round", "Track": "track", "Granted": "granted", "Unused": "unused"}
    return table(challenge.grants(), columns, "No team has extra submissions.")


@verb()
def grant(
    challenge: Organizing,
    team: TeamName,
    count: Count,
    reason: Reason = "",
    round_name: RoundName = None,
    track: TrackName = None,
) -> Outcome:
    """Give a team extra submissions, beyond its quotas.

    \b
    Example:
      datajoust organize my-challenge grant larks 2 --reason "Our outage."
    """
    return challenge.grant(team, count, reason=reason, round=round_name, track=track)


@verb()
def take_back_grant(
    challenge: Organizing,
    team: TeamName,
    count: Count,
    reason: Reason = "",
    round_name: RoundName = None,
    track: TrackName = None,
) -> Outcome:
    """Take back extra submissions that a team has not used.

    \b
    Example:
      datajoust organize my-challenge take-back-grant larks 2
    """
    return challenge.take_back_grant(team, count, reason=reason, round=round_name, track=track)


@verb()
def organizers(challenge: Organizing) -> Shown:
    """List the organizers.

    \b
    Example:
      datajoust organize my-challenge organizers
    """
    names = challenge.organizers()
    return lines(names, *names)


@verb(ask="Make {user} an organizer? They will see the hidden data.")
def add_organizer(challenge: Organizing, user: Username) -> Outcome:
    """Add an organizer.

    \b
    Example:
      datajoust organize my-challenge add-organizer otto
    """
    return challenge.add_organizer(user)


@verb(ask="Remove {user} from the organizers?")
def remove_organizer(challenge: Organizing, user: Username) -> Outcome:
    """Remove an organizer. They compete only if an organizer admits them.

    \b
    Example:
      datajoust organize my-challenge remove-organizer otto
    """
    return challenge.remove_organizer(user)
