"""The closed division on the site: what the operator allows, the logs of runs, and clearing up after them."""
