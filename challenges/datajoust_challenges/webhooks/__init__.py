"""Signed calls to an organizer's server when something happens in a challenge."""
