from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from datajoust_challenges.hosting.models import Challenge

POSTS_ON_A_PAGE = 25


class Thread(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="threads")
    title = models.CharField(max_length=200, blank=True)  # It is erased with the opening post.
    is_pinned = models.BooleanField(default=False)
    is_locked = models.BooleanField(default=False)  # Only organizers can reply or edit.

    def __str__(self) -> str:
        return self.title or "(Deleted)"

    def get_absolute_url(self) -> str:
        return reverse("thread", args=[self.challenge.name, self.pk])


class Post(models.Model):
    """A deleted one keeps its row, without its text, so that replies keep their places and limits still count it."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="posts")
    is_opening = models.BooleanField(default=False)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    by_organizer = models.BooleanField(default=False)  # as they were when they wrote it
    text = models.TextField(blank=True)  # Markdown; empty once it is deleted
    hidden_reason = models.TextField(blank=True)  # empty unless an organizer has hidden it
    created_at = models.DateTimeField(default=timezone.now)
    edited_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Post {self.pk}"

    def get_absolute_url(self) -> str:
        page = self.thread.posts.filter(pk__lt=self.pk).count() // POSTS_ON_A_PAGE + 1
        return f"{self.thread.get_absolute_url()}{f'?page={page}' * (page > 1)}#post-{self.pk}"
