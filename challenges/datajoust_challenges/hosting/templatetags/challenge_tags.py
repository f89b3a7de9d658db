from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

import nh3
from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timeuntil
from markdown_it import MarkdownIt

from datajoust.results import Measure, dollars
from datajoust_challenges.hosting.consequences import ending_of

register = template.Library()
register.filter("ending", ending_of)

# Without images, since pages load nothing from another host. Raw HTML is shown as text.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")


@register.filter
def markdown(text: str) -> SafeString:
    return mark_safe(nh3.clean(_MARKDOWN.render(text), link_rel="noopener noreferrer nofollow"))


@register.filter
def figure(value: float | None, measure: Measure) -> str:
    return "\N{EN DASH}" if value is None else measure.format(value)


@register.filter
def along(value: float, scale: tuple[float, float]) -> str:
    """Its place between the two ends, for a drawing."""
    low, high = scale
    return f"{(value - low) / (high - low) if high > low else 0.5:.1%}"


@register.filter
def seconds(value: float | None) -> str:
    return "\N{EN DASH}" if value is None else f"{value:,.2f}\N{NO-BREAK SPACE}s"


@register.filter(name="dollars")
def cost(value: float | None) -> str:
    return "\N{EN DASH}" if value is None else dollars(value)


@register.filter
def moment(value: datetime) -> SafeString:
    """In UTC as served. A script rewrites it in the reader's zone."""
    utc = value.astimezone(UTC)
    return format_html('<time datetime="{}">{}</time>', utc.isoformat(), f"{utc.day} {utc:%b %Y, %H:%M} UTC")


@register.filter
def countdown(value: datetime) -> SafeString:
    """A moment and, while it is ahead, the time left, which a script keeps running."""
    if (seconds := (value - timezone.now()).total_seconds()) <= 0:
        return moment(value)
    return format_html(
        '{} <span data-seconds-left="{}">(in {})</span>', moment(value), f"{seconds:.1f}", timeuntil(value)
    )


@register.filter
def deadline(value: datetime, zone: str) -> SafeString:
    """An end that was entered as a bare date says so."""
    if (local := value.astimezone(ZoneInfo(zone))).time() != time.max:
        return countdown(value)
    return format_html("{}, the end of {} in {}", countdown(value), f"{local.day} {local:%B}", zone)


@register.filter
def move(places: int) -> SafeString:
    if not places:
        return mark_safe('<span class="muted" role="img" aria-label="no move">&ndash;</span>')
    way, arrow = ("up", "▲") if places > 0 else ("down", "▼")
    return format_html('<span class="{0}" role="img" aria-label="{0} {1}">{2} {1}</span>', way, abs(places), arrow)
