"""Work for the workers. The database is the truth; a message only wakes a worker."""
