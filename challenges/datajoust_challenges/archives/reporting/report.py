"""The report: what the author of a paper needs of each final board. It holds hidden data, so it is for organizers."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.template.loader import render_to_string

from datajoust.kit import reproduction, texts
from datajoust.kit.writer import package_files
from datajoust_challenges.archives.reporting.boards import (
    ResultTable,
    file_name_of,
    final_boards,
    tables_of,
    unfinished_rounds,
)
from datajoust_challenges.archives.zips import ZipWriter
from datajoust_challenges.base.blobs import key_of
from datajoust_challenges.base.markup import as_markdown, as_markdown_block
from datajoust_challenges.base.spreadsheets import as_file
from datajoust_challenges.console.results import SUBMISSION_COLUMNS, all_evaluations, submission_rows
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.submissions.models import Score, Submission
from datajoust_challenges.submissions.ranking.entries import Standing
from datajoust_challenges.submissions.services.baselines import stand_in_for
from datajoust_challenges.teams.deadlines import usernames_in
from datajoust_challenges.teams.viewer import Viewer


def write_report(archive: ZipWriter, organizer: Viewer, site: str) -> None:
    from datajoust_challenges.archives.reporting.figures import picture_files

    challenge, boards = organizer.challenge, final_boards(organizer.challenge)
    citations, limits = [], []
    for board in boards:
        final, *_ = tables = tables_of(board)
        folder = f"boards/{final.folder}"
        for table in tables:
            for suffix, content in (("csv", table.as_csv()), ("md", table.as_markdown()), ("tex", table.as_latex())):
                archive.add(f"{folder}/{table.name}.{suffix}", content)
        for name, picture in picture_files(tables).items():
            archive.add(f"{folder}/pictures/{name}", picture)
        archive.add(f"{folder}/methods.md", "\n\n".join(_methods(final)) + "\n")
        recipe = _recipe(archive, final)
        archive.add(f"{folder}/{reproduction.RECIPE}", recipe.model_dump_json(indent=1))
        limits += [f"{as_markdown(str(board))}: {limit}" for limit in reproduction.limits(recipe)]
        citations += [cited["bibtex"]] if (cited := final.citation(site)) else []
    _write_submissions(archive, organizer, boards)
    _write_scorer(archive, boards)
    archive.add("citation.bib", "\n\n".join(citations) + "\n")
    about = {"challenge": challenge, "title": as_markdown(challenge.title), "limits": limits}
    about |= {"unfinished": as_markdown(", ".join(unfinished_rounds(challenge)))}
    archive.add("README.md", render_to_string("archives/README.md", about))


def _methods(table: ResultTable) -> Iterator[str]:
    board, review = table.board, table.leaderboard.review
    members = usernames_in(board.round)
    sent = board.submissions.in_bulk([row.submission_id for row in table.rows])
    yield f"# Methods: {as_markdown(str(board))}"
    for row in (one for one in table.rows if not one.is_baseline):
        submission = sent.get(row.submission_id)
        facts = {"Members": ", ".join(members.get(row.team_id, [])), "Method": row.method, "Code": row.code_url}
        facts |= {"System": ", ".join(row.system.values()), "File": _path_of(submission) if submission else ""}
        yield f"## {row.rank}. {as_markdown(row.team)}"
        yield "\n".join(f"- {heading}: {as_markdown(text)}" for heading, text in facts.items() if text)
        accounts = {"In the team's words:": submission.description if submission else ""}
        accounts["As described for the review:"] = review.disclosure(row.team_id, row.submission_id) if review else ""
        for heading, text in accounts.items():
            yield from (heading, as_markdown_block(text)) if text else ()
        if not any(accounts.values()):
            yield "The team gave no description."


def _path_of(submission: Submission) -> str:
    return f"submissions/{file_name_of(submission)}" if submission.stored_in else ""


def _add_files(archive: ZipWriter, submission: Submission) -> dict[str, str]:
    """The path of each, by its hash."""
    if not (path := _path_of(submission)):
        return {}
    paths = {submission.sha256: path}
    if mlcube := submission.container.get("mlcube"):
        paths[mlcube] = f"{path}.mlcube.yaml"
    for sha256, one in paths.items():
        archive.add_stored(one, key_of(sha256, submission.stored_in))
    return paths


def _write_submissions(archive: ZipWriter, organizer: Viewer, boards: list[Board]) -> None:
    sent = Submission.objects.filter(board__in=boards, team__is_trial=False)
    paths = {}
    for submission in sent.order_by("pk").defer("description"):
        paths[submission.pk] = _add_files(archive, submission).get(submission.sha256, "")
    found = all_evaluations(organizer).filter(submission__in=sent).order_by("submission")
    rows = ([*row, paths.get(row[0], "")] for row in submission_rows(organizer, found))
    archive.add("submissions.csv", as_file("submissions", "csv", [*SUBMISSION_COLUMNS, "file"], rows).content)


def _recipe(archive: ZipWriter, table: ResultTable) -> reproduction.FinalBoard:
    board, shown = table.board, table.leaderboard
    files = {sha256: f"data/{sha256}" for sha256 in board.version.stored.files.values()}
    for sha256, path in files.items():
        archive.add_stored(path, key_of(sha256))
    competing = shown.entries.on("private") if shown.split == "private" else table.rows
    ids = {one.submission_id: one.team_id for one in competing}
    entries = defaultdict[int, list[reproduction.Entry]](list)
    for submission in sorted(board.submissions.in_bulk(ids).values(), key=lambda one: (one.received_at, one.pk)):
        stand_in = stand_in_for(submission)
        files |= _add_files(archive, scored := stand_in.scored() if stand_in else submission)
        about = {"file_name": scored.file_name, "sha256": scored.sha256, "container": submission.container or None}
        entries[ids[submission.pk]].append(reproduction.Entry(submission=submission.pk, **about))
    scores = Score.objects.filter(evaluation__version=board.version, evaluation__submission__in=list(ids)[:1])
    return reproduction.FinalBoard(
        title=str(board),
        split=shown.split,
        track=board.version.stored,
        libraries=scores.values_list("result__versions", flat=True).first() or {},
        rows=[_row(row, entries[row.team_id]) for row in table.rows],
        files=files,
    )


def _row(row: Standing, entries: list[reproduction.Entry]) -> reproduction.Row:
    known: dict[str, Any] = {"team": row.team, "baseline": row.is_baseline, "score": row.score, "entries": entries}
    if row.certainty:
        known |= {"interval": row.certainty.interval, "rank_range": row.certainty.rank_range}
    return reproduction.Row(rank=None if row.is_baseline else row.rank, submission=row.submission_id or None, **known)


def _write_scorer(archive: ZipWriter, boards: list[Board]) -> None:
    requirements = texts.requirements([board.version.scorer for board in boards])
    archive.add("requirements.txt", "".join(f"{line}\n" for line in requirements))
    archive.add("reproduce.py", texts.script("reproduce", requirements))
    for path, source in package_files().items():
        archive.add(path, source.read_bytes())
