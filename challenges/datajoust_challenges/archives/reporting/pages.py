"""A final board's page, on the site and in the static archive."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db.models import QuerySet

from datajoust_challenges.archives.models import Release
from datajoust_challenges.archives.reporting.boards import ResultTable, tables_of, unfinished_rounds
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.submissions.display import drawn
from datajoust_challenges.submissions.ranking.entries import Standing


def open_releases(challenge: Challenge) -> QuerySet[Release]:
    """None while a round is under way, where they might be answers."""
    releases = Release.objects.filter(submission__team__challenge=challenge).exclude(submission__stored_in="")
    ranked = releases.filter(submission__disqualification="", submission__team__ban_reason="")
    return ranked.none() if unfinished_rounds(challenge) else ranked.select_related("submission__team")


def board_context(
    table: ResultTable,
    rows: Sequence[Standing],
    site: str,
    link_to_table: Callable[[ResultTable], str],
    link_to_entry: Callable[[Release], str],
) -> dict[str, Any]:
    """For `archives/_board.html`."""
    columns, board = table.columns(rows), table.board
    lines = ([(column.cells[number], column.is_number) for column in columns] for number in range(len(rows)))
    released = {one.submission_id: one for one in open_releases(board.round.challenge).filter(submission__board=board)}
    entries = [(row, released.get(row.submission_id)) for row in rows]
    return {
        "table": table,
        "others": [(one.label, link_to_table(one), one.view == table.view) for one in tables_of(board)],
        "columns": columns,
        "lines": list(lines),
        "entries": [(row, one, one and link_to_entry(one)) for row, one in entries if one or row.code_url],
        "details": [] if table.view.by else drawn(table.pictures()),
        "citation": table.citation(site),
    }
