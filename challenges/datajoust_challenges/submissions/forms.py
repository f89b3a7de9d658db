from typing import Any

from django import forms
from django.conf import settings

from datajoust_challenges.base.forms import Form, text_area, title_field, web_address
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.forms import EditForm
from datajoust_challenges.submissions.models import Submission
from datajoust_challenges.submissions.sources import EntrySource
from datajoust_challenges.submissions.uploads import About, Incoming
from datajoust_challenges.teams.viewer import Viewer


class AboutForm(Form):
    method = title_field("Method name", max_length=100, required=False, help_text="Shown on the leaderboard.")
    description = forms.CharField(
        max_length=5000, required=False, widget=text_area(3), help_text="For your team and the organizers."
    )
    code_url = web_address("Code link", "Shown on the leaderboard once the round has closed.")


class DescriptionForm(EditForm, AboutForm):
    def __init__(self, data: Any, submission: Submission) -> None:
        self.submission = submission
        stored = Submission.objects.filter(pk=submission.pk).values(*self.base_fields)
        super().__init__(data, submission.challenge, stored.get)


class SubmitForm(AboutForm):
    notify = forms.BooleanField(label="E-mail me when it is done", required=False)

    def __init__(self, source: EntrySource, *args: Any) -> None:
        super().__init__(*args)
        self._source, self.fields = source, source.form_fields() | self.fields
        if not settings.MAIL_IS_CONFIGURED:
            del self.fields["notify"]

    def incoming(self, sender: Viewer) -> Incoming:
        upload, reference = self.cleaned_data["upload"], self.cleaned_data.get("reference")
        if bool(upload) == bool(reference):
            raise NotAccepted("Either choose a file, or name an image in a registry.")
        name, file = upload or (str(reference), None)
        return self._source.take(name, file, self.cleaned_data.get("mlcube"), sender)

    @property
    def about(self) -> About:
        return About(**{name: text for name, text in self.cleaned_data.items() if name in self.base_fields})
