"""The secrets of accounts and workers. A site stores only their hashes."""

import hashlib
import re
import secrets

from datajoust.core.errors import Refused, quoted

ACCOUNT_PREFIX, WORKER_PREFIX = "djt_", "djw_"


def new_secret(prefix: str) -> str:
    return f"{prefix}{secrets.token_urlsafe(32)}"


def digest_of(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def plain_name(text: str, what: str, example: str) -> str:
    """One that can stand in an address."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name := text.strip().lower()):
        raise Refused(f"{quoted(text)} cannot name {what}. Use up to 64 letters, digits and hyphens, as in {example}.")
    return name


def worker_name(text: str) -> str:
    return plain_name(text, "a worker", "lab-gpu")
