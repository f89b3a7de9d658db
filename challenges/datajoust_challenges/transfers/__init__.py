"""Large files on their way in, and challenge folders published from them."""
