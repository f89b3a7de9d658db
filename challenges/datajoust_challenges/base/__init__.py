"""What every app shares: stored files, forms, requests that wait for news, and the ways to refuse."""
