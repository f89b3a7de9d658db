"""Runs the web server, the Celery worker and the sweeper as one command."""

DEFAULT_QUEUES = "scoring,containers,generation"
WITHOUT_SCORING = "scoring.chores,generation"
