"""Renaming, archiving and deleting the challenge."""

from functools import partial
from typing import Any

from django import forms
from django.core.validators import RegexValidator
from django.http import HttpResponse
from django.urls import reverse

from datajoust_challenges.base.edit_forms import refreshed
from datajoust_challenges.base.forms import Form
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.console.views.steps import take_step
from datajoust_challenges.hosting import lifecycle
from datajoust_challenges.hosting.forms import EditForm
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.teams.context import READ, WRITE


def name_field(label: str = "Name") -> forms.CharField:
    is_slug = RegexValidator(r"\A[a-z0-9][a-z0-9_-]*\Z", "Use lower-case letters, digits, hyphens or underscores.")
    help_text = "Part of its address: lower-case letters, digits and hyphens."
    return forms.CharField(label=label, max_length=64, help_text=help_text, validators=[is_slug])


class RenameForm(EditForm):
    name = name_field("New name")

    def __init__(self, data: Any, challenge: Challenge) -> None:
        super().__init__(data, challenge, lambda: {"name": refreshed(challenge).name})


@console_view("console-settings", READ + WRITE)
def rename(console: Console) -> HttpResponse:
    challenge, old = console.challenge, console.challenge.name
    form = RenameForm(console.posted(), challenge)
    if form.attempt(lambda data: lifecycle.rename(console.by, challenge, data["name"])):
        said = f"The challenge is now named {challenge.name}. Change the name in your challenge.yaml too."
        return console.done(said, challenge.name != old)
    lead = "Links, kits and commands with the old name go on working, and no other challenge can take it."
    return console.ask(form, f"Rename {old}", "Rename", lead)


@console_view("console-settings", READ + WRITE)
def archive(console: Console) -> HttpResponse:
    action = partial(lifecycle.set_archived, console.by, console.challenge, archived=True)
    lead = "It leaves the home page. Its pages and leaderboards stay, and nothing can change until you unarchive it."
    return take_step(console, action, f"Archive {console.challenge}", "Archive", lead, "The challenge is archived.")


@console_view("console-settings", READ + WRITE)
def unarchive(console: Console) -> HttpResponse:
    action = partial(lifecycle.set_archived, console.by, console.challenge, archived=False)
    lead, done = "It is listed again as before, and any open round takes submissions.", "The challenge is unarchived."
    return take_step(console, action, f"Unarchive {console.challenge}", "Unarchive", lead, done)


@console_view("console-settings", READ + WRITE)
def delete(console: Console) -> HttpResponse:
    name, form = console.challenge.name, Form(console.posted())
    if form.attempt(lambda _: lifecycle.delete(console.by, console.challenge, form.confirmed)):
        return console.done(f"{name} is deleted.", to=reverse("home"))
    return console.ask(
        form, f"Delete {name}", "Delete", "Only a challenge to which no team has submitted can be deleted."
    )
