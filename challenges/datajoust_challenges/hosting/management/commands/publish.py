from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError

from datajoust import Refused
from datajoust_challenges.hosting.publishing import publish_folder


class Command(BaseCommand):
    help = "Put a challenge folder on this site, or update it. Example: python manage.py publish my-challenge"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR")

    def handle(self, *args: Any, **options: Any) -> None:
        call_command("migrate", interactive=False, verbosity=0)
        try:
            publication = publish_folder(options["folder"])
        except Refused as refusal:
            raise CommandError(f"Nothing was published.\n{refusal}") from None
        for note in publication.notes:
            self.stderr.write(note)
        self.stdout.write(f"Published at {publication.challenge.get_absolute_url()}")
