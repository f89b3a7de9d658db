"""The folder that holds an embedded site's database, files and secrets."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

CACHE_NAME = "cache"
DATABASE_FILE = "datajoust.sqlite3"
SECRET_KEY_FILE = "secret-key"


def home_folder() -> Path:
    home = Path(os.environ.get("DATAJOUST_HOME") or user_data_path("datajoust")).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def keep_secret(name: str, text: str) -> None:
    partial = (path := home_folder() / name).with_suffix(".partial")
    partial.touch(mode=0o600)
    partial.write_text(text)
    partial.rename(path)


def kept_secret(name: str, length: int) -> str:
    """Random text that is made once and then read back, by its owner alone."""
    path = home_folder() / name
    if not path.exists():
        with FileLock(home_folder() / "secrets.lock"):
            if not path.exists():
                keep_secret(name, secrets.token_urlsafe(length))
    return path.read_text().strip()
