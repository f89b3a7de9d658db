import csv
import io
import json
import re
import subprocess
import sys
from html import unescape
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import datajoust
from datajoust.data.submission import Submission
from datajoust.data.tables.delimited import unguarded
from datajoust.importers import IMPORTERS
from datajoust.kit import reproduction
from datajoust.prepare.writer import new_folder
from datajoust.results.details import Axis, Plot, Series
from datajoust.results.html.plots import draw_plot
from datajoust.scoring.work import StoredTrack
from datajoust_challenges.archives.bundles import request_bundle
from datajoust_challenges.archives.reporting import figures
from datajoust_challenges.archives.reporting.latex import latex_table
from datajoust_challenges.base.markup import as_markdown_block, as_tex
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.hosting.signals import note_change
from datajoust_challenges.review import finalists
from datajoust_challenges.teams.viewer import Viewer
from tests.support.archives import bundle, every_board, imported, unpacked
from tests.support.racing import LOG, described, put, timed_digits
from tests.support.reviews import published, reviewed
from tests.support.site import change, send_upload

pytestmark = pytest.mark.any_database
NAME = r"=1+1 $x$ |\input{/etc/passwd} <b>*&%_"
FOLDER = "boards/round-1/main"
_MARKDOWN = MarkdownIt("commonmark").enable("table")
# It runs the script where the site's packages cannot be imported, and no socket can be opened.
_CUT_OFF = """
import runpy, sys
sys.modules.update(dict.fromkeys(["django", "celery", "datajoust_challenges", "datajoust_platform"]))
sys.addaudithook(lambda event, _: sys.exit("It used the network.") if event == "socket.connect" else None)
sys.argv = sys.argv[1:]
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
finally:
    assert sys.modules["datajoust"].__file__.startswith(sys.argv[0].removesuffix("reproduce.py"))
"""


def cells(html):
    rows = re.findall(r"<tr.*?</tr>", re.search("<table.*?</table>", html, re.S)[0], re.S)
    return [[unescape(cell) for cell in re.findall(r"<t[hd](?: [^>]*)?>(.*?)</t[hd]>", row, re.S)] for row in rows]


def latex_rows(latex):
    """With each cell on one line again."""
    rows = (line.removesuffix(r" \\") for line in latex.splitlines() if line.endswith(r"\\"))
    return [re.sub(r"\\begin{tabular}\[t]{@{}[lr]@{}}|\\end{tabular}", "", row).replace(r"\\", " ") for row in rows]


def test_the_report_agrees_with_the_page_and_reproduces_it(finished, board, challenge, olga, client, tmp_path, cli):
    bobs = change(finished["bob"], file_name="../../CON: a?.csv", method="[x](y)", description="```\n# <b>Mine")
    change(bobs.team, name=NAME)
    note_change([board])
    files = bundle(olga, challenge, "report")
    site = every_board(olga, challenge)["round-1/main/private/"]

    # The tables.
    rows = list(csv.DictReader(io.StringIO(files[f"{FOLDER}/private.csv"].decode("utf-8-sig"))))
    download = client.get(f"{board.get_absolute_url()}leaderboard.csv").content.decode("utf-8-sig")
    for row, theirs, record in zip(rows, csv.DictReader(io.StringIO(download)), site, strict=True):
        assert theirs.items() <= row.items()
        assert (unguarded(row["team"]), float(row["interval_low"])) == (record["team"], record["interval"][0])
    assert f"'{NAME}" in [row["team"] for row in rows]
    head, *body = shown = cells(client.get("/challenges/pets/results/").text)
    assert cells(_MARKDOWN.render(files[f"{FOLDER}/private.md"].decode())) == shown
    latex = files[f"{FOLDER}/private.tex"].decode()
    assert latex_rows(latex) == [" & ".join(map(as_tex, line)) for line in shown]
    assert r"\input" not in latex
    page = client.get(board.get_absolute_url()).text
    for line, row, record in zip((dict(zip(head, one, strict=True)) for one in body), rows, site, strict=True):
        assert line["Team"] == record["team"] + " (baseline)" * record["baseline"]
        assert (line["Rank"], line["Submission"]) == (row["rank"], row["submission"])
        assert (line[head[2]], line["95% interval"]) == (
            row["score_text"],
            "{:.4f} to {:.4f}".format(*record["interval"]),
        )
        assert all(figure in page for figure in (line[head[2]], *line["95% interval"].split(" to ")))

    # The pictures, methods and files.
    titles = [one["detail"].title for one in client.get(f"{board.get_absolute_url()}pictures/").context["details"]]
    drawings = [content for name, content in files.items() if name.endswith(".svg")]
    texts = [[*ElementTree.fromstring(one).itertext()] for one in drawings]
    assert len(drawings) == len(titles) + 2 > 3  # with the scores of each split
    assert NAME in texts[0]
    assert all(title in found for title, found in zip(titles, texts[1:-1], strict=True))
    assert all(files[name[:-3] + "pdf"].startswith(b"%PDF") for name in files if name.endswith(".svg"))
    methods = _MARKDOWN.render(files[f"{FOLDER}/methods.md"].decode())
    assert "```\n# &lt;b&gt;Mine" in methods
    assert not re.search("<b>|<a |<em>", methods)
    index = list(csv.DictReader(io.StringIO(files["submissions.csv"].decode("utf-8-sig"))))
    assert [int(row["id"]) for row in index] == sorted(board.submissions.values_list("pk", flat=True))
    assert all(re.fullmatch(r"submissions/\d+-[\w.-]+", row["file"]) and files[row["file"]] for row in index)

    # The script, where no site is running or ever was.
    report, home = unpacked(files, tmp_path / "report"), tmp_path / "empty"
    home.mkdir()
    command = [sys.executable, "-I", "-c", _CUT_OFF, report / "reproduce.py", "--json"]
    done = subprocess.run(command, env={"HOME": home}, cwd=home, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    [again] = json.loads(done.stdout)
    for row, record, line in zip(again["rows"], site, rows, strict=True):
        exact = ("rank", "team", "score", "rank_range")
        assert [row[name] for name in exact] == [record[name] for name in exact]
        assert row["interval"] == pytest.approx(record["interval"])
        assert (row["verdict"], row["submission"]) == ("reproduced", int(line["submission"]))

    # It scores, and does not just repeat what it is told.
    recipe = json.loads((path := report / FOLDER / "board.json").read_text())
    first, second, third = recipe["rows"] = [row for row in recipe["rows"] if not row["baseline"]]
    first["score"] += 0.001
    second["entries"][0]["container"] = {"kind": "archive"}
    (report / recipe["files"][third["entries"][0]["sha256"]]).write_text("id\np1\n")
    path.write_text(json.dumps(recipe))
    run = cli("reproduce", report)
    assert run.code == 1
    for words in ("Reproduced 0 of 3 rows", "has the rank 1", "add --run-containers", "has been changed"):
        assert words in run.out


def test_there_is_no_report_before_a_reveal(challenge, olga):
    with pytest.raises(NotAccepted, match="No round has final results"):
        request_bundle(Viewer(olga, challenge), "report", "")


def test_text_stays_text():
    assert as_tex("a--b\n[1] 50%~\\") == r"a-{}-b {[}1{]} 50\%\textasciitilde{}\textbackslash{}"
    assert as_tex("""\"x" ('y') it's""") == "\u201cx\u201d (\u2018y') it's"
    assert as_tex("k≥5") == r"k\ensuremath{\geq}5"
    assert as_markdown_block("````\nx") == "`````text\n````\nx\n`````"


def test_no_name_in_a_picture_touches_a_marker_or_another_name():
    places = {"Team 5": (0.825, 0.812), "li": (0.841, 0.828), "R&D_50% #1": (0.857, 0.838), "hal": (0.813, 0.81)}
    places |= {"A long name at the edge": (0.94, 0.7), "last": (0.473, 0.478)}
    teams = Series(title="Teams", points=[*places.values()], labels=[*places], joined="apart", names_points=True)
    baselines = Series(title="Baselines", points=[(0.49, 0.492), (0.93, 0.92)], labels=["a", "b"], joined="apart")
    figure = figures._plot(Plot(title="", x=Axis(title="x"), y=Axis(title="y"), series=[teams, baselines]))
    figure.draw_without_rendering()
    [axes] = figure.axes
    markers = axes.transData.transform([*teams.points, *baselines.points])
    boxes = {name.get_text(): name.get_window_extent() for name in axes.texts}
    for name, box in boxes.items():
        assert (box.padded(5).count_contains(markers), box.count_overlaps([*boxes.values()])) == (0, 1), name
    assert {"R&D_50% #1", "A long name at the edge", "last"} <= set(boxes)


def test_no_name_in_a_pages_picture_covers_a_marker():
    teams = Series(title="Teams", points=[(0, 0), (1, 1)], labels=["covers", "clear"], names_points=True)
    baselines = Series(title="Baselines", points=[(0.05, 0.05)], labels=["a"])
    html = draw_plot(Plot(title="", x=Axis(title="x"), y=Axis(title="y"), series=[teams, baselines]))
    assert re.findall(r'class="name"[^>]*>(\w+)', html) == ["clear"]


def test_a_long_table_is_continued_and_a_long_name_is_wrapped():
    rows = [(str(rank), "Influence functions with greedy cover" if rank <= 10 else "ada") for rank in range(1, 61)]
    latex = latex_table("Final", "tab:final", "rl", ("Rank", "Team"), rows)
    first, second = map(latex_rows, latex.split(r"\clearpage"))
    assert (len(first[1:]), first[0], second[0]) == (32, "Rank & Team", "Rank & Team")
    assert first[1:] + second[1:] == [" & ".join(row) for row in rows]
    assert r"Influence functions with\\greedy cover" in latex
    assert latex.count(r"\label") == 1


def test_a_reviewed_board_of_reported_times_moves_and_is_reported(db, sent, person, tmp_path, cli):
    source = {"CIFAR10/train/old.json": described(costPerHour=900), "CIFAR10/train/old.tsv": LOG}
    with new_folder(tmp_path / "dawn") as writer:
        IMPORTERS.get("dawnbench")(put(tmp_path / "source", source), writer)
    (challenge := publish_folder(tmp_path / "dawn").challenge).organizers.add(olga := person("olga"))
    challenge.boards().exclude(track__name="cifar10-train").delete()
    board = challenge.boards().get()
    files = {"a.json": described(costPerHour=1), "a.tsv": LOG.replace("0.25", "0.125").encode()}
    send_upload(person("ada"), board, Submission.of_files(files))
    [entry] = reviewed(board)
    finalists.disclose(person("ada"), entry, "We drop easy rows.", "https://a.example", "One laptop")
    finalists.sign_off(olga, entry)
    assert published(board).context["round"].is_revealed

    moved = imported(person("nina"), bundle(olga, challenge, "export"))
    boards = every_board(person("nina"), moved)
    assert boards == every_board(olga, challenge)
    assert boards["round-1/cifar10-train/public/cost_usd"][0]["marks"] == ["reviewed"]

    report = bundle(person("nina"), moved, "report")
    assert b"We drop easy rows." in report["boards/round-1/cifar10-train/methods.md"]
    assert b"| Cost " in report["boards/round-1/cifar10-train/public-by-cost_usd.md"]
    run = cli("reproduce", unpacked(report, tmp_path / "report"))
    assert (run.code, "Reproduced 2 of 2 rows" in run.out, "timed their own runs" in run.out) == (0, True, True)


def test_a_timed_run_is_not_passed_off_as_reproduced(tmp_path):
    track = datajoust.load(timed_digits(tmp_path / "race", "measured")).track()
    stored = StoredTrack(track.version, track.spec.definition(), {})
    entry = reproduction.Entry(submission=1, file_name="a.tar", sha256="0" * 64, container={"kind": "archive"})
    row = reproduction.Row(rank=1, team="ada", baseline=False, submission=1, score=12.5, entries=[entry])
    board = reproduction.FinalBoard(title="", split="private", track=stored, libraries={}, rows=[row], files={})
    [finding] = reproduction.reproduce(tmp_path, board, runs_containers=True)
    assert "its score is a time" in finding.skipped
    assert "its score is a time" in reproduction.limits(board)[0]


def test_its_table_of_submissions_is_the_consoles(finished, challenge, olga, console):
    def by_id(text):
        return {row["id"]: row for row in csv.DictReader(io.StringIO(text.lstrip("\ufeff")))}

    reported = by_id(bundle(olga, challenge, "report")["submissions.csv"].decode())
    exported = by_id(console("console-export-submissions", "csv").text)
    assert reported[str(finished["bob"].pk)]["picked_by"] == "default"
    assert {name: row | {"file": reported[name]["file"]} for name, row in exported.items()} == reported
