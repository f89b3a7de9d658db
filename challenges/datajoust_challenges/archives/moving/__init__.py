"""Exporting a challenge, and importing it on another site."""
