"""Puts the demo on a site: challenges with baselines on their boards, and an account to sign in with."""

import sys
import tempfile
from pathlib import Path

from datajoust.folder.writing import new_folder
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.hosting.publishing import publish_folder
from datajoust_platform.accounts.models import User
from datajoust_platform.demo import speech, vision
from datajoust_platform.home import kept_secret
from datajoust_worker.tasks import run_queued_here

USERNAME = "demo"
CHALLENGES = {"digit-detectors": vision.write, "spoken-commands": speech.write}


def install_demo() -> list[str]:
    """Add what is missing and change nothing else. Returns the lines to print."""
    present = set(Challenge.objects.values_list("name", flat=True))
    if missing := {name: write for name, write in CHALLENGES.items() if name not in present}:
        print("Setting up the demo challenges...", file=sys.stderr)
        for name, write in missing.items():
            with tempfile.TemporaryDirectory() as scratch:
                with new_folder(Path(scratch, name)) as writer:
                    write(writer)
                publish_folder(Path(scratch, name))
        run_queued_here()
    return _sign_in_details()


def _sign_in_details() -> list[str]:
    password = kept_secret("demo-password", 12)
    user = User.objects.filter(username=USERNAME).first() or User.objects.create_user(USERNAME, password=password)
    shown = password if user.check_password(password) else "(the one you changed it to)"
    return ["Sign up there, or sign in with", f"  Username: {USERNAME}", f"  Password: {shown}"]
