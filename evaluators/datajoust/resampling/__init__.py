"""How far a score depends on which test rows were drawn: a paired bootstrap, and what follows from it."""
