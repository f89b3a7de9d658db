import pytest

from datajoust_challenges.hosting.signals import note_change
from datajoust_challenges.submissions.services import decisions
from datajoust_worker.tasks import run_queued_here
from tests.support.site import ago, change


@pytest.fixture
def played(board, challenge, submit, olga):
    """Three ranked teams and the baselines. Returns each team's last submission."""
    change(board.round, final_picks=2)
    picked = {"ada": range(4), "bob": range(3, 9), "eve": range(12)}
    submit("ada", range(20, 26))
    sent = {name: submit(name, rows).submission for name, rows in picked.items()}
    cheat = submit("mallory", range(14)).submission
    run_queued_here()
    decisions.set_disqualified(olga, cheat, "Copied", disqualified=True)
    return sent


@pytest.fixture
def finished(played, board):
    change(board.round, closes_at=ago(), reveal_at=ago())
    note_change([board])
    return played
