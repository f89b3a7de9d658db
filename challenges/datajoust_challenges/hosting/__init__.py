"""Challenges, their rounds, and their tracks."""
