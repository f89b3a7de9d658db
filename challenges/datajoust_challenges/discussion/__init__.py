"""A challenge's own forum: threads, replies and moderation."""
