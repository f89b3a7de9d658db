"""The routes of prompting tracks: for teams, and for raters and organizers."""
