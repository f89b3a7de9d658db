"""The review"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.review import EntryId
from datajoust.cli.verbs import verb

if TYPE_CHECKING:
    from datajoust.client.participating import Participating
    from datajoust.client.records import Outcome


@verb()
def disclose(
    challenge: Participating,
    entry: EntryId,
    description: Annotated[str, typer.Argument(metavar="TEXT", help="Enough to judge whether it keeps the rules.")],
    code_url: Annotated[str, typer.Option(metavar="URL", help="A link to its code.")],
    system: Annotated[str, typer.Option(metavar="TEXT", help="Where you report times: what it ran on.")] = "",
) -> Outcome:
    """Describe your entry's method. To send a fix, use `datajoust submit --fixes`.

    \b
    Example:
      datajoust participate my-challenge disclose 3 "Margin sampling." --code-url https://example.org/code
    """
    return challenge.disclose(entry, description, code_url, system)
