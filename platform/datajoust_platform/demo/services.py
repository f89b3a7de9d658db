"""Puts the demo on a site: challenges with baselines on their boards, and accounts to sign in with."""

import sys

from django.conf import settings

from datajoust_challenges.hosting.folders import publish_folder, scratch_folder
from datajoust_challenges.hosting.lookups import challenge_named
from datajoust_challenges.hosting.services import set_organizer_role
from datajoust_challenges.submissions.models import BaselineRun
from datajoust_platform.accounts.models import User
from datajoust_platform.demo.challenges import CHALLENGES, PROMPTING, READY_AT_ONCE, write_demo
from datajoust_platform.demo.generator import HOW_TO_ENABLE
from datajoust_platform.home import kept_secret
from datajoust_worker.tasks import run_queued_here

PARTICIPANT, ORGANIZER, RATER = "demo", "organizer", "rater"


def install_demo() -> list[str]:
    """Add what is missing and change nothing else. Returns the lines to print."""
    chat = next((name for name, generator in settings.GENERATORS.items() if generator.medium == "text"), None)
    roles = {"a participant": PARTICIPANT, "the organizer": ORGANIZER} | ({"a rater": RATER} if chat else {})
    accounts = {name: _account(name) for name in roles.values()}
    # Roles go only to accounts that the demo made: someone else may have signed up under such a name.
    ours = {name: user for name, (user, password) in accounts.items() if user.check_password(password)}
    if missing := [name for name in (*CHALLENGES, *([PROMPTING] if chat else [])) if not challenge_named(name)]:
        print("Setting up the demo challenges...", file=sys.stderr)
        if owner := ours.get(ORGANIZER):
            set_organizer_role(owner)
        for name in missing:
            with scratch_folder() as scratch:
                challenge = publish_folder(write_demo(name, scratch, chat), owner).challenge
            if name == PROMPTING and RATER in ours:
                from datajoust_challenges.prompting.ratings import appoint  # A site need not have this feature.

                appoint(None, challenge, ours[RATER])
            if name in READY_AT_ONCE:
                run_queued_here()
            else:  # Baselines take most of the time. These fill their boards whenever no visitor waits for the worker.
                BaselineRun.objects.filter(board__round__challenge=challenge).update(in_background=True)
    return [
        "Sign up there, or sign in as",
        *(f"  {role:<15} Username: {name:<10} Password: {accounts[name][1]}" for role, name in roles.items()),
        *([] if chat else [HOW_TO_ENABLE]),
    ]


def _account(name: str) -> tuple[User, str]:
    password = kept_secret(f"{name}-password", 12)
    user = User.objects.filter(username=name).first()
    user = user or User.objects.create_user(name, password=password, is_vouched_for=True)
    return user, password if user.check_password(password) else "(the one you changed it to)"
