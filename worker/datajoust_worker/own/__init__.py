"""An own worker, which has only the site's address and a token. Nothing here imports Django or Celery."""
