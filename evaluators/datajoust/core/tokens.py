"""The secrets of accounts and workers. A site stores only their hashes."""

import hashlib
import secrets

ACCOUNT_PREFIX, WORKER_PREFIX = "djt_", "djw_"


def new_secret(prefix: str) -> str:
    return f"{prefix}{secrets.token_urlsafe(32)}"


def digest_of(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
