"""Settings that are valid, and probably not what was meant. The server's commands print these at their start."""

import os
from collections.abc import Iterator
from difflib import get_close_matches
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks

from datajoust_platform import environment as env

TAG = "datajoust"
_PREFIX = "DATAJOUST_"
_OF_CLIENTS_AND_WORKERS = {"URL", "TOKEN", "WORKER_NAME", "WORKER_TOKEN"}
_OF_PROVIDERS = {"GITHUB_SECRET": "GITHUB_CLIENT_ID"} | {
    f"OIDC_{name}": "OIDC_URL" for name in ("CLIENT_ID", "SECRET", "NAME")
}
_NEEDS = _OF_PROVIDERS | {"S3_ENDPOINT_URL": "S3_BUCKET", "EMAIL_FROM": "EMAIL_URL"}


def _doubts() -> Iterator[tuple[str, str]]:
    known = env.asked | _NEEDS.keys() | _OF_CLIENTS_AND_WORKERS
    for name in sorted({one.removeprefix(_PREFIX) for one in os.environ if one.startswith(_PREFIX)} - known):
        for meant in get_close_matches(name.upper(), known, n=1, cutoff=0.75):
            yield f"{_PREFIX}{name} is no setting.", f"Did you mean {_PREFIX}{meant}?"
    for name, needed in _NEEDS.items():
        if env.text(name) and not env.text(needed):
            yield f"{_PREFIX}{name} has no effect.", f"Set {_PREFIX}{needed} too."
    for name, least in {"SECRET_KEY": 50, "METRICS_TOKEN": 16}.items():
        if 0 < len(env.text(name)) < least:
            yield f"{_PREFIX}{name} has fewer than {least} characters.", "`openssl rand -hex 32` makes a good one."
    if urlsplit(settings.SITE_URL).path:
        yield f"{_PREFIX}SITE_URL has a path.", "The site is served at the root of a host; give it one of its own."
    if settings.SITE_URL.startswith("https:") and settings.S3_PUBLIC_URL.startswith("http:"):
        yield f"{_PREFIX}S3_PUBLIC_URL has no TLS.", "Browsers block such downloads from an https site; use https."
    if settings.SITE_URL and settings.DEBUG:
        yield f"{_PREFIX}DEBUG is on.", "Its error pages can show hidden data; turn it off on a public site."


def doubtful_settings(**_: object) -> list[checks.CheckMessage]:
    return [checks.Warning(doubt, hint, id="datajoust.W001") for doubt, hint in _doubts()]
