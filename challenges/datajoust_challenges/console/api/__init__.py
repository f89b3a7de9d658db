"""The console as an API. Each module here has the `router` of one topic."""
