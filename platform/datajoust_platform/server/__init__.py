"""Runs the web server, the Celery worker and the sweeper as one command."""
