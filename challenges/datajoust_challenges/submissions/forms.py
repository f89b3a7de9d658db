from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from datajoust import Rejected
from datajoust.errors import printable
from datajoust.formats.archives import MAX_BYTES, ORDINARY
from datajoust.submission import Submission
from datajoust_challenges.forms import Form, text_area, title_field, web_address
from datajoust_challenges.submissions.intake import About

TOO_LARGE = f"A submission is at most {ORDINARY.size}."


class _SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class UploadField(forms.Field):
    """One file, or several that are then packed into one zip."""

    widget = _SeveralFilesInput(attrs={"data-max-bytes": MAX_BYTES, "data-too-large": TOO_LARGE})
    default_error_messages = {"required": "Choose a file to upload."}

    def to_python(self, value: Any) -> Submission | None:
        uploads: list[UploadedFile[bytes]] = value or []
        if not uploads:
            return None
        if sum(upload.size or 0 for upload in uploads) > MAX_BYTES:
            raise forms.ValidationError(TOO_LARGE)
        files = {printable(upload.name or "file"): upload.read() for upload in uploads}
        if len(files) < len(uploads):
            raise forms.ValidationError("Two of the files have the same name.")
        try:
            return Submission.of_files(files)
        except Rejected:
            raise forms.ValidationError(TOO_LARGE) from None


class AboutForm(Form):
    method = title_field("Method name", max_length=100, required=False, help_text="Shown on the leaderboard.")
    description = forms.CharField(
        max_length=5000, required=False, widget=text_area(3), help_text="For your team and the organizers."
    )
    code_url = web_address("Code link", "Shown on the leaderboard once the round has closed.")


class SubmitForm(AboutForm):
    upload = UploadField(label="Your submission", help_text=f"One file, several, or a zip. Up to {ORDINARY.size}.")
    notify = forms.BooleanField(label="E-mail me when it is done", required=False)
    field_order = ["upload"]

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        if not settings.MAIL_IS_CONFIGURED:
            del self.fields["notify"]

    @property
    def about(self) -> About:
        return About(**{name: value for name, value in self.cleaned_data.items() if name != "upload"})
