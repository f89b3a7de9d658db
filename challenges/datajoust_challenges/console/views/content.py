"""Settings, pages and announcements."""

from typing import Any

from django.db.models import Count
from django.http import Http404, HttpResponse
from django.urls import reverse

from datajoust.core.errors import counted
from datajoust.folder.hosting_spec import Pages
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.hosting import services
from datajoust_challenges.hosting.content_forms import AnnouncementForm, PageForm, RewordingForm, SettingsForm
from datajoust_challenges.teams import organizers
from datajoust_challenges.teams.context import READ, WRITE


@console_view("console-settings", READ + WRITE)
def change_settings(console: Console) -> HttpResponse:
    challenge = console.challenge

    def save(data: dict[str, Any]) -> None:
        zone = data["zone"] if data["teams_lock"] else challenge.zone  # It is of that time alone.
        services.change_settings(console.by, challenge, **data | {"zone": zone})

    form = SettingsForm(console.posted(), challenge)
    if form.initial["zone"] == "UTC" and not challenge.teams_lock:
        form.suggest_readers_zone(keeps_moments=False)
    if form.attempt(save):
        return console.done("The settings are saved.", form.has_changed_anything)
    return console.show("settings", form=form, heading="Settings", button="Save settings")


@console_view("console-pages", READ + WRITE)
def change_page(console: Console, page: str = "overview") -> HttpResponse:
    if page not in Pages.model_fields:
        raise Http404
    challenge = console.challenge
    form = PageForm(console.posted(), challenge, lambda: {"text": challenge.page(page)})
    if "preview" not in console.request.POST and form.attempt(
        lambda data: services.change_page(console.by, challenge, page, data["text"])
    ):
        address = reverse("console-page", args=[challenge.name, page])
        return console.done("The page is saved.", form.has_changed_anything, to=address)
    versions = challenge.terms.annotate(accepted=Count("acceptances")).order_by("-number") if page == "terms" else []
    return console.show("pages", form=form, pages=list(Pages.model_fields), name=page, versions=versions)


@console_view("console-announcements", READ + WRITE)
def announcements(console: Console) -> HttpResponse:
    form = AnnouncementForm(console.posted())
    if form.attempt(lambda data: organizers.announce(console.by, console.challenge, **data)):
        mailed = f" {counted(form.outcome, 'e-mail')} queued." if form.cleaned_data["by_mail"] else ""
        has_readers = form.cleaned_data["on_site"] or form.outcome
        return console.done(f"Announced.{mailed}", has_readers, "No participant has an address, so nobody was told.")
    return console.show("announcements", form=form)


@console_view("console-announcements", READ + WRITE)
def replace_announcement(console: Console, announcement_id: int) -> HttpResponse:
    found = organizers.find_announcement(console.challenge, announcement_id)
    form = RewordingForm(console.posted(), found)
    if form.attempt(lambda data: organizers.replace_announcement(console.by, found, **data)):
        return console.done("The announcement is replaced.", form.has_changed_anything)
    return console.ask(form, "Replace the announcement", "Replace it", "It keeps its date. Nothing is e-mailed.")


@console_view("console-announcements", WRITE)
def remove_announcement(console: Console, announcement_id: int) -> HttpResponse:
    was_there = organizers.remove_announcement(console.by, console.challenge, announcement_id)
    return console.done("The announcement is removed.", was_there, "That announcement is no longer there.")
