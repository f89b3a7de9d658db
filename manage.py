#!/usr/bin/env python3
"""Django's command line for Datajoust."""

import os
import sys
from pathlib import Path


def main() -> None:
    root = Path(__file__).resolve().parent
    sys.path[:0] = [str(root / part) for part in ("platform", "worker", "challenges", "evaluators")]
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "datajoust_platform.settings")
    try:
        from django.core.management import execute_from_command_line
    except ImportError:
        sys.exit("Django is not installed here. Run `make install`, then `. .venv/bin/activate`.")
    execute_from_command_line(sys.argv)


if __name__ == "__main__":
    main()
