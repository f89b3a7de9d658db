"""What the queue announces to the apps above it, inside its transaction."""

from django.dispatch import Signal

# With `job`, whose last attempt has failed.
given_up = Signal()
