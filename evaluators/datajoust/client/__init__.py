"""A typed client of a Datajoust site's API: `datajoust.Client(URL, TOKEN)`."""
