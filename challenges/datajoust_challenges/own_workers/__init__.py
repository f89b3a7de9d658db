"""Workers that have only the site's address and a token. They hold the same leases as the site's, through its API."""
