"""`datajoust reproduce`, which a report also has as its `reproduce.py`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.scoring import AsJson
from datajoust.cli.terminal import print_table, progress
from datajoust.core.errors import Refused, counted, printable

if TYPE_CHECKING:
    from datajoust.kit.reproduction import FinalBoard, Finding

ReportFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder that `organize report` wrote.")]
RunContainers = Annotated[bool, typer.Option("--run-containers", help="Also run teams' containers, with Docker.")]


def reproduce(report: ReportFolder, run_containers: RunContainers = False, as_json: AsJson = False) -> None:
    """Score a report's final entries again, offline, and compare each board with the site's.

    \b
    Example:
      datajoust reproduce my-challenge
    """
    from datajoust.kit import reproduction

    if not (recipes := sorted(report.glob(f"boards/*/*/{reproduction.RECIPE}"))):
        raise Refused(f"{report} is not a report: it has no boards/ROUND/TRACK/{reproduction.RECIPE}.")
    answer, is_wrong = [], False
    for recipe in recipes:
        try:
            board = reproduction.FinalBoard.model_validate_json(recipe.read_bytes())
        except ValueError:
            raise Refused(f"{recipe} is damaged, or from a newer Datajoust. Run the report's reproduce.py.") from None
        findings = reproduction.reproduce(report, board, runs_containers=run_containers, progress=progress)
        is_wrong |= any(one.failure or one.differences for one in findings)
        rows = [one.here.model_dump(exclude={"entries"}) | {"verdict": _verdict(one)} for one in findings]
        answer.append({"round": recipe.parts[-3], "track": recipe.parts[-2], "split": board.split, "rows": rows})
        if not as_json:
            _print(board, findings, reproduction.limits(board, runs_containers=run_containers))
    if as_json:
        print(json.dumps(answer, indent=2))
    if is_wrong:
        raise Refused("Some rows could not be scored, or differ from the site's.")


def _verdict(finding: "Finding") -> str:
    if finding.failure:
        return "failed"
    if finding.differences:
        return f"differs in {', '.join(finding.differences)}"
    return "not reproduced" if finding.skipped else "reproduced"


def _print(board: "FinalBoard", findings: list["Finding"], limits: list[str]) -> None:
    from datajoust.kit.reproduction import remarks

    measure, rows = board.measure, []
    for finding in findings:
        row = finding.here
        interval = " to ".join(filter(None, measure.format_ends(*row.interval))) if row.interval else ""
        team = f"{row.team} (baseline)" if row.baseline else row.team
        rows.append((row.rank, team, measure.format(row.score), interval, row.submission, _verdict(finding)))
    print(f"{printable(board.title)}: the {board.split} leaderboard")
    print_table(["Rank", "Team", measure.title, "95% interval", "Submission", "Verdict"], rows, "It has no rows.")
    same = sum(_verdict(one) == "reproduced" for one in findings)
    print(f"Reproduced {same} of {counted(len(findings), 'row')}.")
    for line in dict.fromkeys([*limits, *remarks(board, findings)]):
        print(printable(line, 500))
    print()
