"""The command that lets a site fetch a private image."""

from typing import Annotated

import typer

from datajoust.cli.online import ChallengeName, ask_secret, connected, say
from datajoust.core.errors import Refused


def registry_login(
    challenge: ChallengeName,
    registry: Annotated[str, typer.Argument(metavar="REGISTRY", help="Its host.")],
    username: Annotated[str | None, typer.Option(metavar="NAME", help="Your name at that registry.")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Have the site delete your login.")] = False,
) -> None:
    """Let the site fetch your private images. The access token comes from standard input or a prompt.

    \b
    Example:
      datajoust registry-login spoken-commands registry.example.org --username ada
    """
    if forget == bool(username):
        raise Refused("Give either --username or --forget.")
    with connected() as client:
        if not username:
            client.forget_registry_login(challenge, registry)
            say(f"The site has no login of yours for {registry}.")
        elif password := ask_secret("Access token (use one that can only read your image)", may_have_lines=True):
            client.save_registry_login(challenge, registry, username, password)
            say(f"Saved. `datajoust submit --from-registry` now takes your private images in {registry}.")
        else:
            raise Refused("No access token was given.")
