"""Kits, each built once by a worker and then served from the store."""
