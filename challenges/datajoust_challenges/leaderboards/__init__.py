"""Rankings, derived from evaluations and never stored."""
