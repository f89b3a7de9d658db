"""User accounts, on django-allauth."""
