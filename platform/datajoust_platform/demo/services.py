"""Puts the demo on a running site: accounts to sign in with, and challenges with baselines on their boards."""

from django.conf import settings

from datajoust_challenges.hosting.folders import publish_folder, scratch_folder
from datajoust_challenges.hosting.lookups import challenge_named
from datajoust_challenges.hosting.services import set_organizer_role
from datajoust_challenges.submissions.models import BaselineRun
from datajoust_platform.accounts.models import User
from datajoust_platform.demo.generator import HOW_TO_ENABLE
from datajoust_platform.home import kept_secret

PARTICIPANT, ORGANIZER, RATER = "demo", "organizer", "rater"
ALL_THERE = "All the demo challenges are there."


class Demo:
    """It adds what is missing and changes nothing else."""

    def __init__(self) -> None:
        self._chat = next((name for name, one in settings.GENERATORS.items() if one.medium == "text"), None)
        # Roles go only to accounts that the demo made: someone else may have signed up under such a name.
        self._own_accounts: dict[str, User] = {}
        self._added: set[str] = set()

    def add_accounts(self) -> list[str]:
        """Returns the lines to print."""
        roles = {"a participant": PARTICIPANT, "the organizer": ORGANIZER} | ({"a rater": RATER} if self._chat else {})
        return [
            "Sign up there, or sign in as",
            *(f"  {role:<15} Username: {name:<10} Password: {self._password(name)}" for role, name in roles.items()),
            *([] if self._chat else [HOW_TO_ENABLE]),
        ]

    def _password(self, name: str) -> str:
        password = kept_secret(f"{name}-password", 12)
        user = User.objects.filter(username=name).first()
        if user and not user.check_password(password):
            return "(the one you changed it to)"
        self._own_accounts[name] = user or User.objects.create_user(name, password=password, is_vouched_for=True)
        return password

    def add_next_challenge(self) -> bool:
        """True once none is missing."""
        from datajoust_platform.demo import challenges  # Its imports are slow, and the first page need not wait.

        wanted = [*challenges.CHALLENGES, *([challenges.PROMPTING] if self._chat else [])]
        missing = (name for name in wanted if name not in self._added and not challenge_named(name))
        if not (name := next(missing, None)):
            print(ALL_THERE, flush=True)
            return True
        if not self._added:
            print("Adding the demo challenges. Reload the page to see them arrive.", flush=True)
        if owner := self._own_accounts.get(ORGANIZER):
            set_organizer_role(owner)
        with scratch_folder() as scratch:
            challenge = publish_folder(challenges.write_demo(name, scratch, self._chat), owner).challenge
        self._added.add(name)
        if name == challenges.PROMPTING and (rater := self._own_accounts.get(RATER)):
            from datajoust_challenges.prompting.ratings import appoint  # A site need not have this feature.

            appoint(None, challenge, rater)
        # Baselines take most of the time. They fill their boards whenever no visitor waits for the worker.
        BaselineRun.objects.filter(board__round__challenge=challenge).update(in_background=True)
        return False
