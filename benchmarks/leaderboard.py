"""A board of 5,000 teams and 100,000 evaluations, on a running site with one web process."""

import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.entries import random_entries
from benchmarks.load import demo_in
from benchmarks.measuring import timed
from benchmarks.sites import Site
from benchmarks.trials import Rows, Trial, run

TEAMS, TURNS = 5000, 5
LONGER_THAN_A_LAG = 1.1  # seconds


def _is_behind(site: Site) -> bool:
    return bool(site.count("change", "true", app="leaderboards"))


def _note_change(site: Site, *, of_all: bool) -> None:
    team = "NULL" if of_all else "(SELECT max(id) FROM teams_team)"
    site.execute(f"INSERT INTO leaderboards_change (board_id, team_id) SELECT min(id), {team} FROM hosting_board")


def _uploads_while_derived(site: Site, folder: Path) -> list[float]:
    """As after a rescoring, no placing is right any more. The site's upkeep notices."""
    entries, times = random_entries(folder, 300, first=10), list[float]()
    site.execute("UPDATE leaderboards_placing SET merit = -merit")
    _note_change(site, of_all=True)
    while _is_behind(site) and entries:
        times.append(timed(partial(site.submit, len(entries), entries.pop()), 1)[0])
        time.sleep(0.2)
    return times


def large(trial: Trial) -> Rows:
    """Work | Median | Slowest"""
    folder = demo_in(trial.scratch)
    with trial.site(folder, teams=20, variables={"DATAJOUST_WEB_PROCESSES": "1"}) as site:

        def read(**query: str) -> float:
            address = f"/challenges/{site.challenge}/leaderboard/"
            return timed(lambda: site.http.get(address, params=query).raise_for_status(), 1)[0]

        def row(title: str, measure: Callable[[], float]) -> list[str]:
            times = [measure() for _ in range(TURNS)]
            return [title, f"{1000 * median(times):,.0f} ms", f"{1000 * max(times):,.0f} ms"]

        def first_sight(*, has_file: bool) -> float:
            site.replace_web_processes()
            if not has_file:
                shutil.rmtree(site.home / "cache/ranks", ignore_errors=True)
            return read()

        def after_a_change(**query: str) -> float:
            _note_change(site, of_all=False)
            time.sleep(LONGER_THAN_A_LAG)
            return read(**query)

        site.await_scores()
        filler = Path(__file__).with_name("large_board.py")
        site.shell(f"import runpy; runpy.run_path({str(filler)!r})['fill']({trial.scaled(TEAMS)})")
        _note_change(site, of_all=True)
        while _is_behind(site):
            time.sleep(0.5)
        time.sleep(13)  # The upkeep sorts a large board's resamples.
        yield row("The first page, in a process that has not seen the board", partial(first_sight, has_file=True))
        yield row("The same, before the upkeep has sorted its resamples", partial(first_sight, has_file=False))
        yield row("The first page again", read)
        yield row("The first page after a change", after_a_change)
        yield row("Sorted by name, after a change", partial(after_a_change, sort="team"))
        for number, entry in enumerate(random_entries(folder, 5)):
            site.submit(number, entry)
        times = _uploads_while_derived(site, folder)
        title = f"An upload while the whole board is derived again, of {len(times)}"
        yield [title, f"{1000 * median(times):,.0f} ms", f"{1000 * max(times):,.0f} ms"]


if __name__ == "__main__":
    run(__doc__, large)
