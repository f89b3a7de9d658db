"""Puts the demo on a site: challenges with baselines on their boards, and an account to sign in with."""

import sys
import tempfile
from pathlib import Path

from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.hosting.publishing import publish_folder
from datajoust_platform.accounts.models import User
from datajoust_platform.demo.challenges import CHALLENGES, write_demo
from datajoust_platform.home import kept_secret
from datajoust_worker.tasks import run_queued_here

USERNAME = "demo"


def install_demo() -> list[str]:
    """Add what is missing and change nothing else. Returns the lines to print."""
    present = set(Challenge.objects.values_list("name", flat=True))
    if missing := [name for name in CHALLENGES if name not in present]:
        print("Setting up the demo challenges...", file=sys.stderr)
        for name in missing:
            with tempfile.TemporaryDirectory() as scratch:
                publish_folder(write_demo(name, Path(scratch)))
        run_queued_here()
    return _sign_in_details()


def _sign_in_details() -> list[str]:
    password = kept_secret("demo-password", 12)
    user = User.objects.filter(username=USERNAME).first() or User.objects.create_user(USERNAME, password=password)
    shown = password if user.check_password(password) else "(the one you changed it to)"
    return ["Sign up there, or sign in with", f"  Username: {USERNAME}", f"  Password: {shown}"]
