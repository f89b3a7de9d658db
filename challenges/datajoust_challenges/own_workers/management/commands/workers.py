import os
import re
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import transaction

from datajoust import Refused
from datajoust.core.errors import counted
from datajoust.core.tokens import WORKER_PREFIX, digest_of, new_secret
from datajoust_challenges.own_workers import listing, tokens
from datajoust_challenges.own_workers.models import WorkerToken

VARIABLE, SHORTEST_SECRET = "DATAJOUST_WORKER_TOKEN", 32


class Command(BaseCommand):
    help = "Manage the own workers that serve every challenge. Example: python manage.py workers add cluster"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("verb", choices=["add", "remove", "list"], help="`add` prints the token alone.")
        parser.add_argument("name", nargs="?", default="", metavar="NAME", help="The worker's name.")
        parser.add_argument("--queues", default="", metavar="A,B", help="The only queues that its token may serve.")
        parser.add_argument(
            "--from-environment",
            action="store_true",
            help=f"Take the token from {VARIABLE}, in place of any that the worker had.",
        )

    def handle(self, *args: Any, verb: str, name: str, queues: str, from_environment: bool, **options: Any) -> None:
        allowed = re.findall(r"[^\s,]+", queues.lower())
        try:
            if verb == "list":
                self._list()
            elif verb == "remove":
                count = tokens.remove(None, None, name)
                self.stdout.write(f"Removed {name}. {counted(count, 'job')} went back to the queue.")
            elif from_environment:
                self._adopt(name, os.environ.get(VARIABLE, "").strip(), allowed)
            else:
                tokens.add(None, None, name, digest_of(secret := new_secret(WORKER_PREFIX)), allowed)
                self.stdout.write(secret)
        except Refused as refusal:
            raise CommandError(str(refusal)) from None

    def _list(self) -> None:
        for token in listing.own_workers(None):
            self.stdout.write(f"{token.name}: {'' if token.workers else 'not running'}")
            for one in token.workers:
                self.stdout.write(
                    f"  {one.instance}: {one.state}, seen {one.seen_at:%Y-%m-%d %H:%M:%S} UTC; {one.machine}"
                )

    def _adopt(self, name: str, secret: str, queues: list[str]) -> None:
        """It is run at every start of a site. A token that was revoked stays so, and does not stop the site."""
        if len(secret) < SHORTEST_SECRET:
            raise Refused(f"{VARIABLE} needs {SHORTEST_SECRET} characters or more. Try `openssl rand -hex 32`.")
        try:
            with transaction.atomic():
                if WorkerToken.valid(None).filter(name=name.lower()).exclude(digest=digest_of(secret)).exists():
                    tokens.remove(None, None, name)
                token = tokens.add(None, None, name, digest_of(secret), queues)
                WorkerToken.objects.filter(pk=token.pk).update(queues=queues)
        except tokens.WasRevoked:
            self.stderr.write(f"The token in {VARIABLE} was revoked, or is another worker's. Set a new one.")
        else:
            self.stdout.write(f"The worker {token} has the token in {VARIABLE}.")
