"""E-mail, sent by the workers so that a slow or absent mail server holds up no page."""
