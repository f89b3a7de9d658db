from typing import Any

from django import forms
from django.utils.text import normalize_newlines

from datajoust_challenges.base.edit_forms import refreshed
from datajoust_challenges.base.forms import Form, text_area, title_field
from datajoust_challenges.discussion.models import Post
from datajoust_challenges.hosting.forms import EditForm
from datajoust_challenges.hosting.templatetags.challenge_tags import markdown

MAX_CHARACTERS = 10_000
# A few characters can ask for thousands of empty cells, or repeat a long link. The first is slow even to try.
_MAX_CELLS, _MAX_HTML = 5000, 10 * MAX_CHARACTERS
_HELP = f"Markdown, without images, up to {MAX_CHARACTERS:,} characters."


class _TextField(forms.CharField):
    def __init__(self, label: str) -> None:
        super().__init__(label=label, max_length=MAX_CHARACTERS, widget=text_area(7), help_text=_HELP)

    def to_python(self, value: Any) -> str:
        return normalize_newlines(super().to_python(value) or "")  # A browser sends two characters for each.

    def clean(self, value: Any) -> str:
        lines = (text := str(super().clean(value))).split("\n")
        cells = len(lines) * max((line.count("|") for line in lines if "-" in line), default=0)
        if cells > _MAX_CELLS or len(markdown(text)) > _MAX_HTML:
            raise forms.ValidationError("This would be too large to show. Shorten its tables and links.")
        return text


class ReplyForm(Form):
    text = _TextField("Your reply")


class ThreadForm(Form):
    title = title_field()
    text = _TextField("Text")


class ChangeForm(ThreadForm):
    title = title_field(required=False)


class EditPostForm(EditForm, ThreadForm):
    def __init__(self, data: Any, post: Post) -> None:
        def read() -> dict[str, str]:
            return {"text": refreshed(post).text} | ({"title": refreshed(post.thread).title} if post.is_opening else {})

        super().__init__(data, post.thread.challenge, read)
        if not post.is_opening:
            del self.fields["title"]


class HideForm(Form):
    reason = title_field("Reason", 500, help_text="Its author and the audit log get it.")
