"""The modes in which the site runs a container, and times it by its own clock."""
