from typing import Any

from django import forms

from datajoust_challenges.archives.models import Release
from datajoust_challenges.base.edit_forms import refreshed
from datajoust_challenges.base.forms import Form, text_area, title_field
from datajoust_challenges.console.publications import MAX_FOLDER_BYTES
from datajoust_challenges.hosting.forms import EditForm
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.teams.viewer import Viewer

MAX_AUTHORS = 100
NAME = r"^[a-z0-9][a-z0-9_-]{0,63}$"
_SIZE_LIMIT = f"{MAX_FOLDER_BYTES // 2**30} GB"


class AuthorsForm(EditForm):
    authors = forms.CharField(
        required=False,
        widget=text_area(3),
        help_text="One on each line, in order. Without any, the citation names the organizers by their usernames.",
    )

    def __init__(self, data: Any, challenge: Challenge) -> None:
        super().__init__(data, challenge, lambda: {"authors": "\n".join(refreshed(challenge).authors)})

    def clean_authors(self) -> list[str]:
        names = [title_field().clean(line) for line in self.cleaned_data["authors"].splitlines() if line.strip()]
        if len(names) > MAX_AUTHORS:
            raise forms.ValidationError(f"Name at most {MAX_AUTHORS} authors.")
        return names


class ReleaseForm(EditForm):
    licence = title_field("Licence", 100, required=False, help_text="Optional, such as CC-BY-4.0.")

    def __init__(self, data: Any, viewer: Viewer) -> None:
        licences = Release.objects.filter(submission__team__in=viewer.teams).values_list("licence", flat=True)
        super().__init__(data, viewer.challenge, lambda: {"licence": licences.order_by("pk").last() or ""})


class ImportForm(Form):
    export = forms.FileField(
        help_text=f"The zip that another site made. Up to {_SIZE_LIMIT}; import a larger one from the command line.",
        widget=forms.FileInput(
            {"accept": ".zip", "data-max-bytes": MAX_FOLDER_BYTES, "data-too-large": f"It is over {_SIZE_LIMIT}."}
        ),
    )
    name = forms.RegexField(
        NAME,
        strip=True,
        help_text="Part of its address on this site.",
        error_messages={"invalid": "Use at most 64 lower-case letters, digits, hyphens or underscores."},
    )
