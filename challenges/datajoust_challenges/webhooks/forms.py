from django import forms

from datajoust_challenges.base.forms import Form
from datajoust_challenges.webhooks.models import Event


class WebhookForm(Form):
    name = forms.CharField(max_length=64, help_text="Letters, digits and hyphens, such as team-chat.")
    url = forms.CharField(label="Address", max_length=2000, help_text="It gets a POST with JSON for each event.")
    events = forms.MultipleChoiceField(
        choices=Event,
        required=False,
        error_messages={"invalid_choice": f"%(value)s is none of {', '.join(Event.values)}."},
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none to get them all.",
    )
