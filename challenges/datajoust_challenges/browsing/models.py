from django.db import models

from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.jobs.models import Job


class RowMap(Job):
    """Places every row of a file of vectors on a plane."""

    task_name = "datajoust.draw_map"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="row_maps")
    vectors = models.CharField(max_length=64)  # the file's hash
    places = models.CharField(max_length=64, blank=True)  # the hash of an .npy file with each row's x and y

    class Meta:
        constraints = [models.UniqueConstraint(fields=["challenge", "vectors"], name="one_map_per_vectors")]

    def __str__(self) -> str:
        return "map"
