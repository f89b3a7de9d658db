"""The kit: a challenge folder with only what participants may see, and the scorer beside it."""
