"""The demo challenges."""
