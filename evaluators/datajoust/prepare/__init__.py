"""Turn an organizer's raw data into a challenge folder."""
