"""The Celery app and its thin tasks: claim, fetch, call the scorer, record."""
