"""Importing a roster, and taking an import back. Each person on it is an admission with a personal link."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils.dateparse import parse_datetime

from datajoust import InvalidChallenge
from datajoust.client.records.course import RosterChange, RosterChanges
from datajoust.core.errors import counted, listed, quoted
from datajoust.data.text import Malformed
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NeedsConfirmation, NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.teams.invitations import owner_of, send_link
from datajoust_challenges.teams.members import follow_roster
from datajoust_challenges.teams.models import Admission, RosterImport
from datajoust_challenges.teams.roster_files import Roster, id_key, read_roster

_COLUMNS = {"name": "name", "student_id": "id", "email": "email", "roster_team": "team"}  # by the admission's field
_FIELDS = [*_COLUMNS, "is_enrolled"]
Edit = tuple[Admission, dict[str, Any]]  # with the fields that change. One that is not saved yet is added.


def import_roster(
    by: Person,
    challenge: Challenge,
    text: str,
    file_name: str = "roster",
    *,
    replace: bool = False,
    with_teams: bool = True,
    dry_run: bool = False,
    previewed: str = "",
) -> RosterChanges:
    """Adds people and updates those who are there already. `replace` also removes whom the file does not have.

    `previewed` is the `digest` of a dry run. If the changes would now be others, this is a dry run too.
    """
    try:
        roster = read_roster(text, with_teams=with_teams)
    except Malformed as fault:
        raise InvalidChallenge(fault.in_file(file_name)) from None
    with organizing(by, challenge):
        matches = _match(challenge, roster, replace=replace)
        absent = list(challenge.admissions.filter(is_enrolled=True).order_by("pk"))
        matched = {admission.pk for admission in matches.values()}
        absent = [one for one in absent if one.pk not in matched]
        _check_teams(challenge, roster, matches, [] if replace else absent)
        if roster.faults:
            faults = sorted(roster.faults, key=lambda fault: fault.line or 0)
            raise InvalidChallenge(*(fault.in_file(file_name) for fault in faults))
        edits = [(one, _differing(one, roster.people[line] | {"is_enrolled": True})) for line, one in matches.items()]
        edits, removed = [edit for edit in edits if edit[1]], absent if replace else []
        done = RosterChanges(
            columns=roster.columns,
            changes=[_described(*edit) for edit in edits] + [_described(one, None) for one in removed],
            unchanged=len(matches) - len(edits),
            notes=_notes(roster, edits, [] if replace else absent),
        )
        dry_run = dry_run or previewed not in ("", digest(done))
        if done.changes:
            was = Admission.objects.filter(pk__in=[one.pk for one, _ in edits] + [one.pk for one in removed])
            replaced, added = list(was.values()), [one for one, _ in edits if one.pk is None]
            done.notes += _apply(challenge, edits, removed)
            _require_room(challenge, {fields["roster_team"] for _, fields in edits if fields.get("roster_team")})
            stored = RosterImport.objects.create(
                challenge=challenge, added=[one.pk for one in added], replaced=replaced
            )
            record(by, challenge, Action.ROSTER_IMPORTED, f"{stored}: {done.summary}")
            done.changed, done.number = (False, None) if dry_run else (True, stored.pk)
        if dry_run:  # A preview that does the work cannot differ from it.
            transaction.set_rollback(True)
    return done


def digest(done: RosterChanges) -> str:
    return hashlib.sha256(done.model_dump_json(include={"changes"}).encode()).hexdigest()


def take_back_import(by: Person, challenge: Challenge, number: int, confirmed: str = "") -> list[str]:
    """Only the latest that stands. Returns a note on those who could not be moved back to their team."""
    with organizing(by, challenge):
        imports = challenge.roster_imports.order_by("pk")
        if (stored := imports.filter(pk=number).first()) is None:
            raise NotAccepted(f"There is no import {number}, or it has been taken back already.")
        if stored != (latest := imports.last()):
            raise NotAccepted(f"Take back the later {latest} first.")
        added = challenge.admissions.filter(pk__in=stored.added)
        if joined := challenge.memberships.filter(user__in=added.values("used_by")).order_by("pk"):
            names = listed(one.user.get_username() for one in joined)
            staying = f"These have joined through it, and stay in the challenge: {names}."
            asked = NeedsConfirmation([staying, "The links of all others whom it added stop working."])
            if asked.token != confirmed:
                raise asked
        present, edits = challenge.admissions.in_bulk(), []
        for row in stored.replaced:
            same = challenge.admissions.filter(user=None, email=row["email"]).exclude(email="").exclude(pk__in=added)
            if row["id"] not in present and (invited := same.first()):  # They have been invited again since.
                present[row["id"]] = invited
            elif row["id"] not in present:
                # Its link is derived from what the row holds, so it comes back too.
                emptied = {
                    "challenge_id": challenge.pk,
                    "roster_team": "",
                    "created_at": parse_datetime(row["created_at"]),
                }
                present[row["id"]] = Admission.objects.create(**row | emptied)
            edits.append((present[row["id"]], _differing(present[row["id"]], {name: row[name] for name in _FIELDS})))
        notes = _apply(challenge, edits, list(added))
        record(by, challenge, Action.ROSTER_TAKEN_BACK, " ".join([f"{stored}.", *notes]))
        stored.delete()
        return notes


def _match(challenge: Challenge, roster: Roster, *, replace: bool) -> dict[int, Admission]:
    """For each line, the stored admission of the same id or address, or a new one."""
    stored = list(challenge.admissions.filter(user=None).order_by("is_enrolled", "pk"))
    known = {("id", id_key(one.student_id)): one for one in stored} | {("address", one.email): one for one in stored}
    matches: dict[int, Admission] = {}
    first_lines: dict[object, int] = {}
    for line, person in roster.people.items():
        given = {("id", id_key(person.get("student_id", ""))), ("address", person.get("email", ""))}
        keys = sorted(key for key in given if key[1])
        found = {known[key] for key in keys if key in known}
        others = {one for one in found if _is_someone_else(one, person)}
        found -= others
        names: dict[object, str] = {key: key[0] for key in keys}
        names.update((one, "person") for one in found)
        if repeats := [(what, first_lines[key]) for key, what in names.items() if key in first_lines]:
            roster.faults.append(Malformed("repeated", "this is the same {} as on line {}".format(*repeats[0]), line))
        elif len(found) > 1:
            message = "the id and the address belong to two different people who are invited already"
            roster.faults.append(Malformed("conflict", message, line))
        elif not replace and (holder := next((one for one in others if one.is_enrolled), None)):
            message = f"{quoted(holder.name)} has this id on the roster; correct the id, or replace the roster"
            roster.faults.append(Malformed("conflict", message, line))
        else:
            new = Admission(challenge=challenge, state=Admission.State.INVITED, is_invited=True)
            matches[line] = admission = found.pop() if found else new
            if admission.student_id.lstrip("0") == person.get("student_id"):
                del person["student_id"]  # A spreadsheet has dropped its zeros.
            if admission.roster_team and admission.roster_team.casefold() in roster.sections:
                person["roster_team"] = ""  # An earlier import took this column for teams.
        for key in names:
            first_lines.setdefault(key, line)
    return matches


def _is_someone_else(admission: Admission, person: Mapping[str, str]) -> bool:
    """They share neither an address nor any word of a name. Taken for one, each would get the other's grade."""
    stored, given = (set(re.findall(r"\w+", name.casefold())) for name in (admission.name, person.get("name", "")))
    return bool(stored and given) and stored.isdisjoint(given) and admission.email != person.get("email")


def _check_teams(challenge: Challenge, roster: Roster, matches: Mapping[int, Admission], kept: list[Admission]) -> None:
    """Also gives each team one spelling."""
    spellings = {one.roster_team.casefold(): one.roster_team for one in [*matches.values(), *kept]}
    sizes: dict[str, int] = defaultdict(int)
    for one in kept:
        sizes[one.roster_team] += one.state != Admission.State.DECLINED
    for line, admission in matches.items():
        if team := roster.people[line].get("roster_team"):
            team = roster.people[line]["roster_team"] = spellings.setdefault(team.casefold(), team)
            sizes[team] += admission.state != Admission.State.DECLINED
            if sizes[team] == challenge.team_size + 1:
                message = f"the team {quoted(team)} has more than the {counted(challenge.team_size, 'member')} allowed"
                advice = "raise the challenge's team size, or import without teams"
                roster.faults.append(Malformed("team-size", f"{message}; {advice}", line))


def _require_room(challenge: Challenge, roster_names: set[str]) -> None:
    """Once the import is applied. Someone whom the roster no longer has in a team may still be in it."""
    for team in challenge.teams.filter(roster_name__in=roster_names, merged_into=None, ban_reason="").order_by("pk"):
        expected = challenge.admissions.filter(roster_team=team.roster_name).exclude(state=Admission.State.DECLINED)
        others = team.memberships.exclude(user__in=expected.exclude(used_by=None).values("used_by")).order_by("pk")
        elsewhere = challenge.memberships.exclude(team__roster_name=team.roster_name).values("user")
        if others and len(others) + expected.exclude(used_by__in=elsewhere).count() > challenge.team_size:
            names = listed(one.user.get_username() for one in others)
            raise NotAccepted(f"The team {team} has no room, because it still holds {names}. Remove that member first.")


def _differing(admission: Admission, fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if getattr(admission, name) != value}


def _described(admission: Admission, fields: Mapping[str, Any] | None) -> RosterChange:
    """Without `fields`, it is removed."""
    now = {column: (fields or {}).get(name, getattr(admission, name)) for name, column in _COLUMNS.items()}
    if fields is None or not admission.is_enrolled:
        return RosterChange(action="remove" if fields is None else "add", was="", **now)
    was = (f"{column}: {getattr(admission, name) or 'none'}" for name, column in _COLUMNS.items() if name in fields)
    return RosterChange(action="update", was="; ".join(was), **now)


def _notes(roster: Roster, edits: Iterable[Edit], absent: list[Admission]) -> list[str]:
    notes = []
    if not any("name" in person for person in roster.people.values()):
        notes.append('No names were found. Head their column "Name", or "First name" and "Last name".')
    if roster.skipped:
        notes.append(f"Left out, as no student's: line {', '.join(map(str, roster.skipped[:20]))}.")
    if absent:
        notes.append(f"Not in the file, and kept on the roster: {listed(one.name or str(one) for one in absent)}.")
    if settings.MAIL_IS_CONFIGURED and (count := sum("email" in new and not one.used_by_id for one, new in edits)):
        notes.append(f"An invitation is e-mailed to {counted(count, 'new address', 'new addresses')}.")
    return notes


def _apply(challenge: Challenge, edits: Iterable[Edit], removed: list[Admission]) -> list[str]:
    """Returns a note on those whom it could not move to their team."""
    teams: dict[Person, str] = {one.used_by: "" for one in removed if one.used_by and one.roster_team}
    leaving = Admission.objects.filter(pk__in=[one.pk for one in removed])
    # Whoever has joined stays in the challenge, and must get their row back if they are added again.
    have_joined = Q(used_by__in=challenge.memberships.values("user"))
    leaving.filter(have_joined).update(is_enrolled=False, roster_team="")
    leaving.exclude(have_joined).delete()
    for admission, fields in edits:
        is_readdressed = "email" in fields and not admission.used_by_id and admission.state != Admission.State.DECLINED
        if is_readdressed and admission.email and settings.MAIL_IS_CONFIGURED:
            admission.link_number += 1  # The old link went to the wrong address.
        for name, value in fields.items():
            setattr(admission, name, value)
        admission.used_by = admission.used_by or owner_of(admission)  # type: ignore[assignment]
        admission.save()
        if is_readdressed:
            send_link(admission)
        if "roster_team" in fields and admission.used_by:
            teams[admission.used_by] = admission.roster_team
    if staying := follow_roster(challenge, teams):
        why = "because they chose them, or because of entries, a ban or an extension"
        return [f"These stay in their present teams, {why}: {listed(one.get_username() for one in staying)}."]
    return []
