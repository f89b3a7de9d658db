"""A whole site in a folder that any deployment can be restored from."""
