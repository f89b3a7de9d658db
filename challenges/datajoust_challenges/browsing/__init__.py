"""Looking at the rows that participants may see: a pool's media, its map, and what a submission picked."""
