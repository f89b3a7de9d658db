"""Puts the demo on a site: challenges with baselines on their boards, and accounts to sign in with."""

import sys
import tempfile
from pathlib import Path

from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.hosting.publishing import publish_folder
from datajoust_challenges.hosting.roles import set_organizer_role
from datajoust_platform.accounts.models import User
from datajoust_platform.demo.challenges import CHALLENGES, write_demo
from datajoust_platform.home import kept_secret
from datajoust_worker.tasks import run_queued_here

PARTICIPANT, ORGANIZER = "demo", "organizer"


def install_demo() -> list[str]:
    """Add what is missing and change nothing else. Returns the lines to print."""
    (_, password), (organizer, organizer_password) = _account(PARTICIPANT), _account(ORGANIZER)
    present = set(Challenge.objects.values_list("name", flat=True))
    if missing := [name for name in CHALLENGES if name not in present]:
        print("Setting up the demo challenges...", file=sys.stderr)
        # Only for an account that the demo made: someone else may have signed up under that name.
        owner = organizer if organizer.check_password(organizer_password) else None
        if owner:
            set_organizer_role(owner)
        for name in missing:
            with tempfile.TemporaryDirectory() as scratch:
                publish_folder(write_demo(name, Path(scratch)), owner)
        run_queued_here()
    return [
        "Sign up there, or sign in as",
        f"  a participant   Username: {PARTICIPANT:<10} Password: {password}",
        f"  the organizer   Username: {ORGANIZER:<10} Password: {organizer_password}",
    ]


def _account(name: str) -> tuple[User, str]:
    password = kept_secret(f"{name}-password", 12)
    user = User.objects.filter(username=name).first()
    user = user or User.objects.create_user(name, password=password, is_vouched_for=True)
    return user, password if user.check_password(password) else "(the one you changed it to)"
