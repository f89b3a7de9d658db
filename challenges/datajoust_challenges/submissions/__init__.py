"""What teams send, and its evaluation."""
