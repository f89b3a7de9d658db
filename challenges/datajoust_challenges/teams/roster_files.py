"""Reading a class list as Canvas, Moodle, Blackboard or a spreadsheet exports it."""

import re
from dataclasses import dataclass, field

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from datajoust.core.errors import quoted
from datajoust.data.tables.columns import is_missing, read_table
from datajoust.data.tables.delimited import find_heading, fold_heading
from datajoust.data.text import Malformed, decode
from datajoust_challenges.teams.invitations import MAX_AT_ONCE
from datajoust_challenges.teams.services import NAME_RULE, team_name

MAX_BYTES = 4 * 2**20
_LOGINS = ["SIS Login ID", "Login ID", "Username", "Login", "NetID"]
_IDS = ["Student ID", "Student number", "Student no", "SIS User ID", "SIS ID", "ID number", "User ID", "ID"]
_IDS += ["Matriculation number", "Matrikelnummer", "ID-Nummer", "Org Defined ID", "SID"]
_ADDRESSES = ["Email", "Email address", "Student email", "Primary email", "Mail", "E-Mail-Adresse"]
# For each field, the headings that it may have, the best first. Letter case and punctuation do not matter.
HEADINGS = {
    "name": ["Name", "Full name", "Student name", "Student"],
    "first name": ["First name", "First names", "Given name", "Given names", "Forename", "First", "Vorname"],
    "last name": ["Last name", "Surname", "Family name", "Last", "Nachname"],
    "id": _IDS + _LOGINS,
    "email": _ADDRESSES,
    "login": _LOGINS,
    "team": ["Team", "Team name", "Group name", "Group", "Groups", "Gruppe", "Gruppen"],
}
_NOT_STUDENTS = {"pointspossible", "studenttest", "teststudent"}  # Canvas adds these rows.
_LONGEST = {"name": 200, "student_id": 100, "email": 254}


@dataclass
class Roster:
    people: dict[int, dict[str, str]] = field(default_factory=dict)  # by line: the admission's fields that it gives
    columns: list[str] = field(default_factory=list)  # the headings that were read
    sections: set[str] = field(default_factory=set)  # case-folded: what a column of teams holds, if it is ignored
    skipped: list[int] = field(default_factory=list)
    faults: list[Malformed] = field(default_factory=list)


def id_key(student_id: str) -> str:
    """Equal for one id, even after a spreadsheet has dropped its leading zeros."""
    return (student_id.lstrip("0") or student_id[:1]).casefold()


def require_small(size: int) -> None:
    if size > MAX_BYTES:
        raise Malformed("too-large", f"a roster is at most {MAX_BYTES // 2**20} MB; leave out the columns of grades")


def read_roster(text: str, *, with_teams: bool = True) -> Roster:
    """A bad line goes into `faults`, and reading goes on. A file that is bad as a whole raises `Malformed`."""
    require_small(len(content := text.encode(errors="replace")))
    roster = Roster()
    table = read_table(decode(content), _ADDRESSES + HEADINGS["id"], MAX_AT_ONCE + 100, faults=roster.faults)
    positions = {}
    for kind, names in HEADINGS.items():
        found = (find_heading(table.headings, [name], table.header_line, exact=False) for name in names)
        positions[kind] = [one for one in found if one is not None]
    positions["team"] = positions["team"][:1]
    if positions["team"] and not with_teams:
        roster.sections = {team_name(cell).casefold() for cell in table.columns[positions["team"].pop()]}
    usual_id = next((one for one in positions["id"] if not all(map(is_missing, table.columns[one]))), None)
    used: set[int] = set()
    for row, line in enumerate(table.lines):
        # Of several columns, each row uses the best that it has filled in.
        best = {
            kind: next((one for one in columns if _holds(kind, table.columns[one][row])), None)
            for kind, columns in positions.items()
        }
        cells = {kind: "" if one is None else " ".join(table.columns[one][row].split()) for kind, one in best.items()}
        # An id of another kind can equal someone else's, so it stands in only where there is no address.
        if best["id"] != usual_id and _address(cells):
            best["id"], cells["id"] = None, ""
        used.update(one for one in best.values() if one is not None)
        person = _person(cells) | ({"roster_team": cells["team"]} if positions["team"] else {})
        if _is_no_student(person, cells["login"]):
            roster.skipped.append(line)
        elif faults := _faults(person, needs_name=any(positions[kind] for kind in positions if "name" in kind)):
            roster.faults += [Malformed(rule, message, line) for rule, message in faults]
        else:
            roster.people[line] = person | ({"roster_team": team_name(cells["team"])} if positions["team"] else {})
    roster.columns = [table.headings[one] for one in sorted(used)]
    if len(table.lines) - len(roster.skipped) > MAX_AT_ONCE:
        raise Malformed("too-large", f"import at most {MAX_AT_ONCE:,} people at once")
    if not roster.people and not roster.faults:
        raise Malformed("empty", "there is nobody under the header", table.header_line)
    return roster


def _holds(kind: str, cell: str) -> bool:
    """Na and None are names too."""
    return bool(cell) if "name" in kind else not is_missing(cell)


def _person(cells: dict[str, str]) -> dict[str, str]:
    """Without the fields that are empty."""
    # Where there is a first name but no last name, a column "Name" may hold the last.
    last = cells["last name"] or ("" if cells["first name"] in cells["name"] else cells["name"])
    name = f"{cells['first name']} {last}".strip() if cells["first name"] and last else ""
    # A spreadsheet keeps leading zeros as ="007" or '007, and pandas writes 7 as 7.0.
    spelled = re.fullmatch(r"""="(.*)"|'(.*)|([0-9]+)[.,]0+""", cells["id"])
    person = {
        "name": name or cells["name"] or last or cells["first name"],
        "student_id": spelled[spelled.lastindex or 0] if spelled else cells["id"],
        "email": _address(cells),
    }
    return {key: value for key, value in person.items() if value}


def _address(cells: dict[str, str]) -> str:
    return bare_address(cells["email"] or (cells["login"] if "@" in cells["login"] else "")).lower()


def bare_address(text: str) -> str:
    """Address books give "Ada Lovelace <ada@example.org>", and links "mailto:ada@example.org"."""
    return text.rpartition("<")[2].strip("> \t\r").removeprefix("mailto:")


def _is_no_student(person: dict[str, str], login: str) -> bool:
    is_preview = login.endswith("_previewuser")  # Blackboard's
    return is_preview or fold_heading(person.get("name", "")) in _NOT_STUDENTS or not any(person.values())


def _faults(person: dict[str, str], *, needs_name: bool) -> list[tuple[str, str]]:
    faults = []
    student_id, email = person.get("student_id", ""), person.get("email", "")
    if not student_id and not email:
        faults.append(("no-id", f"{quoted(person.get('name', ''))} has neither an id nor an e-mail address"))
    elif needs_name and not email and "name" not in person:
        faults.append(("no-name", f"the id {quoted(student_id)} has neither a name nor an e-mail address"))
    if re.fullmatch(r"[0-9][.,][0-9]+E\+[0-9]+", student_id, re.IGNORECASE):
        faults.append(("rounded-id", f"a spreadsheet has rounded the id to {student_id}; export the roster again"))
    try:
        if email:
            validate_email(email)
    except ValidationError:
        faults.append(("email", f"{quoted(email)} is not an e-mail address"))
    if person.get("roster_team") and not team_name(person["roster_team"]):
        faults.append(("team", f"{quoted(person['roster_team'])} cannot be a team. {NAME_RULE}"))
    for key, longest in _LONGEST.items():
        if len(person.get(key, "")) > longest:
            faults.append(("too-long", f"{quoted(person[key])} is longer than {longest} characters"))
    return faults
