"""The Django apps of the domain, one for each subject."""
