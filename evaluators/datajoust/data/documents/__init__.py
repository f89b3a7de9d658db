"""Documents: reading them from files, and their n-grams."""
