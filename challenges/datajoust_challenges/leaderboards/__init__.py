"""Rankings, derived from evaluations and never edited."""
