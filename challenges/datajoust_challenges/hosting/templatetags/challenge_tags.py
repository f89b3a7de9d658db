from datetime import UTC, datetime

import nh3
from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from datajoust.results import Measure

register = template.Library()

# Without images, since pages load nothing from another host. Raw HTML is shown as text.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")


@register.filter
def markdown(text: str) -> SafeString:
    return mark_safe(nh3.clean(_MARKDOWN.render(text), link_rel="noopener noreferrer nofollow"))


@register.filter
def figure(value: float | None, measure: Measure) -> str:
    return "\N{EN DASH}" if value is None else measure.format(value)


@register.filter
def moment(value: datetime) -> SafeString:
    """In UTC as served. A script rewrites it in the reader's zone."""
    utc = value.astimezone(UTC)
    return format_html('<time datetime="{}">{}</time>', utc.isoformat(), f"{utc.day} {utc:%b %Y, %H:%M} UTC")
