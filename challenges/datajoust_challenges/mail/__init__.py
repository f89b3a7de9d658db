"""Telling people things: by e-mail, which waits in the database until the mail server takes it, or on the site."""
