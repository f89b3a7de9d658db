"""The site: settings, accounts, base templates, and the commands that run it."""
