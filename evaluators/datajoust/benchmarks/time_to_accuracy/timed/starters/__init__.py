"""The methods that a kit holds. Each is a program for a container, and is never imported."""
