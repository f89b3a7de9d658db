"""Settings, pages and announcements."""

import re
from typing import Any

from django import forms
from django.conf import settings
from django.db.models import Count
from django.http import Http404, HttpResponse
from django.urls import reverse

from datajoust.core.errors import counted
from datajoust.folder.hosting_spec import Pages, mail_domain
from datajoust_challenges.audit.log import Action
from datajoust_challenges.base.forms import Form, MomentField, text_area, title_field, web_address, zone_field
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.hosting import services
from datajoust_challenges.hosting.forms import EditForm, ZonedForm
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.teams import organizers
from datajoust_challenges.teams.context import READ, WRITE

MAX_TEXT = 250_000  # characters, which keeps an exported page under the folder format's limit
_STATES = {
    Challenge.State.DRAFT: "only organizers can see it",
    Challenge.State.UNLISTED: "anyone with the link",
    Challenge.State.PUBLIC: "listed on the home page",
    Challenge.State.INVITATION: "only those whom you invite",
}


class SettingsForm(ZonedForm):
    state = forms.ChoiceField(
        label="Who can see it",
        choices=[(state, f"{state.label}: {text}") for state, text in _STATES.items()],
        widget=forms.RadioSelect,
    )
    title = title_field()
    summary = forms.CharField(max_length=2000, required=False, widget=text_area(2))
    discussion_url = web_address("Discussion link", "A forum, chat or mailing list.")
    needs_approval = forms.BooleanField(label="Approve each participant", required=False)
    email_domains = forms.CharField(
        label="Allowed e-mail domains",
        required=False,
        help_text="Such as example.edu. Subdomains count, and the address must be verified. Empty: anyone.",
    )
    team_size = forms.IntegerField(label="Most members in a team", min_value=1, max_value=1000)
    teams_lock = MomentField(
        label="Teams lock", is_end=True, required=False, help_text="Nobody changes team after this."
    )
    zone = zone_field()

    def clean_email_domains(self) -> list[str]:
        try:
            return [mail_domain(one) for one in re.findall(r"[^\s,;]+", self.cleaned_data["email_domains"])]
        except ValueError as error:
            raise forms.ValidationError(f"{error}.") from None


@console_view("console-settings", READ + WRITE)
def change_settings(console: Console) -> HttpResponse:
    challenge = console.challenge

    def read() -> dict[str, Any]:
        values = {name: getattr(challenge, name) for name in SettingsForm.base_fields}
        zone = challenge.zone if challenge.teams_lock else challenge.current_round().zone
        return values | {"email_domains": ", ".join(challenge.email_domains), "zone": zone}

    def save(data: dict[str, Any]) -> None:
        zone = data["zone"] if data["teams_lock"] else challenge.zone  # It is of that time alone.
        services.change_settings(console.by, challenge, **data | {"zone": zone})

    form = SettingsForm(console.posted(), challenge, read)
    if form.initial["zone"] == "UTC" and not challenge.teams_lock:
        form.suggest_readers_zone(keeps_moments=False)
    if form.attempt(save):
        return console.done("The settings are saved.", form.has_changed_anything)
    return console.show("settings", form=form, heading="Settings", button="Save settings")


class PageForm(EditForm):
    merges_lines = True
    text = forms.CharField(
        label="Markdown", required=False, max_length=MAX_TEXT, widget=text_area(18, **{"class": "code"})
    )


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


class AnnouncementForm(Form):
    title = title_field()
    text = forms.CharField(label="Text", help_text="Markdown.", max_length=MAX_TEXT, widget=text_area(6))
    on_site = forms.BooleanField(label="Show it on the challenge's page", required=False, initial=True)
    by_mail = forms.BooleanField(label="E-mail it to all participants", required=False)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        if not settings.MAIL_IS_CONFIGURED:
            self.fields["by_mail"].disabled = True
            self.fields["by_mail"].help_text = "This site sends no e-mail. Its operator can set that up."

    def clean(self) -> None:
        if not self.cleaned_data.get("on_site") and not self.cleaned_data.get("by_mail"):
            raise forms.ValidationError("Choose the page, e-mail, or both.")


@console_view("console-announcements", READ + WRITE)
def announcements(console: Console) -> HttpResponse:
    form = AnnouncementForm(console.posted())
    if form.attempt(lambda data: organizers.announce(console.by, console.challenge, **data)):
        mailed = f" {counted(form.outcome, 'e-mail')} queued." if form.cleaned_data["by_mail"] else ""
        has_readers = form.cleaned_data["on_site"] or form.outcome
        return console.done(f"Announced.{mailed}", has_readers, "No participant has an address, so nobody was told.")
    return console.show("announcements", form=form)


@console_view("console-announcements", WRITE)
def remove_announcement(console: Console, announcement_id: int) -> HttpResponse:
    with locked(challenge := console.challenge):
        if found := challenge.announcements.filter(pk=announcement_id).first():
            organizers.remove_announcement(console.by, found)
        elif not challenge.events.filter(action=Action.ANNOUNCEMENT_REMOVED).exists():
            raise Http404
    return console.done("The announcement is removed.", found, "That announcement is no longer there.")
