"""A challenge beyond its site: the export and its import, the report, public results and the static archive."""
