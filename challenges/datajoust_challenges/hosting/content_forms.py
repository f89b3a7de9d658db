"""The forms for settings, pages and announcements, by which the API checks these too."""

import re
from typing import Any, Self, cast

from django import forms
from django.conf import settings

from datajoust.folder.hosting_spec import mail_domain
from datajoust.folder.moments import parse_moment, zone_names
from datajoust_challenges.base.forms import Form, MomentField, text_area, title_field, web_address, zone_field
from datajoust_challenges.base.rules import Invalid
from datajoust_challenges.hosting.forms import EditForm, ZonedForm
from datajoust_challenges.hosting.models import Announcement, Challenge

MAX_TEXT = 250_000  # characters, which keeps an exported page under the folder format's limit
_STATES = {
    Challenge.State.DRAFT: "only organizers can see it",
    Challenge.State.UNLISTED: "anyone with the link",
    Challenge.State.PUBLIC: "listed on the home page",
    Challenge.State.INVITATION: "only those whom you invite",
}


def _zone_of(challenge: Challenge) -> str:
    return challenge.zone if challenge.teams_lock else challenge.current_round().zone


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

    def __init__(self, data: Any, challenge: Challenge) -> None:
        def read() -> dict[str, Any]:
            values = {name: getattr(challenge, name) for name in self.base_fields}
            return values | {"email_domains": ", ".join(challenge.email_domains), "zone": _zone_of(challenge)}

        super().__init__(data, challenge, read)

    @classmethod
    def of_changes(cls, changes: dict[str, Any], challenge: Challenge) -> Self:
        """With only the fields that a script names, and the zone."""
        data = {"zone": _zone_of(challenge)} | changes
        if isinstance(domains := data.get("email_domains"), list):
            data["email_domains"] = ", ".join(domains)
        if data.get("teams_lock") and data["zone"] in zone_names():
            try:
                moment = parse_moment(data["teams_lock"], data["zone"], is_end=True)
            except ValueError as error:
                raise Invalid(f"teams_lock: {error}.") from None
            field = cast(MomentField, cls.base_fields["teams_lock"])
            data["teams_lock_0"], data["teams_lock_1"] = field.shown(moment, data["zone"])
        form = cls(data, challenge)
        form.fields = {name: field for name, field in form.fields.items() if name in data}
        return form

    def clean_email_domains(self) -> list[str]:
        try:
            return [mail_domain(one) for one in re.findall(r"[^\s,;]+", self.cleaned_data["email_domains"])]
        except ValueError as error:
            raise forms.ValidationError(f"{error}.") from None


class PageForm(EditForm):
    merges_lines = True
    text = forms.CharField(
        label="Markdown", required=False, max_length=MAX_TEXT, widget=text_area(18, **{"class": "code"})
    )


class AnnouncementForm(Form):
    title = title_field()
    text = forms.CharField(label="Text", help_text="Markdown.", max_length=MAX_TEXT, widget=text_area(6))
    on_site = forms.BooleanField(label="Show it on the challenge's page", required=False, initial=True)
    by_mail = forms.BooleanField(
        label="E-mail it to all participants",
        required=False,
        help_text="An e-mail cannot be taken back.",
        widget=forms.CheckboxInput({"data-confirm": "E-mail it to all participants? That cannot be taken back."}),
    )

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        if not settings.MAIL_IS_CONFIGURED:
            self.fields["by_mail"].disabled = True
            self.fields["by_mail"].help_text = "This site sends no e-mail. Its operator can set that up."

    def clean(self) -> None:
        if self.data.get("by_mail") and not settings.MAIL_IS_CONFIGURED:
            raise forms.ValidationError(self.fields["by_mail"].help_text)
        if not self.cleaned_data.get("on_site") and not self.cleaned_data.get("by_mail"):
            raise forms.ValidationError("Choose the page, e-mail, or both.")


class RewordingForm(EditForm):
    title, text = AnnouncementForm.base_fields["title"], AnnouncementForm.base_fields["text"]

    def __init__(self, data: Any, announcement: Announcement) -> None:
        stored = Announcement.objects.filter(pk=announcement.pk).values("title", "text")
        super().__init__(data, announcement.challenge, lambda: stored.first() or {})
