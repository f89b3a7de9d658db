"""Settings, pages and announcements"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.verbs import Shown, document, facts, table, verb
from datajoust.core.errors import Refused

if TYPE_CHECKING:
    from datajoust.client.organizing import Organizing
    from datajoust.client.records import Outcome

PageName = Annotated[str, typer.Argument(metavar="PAGE", help="overview, rules, data or terms.")]
AnnouncementId = Annotated[int, typer.Argument(metavar="ID", help="As `announcements` lists it.")]
Words = Annotated[str, typer.Argument(metavar="TEXT", help="Markdown.")]
_STATES = "public, unlisted, invitation or draft."
_NEW_TERMS = "Replace the terms? Everyone must accept them again, even if you later put the old text back."
_DOMAINS = "Allowed e-mail domains, with commas between them. Empty: anyone."
_LOCK = "Nobody changes team after this: 2030-01-31 or 2030-01-31T18:00, in the zone. Empty: never."


@verb()
def settings(challenge: Organizing) -> Shown:
    """Show the challenge's settings.

    \b
    Example:
      datajoust organize my-challenge settings
    """
    return facts(challenge.settings())


@verb(name="set")
def change_settings(
    challenge: Organizing,
    state: Annotated[str | None, typer.Option(metavar="S", help=_STATES)] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="Its title.")] = None,
    summary: Annotated[str | None, typer.Option(metavar="TEXT", help="Shown on the home page.")] = None,
    discussion_url: Annotated[str | None, typer.Option(metavar="URL", help="A forum, chat or mailing list.")] = None,
    approval: Annotated[bool | None, typer.Option(help="Whether you approve each participant.")] = None,
    email_domains: Annotated[str | None, typer.Option(metavar="LIST", help=_DOMAINS)] = None,
    team_size: Annotated[int | None, typer.Option(metavar="N", help="Most members in a team.")] = None,
    teams_lock: Annotated[str | None, typer.Option(metavar="TIME", help=_LOCK)] = None,
    zone: Annotated[str | None, typer.Option(metavar="NAME", help="Of --teams-lock, such as Europe/Paris.")] = None,
) -> Outcome:
    """Change settings. Those that you do not name stay as they are.

    \b
    Example:
      datajoust organize my-challenge set --state public --approval --team-size 3
    """
    return challenge.change_settings(
        state=state,
        title=title,
        summary=summary,
        discussion_url=discussion_url,
        needs_approval=approval,
        email_domains=email_domains,
        team_size=team_size,
        teams_lock=teams_lock,
        zone=zone,
    )


@verb()
def page(challenge: Organizing, name: PageName) -> Shown:
    """Print a page's Markdown.

    \b
    Example:
      datajoust organize my-challenge page rules
    """
    text = challenge.page(name)
    return document({"name": name, "text": text}, text)


@verb(ask=lambda name, **_: _NEW_TERMS if name.lower() == "terms" else "")
def set_page(
    challenge: Organizing,
    name: PageName,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Its new Markdown.")],
) -> Outcome:
    """Replace a page. New terms must be accepted by everyone before they submit again.

    \b
    Example:
      datajoust organize my-challenge set-page rules rules.md
    """
    from datajoust.data.text import Malformed, decode

    try:
        return challenge.set_page(name, decode(file.read_bytes()))
    except Malformed as fault:
        raise Refused(f"{file} cannot be read: {fault}.") from None


@verb()
def announcements(challenge: Organizing) -> Shown:
    """List the latest announcements.

    \b
    Example:
      datajoust organize my-challenge announcements
    """
    return table(challenge.announcements(), {"Id": "id", "Made": "created_at", "Title": "title"}, "There are none.")


@verb(ask=lambda mail, **_: "E-mail it to all participants? That cannot be taken back." if mail else "")
def announce(
    challenge: Organizing,
    text: Words,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="Default: the first words of the text.")] = None,
    mail: Annotated[bool, typer.Option("--mail", help="E-mail it to all participants too.")] = False,
    page: Annotated[bool, typer.Option(help="Whether the challenge's page shows it.")] = True,
) -> Outcome:
    """Tell the participants something.

    \b
    Example:
      datajoust organize my-challenge announce "The deadline is now Friday." --mail
    """
    return challenge.announce(text, title=title, on_site=page, by_mail=mail)


@verb()
def replace_announcement(
    challenge: Organizing,
    announcement: AnnouncementId,
    text: Words,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="Default: as it is.")] = None,
) -> Outcome:
    """Correct an announcement on the page. Nothing is e-mailed.

    \b
    Example:
      datajoust organize my-challenge replace-announcement 3 "The deadline is now Monday."
    """
    return challenge.replace_announcement(announcement, text, title=title)


@verb(ask="Remove announcement {announcement}?")
def remove_announcement(challenge: Organizing, announcement: AnnouncementId) -> Outcome:
    """Take an announcement off the page.

    \b
    Example:
      datajoust organize my-challenge remove-announcement 3
    """
    return challenge.remove_announcement(announcement)
