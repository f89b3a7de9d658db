from django.db import models

from datajoust.data import submission as scoring
from datajoust.harvest import merging
from datajoust.results import SPLITS
from datajoust_challenges.base.blobs import read_blob
from datajoust_challenges.hosting.builds import Build
from datajoust_challenges.hosting.models import Board, TrackVersion
from datajoust_challenges.jobs.models import Job
from datajoust_challenges.submissions.models import Submission


def as_sent(submission: Submission, version: TrackVersion) -> scoring.Submission:
    content = read_blob(submission.sha256, submission.stored_in)
    return scoring.Submission(submission.file_name, content, version.scorer.description.limits)


class Consensus(Job):
    """Merges the submissions of a closed board's best teams. A board's newest one is in use, unless cancelled."""

    task_name = "datajoust.make_consensus"

    board = models.ForeignKey(Board, models.CASCADE, related_name="consensuses")
    version = models.ForeignKey(TrackVersion, models.CASCADE, related_name="+")
    split = models.CharField(max_length=16, choices=[(split, split) for split in SPLITS])  # that ranked the teams
    merged = models.JSONField()  # the ids of their submissions, best first
    # The outcome: an organizers' trial, which is scored as any other, and the hash of its records as Parquet.
    submission = models.ForeignKey(Submission, models.SET_NULL, null=True, blank=True, related_name="+")
    records = models.CharField(max_length=64, blank=True)
    refusal = models.TextField(blank=True)  # why the merged answer is not valid, if so
    licence = models.CharField(max_length=200, blank=True)
    credit = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Consensus of {self.board}"

    def sources(self) -> list[Submission]:
        """Best first. Teams are named as they are now, so that a deleted account is anonymous here too."""
        found = Submission.objects.select_related("team").in_bulk(self.merged)
        return [found[pk] for pk in self.merged]

    @property
    def origin(self) -> str:
        teams = "the best team" if len(self.merged) == 1 else f"the {len(self.merged)} best teams"
        where = f'the {self.split} leaderboard of the track "{self.board.track}" in {self.board.round}'
        return f"This is the consensus of {teams} on {where}."

    # As a later round's baseline, it is a `StandIn`.

    withheld = "Its answers are not given out, because they are other teams' answers to tasks that are still in play."

    def note(self) -> scoring.Submission:
        return scoring.Submission("about-this-baseline.txt", f"{self.origin}\n{self.withheld}\n".encode())

    def scored(self) -> Submission:
        assert self.submission is not None
        return self.submission

    def answers(self) -> scoring.Submission:
        return as_sent(self.scored(), self.version)

    def why_unfit(self, version: TrackVersion) -> str:
        return merging.why_unfit(self.answers(), self.version.scorer, version.warm_scorer)


class ConsensusBaseline(models.Model):
    """A consensus that is entered on a later round's board."""

    consensus = models.ForeignKey(Consensus, models.CASCADE, related_name="baselines")
    board = models.ForeignKey(Board, models.CASCADE, related_name="consensus_baselines")
    name = models.CharField(max_length=150)  # of its baseline run and its team

    class Meta:
        constraints = [models.UniqueConstraint(fields=["board", "name"], name="one_consensus_baseline_per_name")]

    def __str__(self) -> str:
        return self.name


class DatasetExport(Build):
    task_name = "datajoust.export_consensus"

    consensus = models.ForeignKey(Consensus, models.PROTECT, related_name="+")
    about = models.JSONField()  # the fields of `croissant.About`

    def __str__(self) -> str:
        return "dataset"
