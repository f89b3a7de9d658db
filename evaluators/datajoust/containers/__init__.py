"""The closed division: a submitted method runs in a sandbox, once for each task, and is scored outside it."""
