"""What teams' answers say about the data: the rows that one picked, on a map, and the consensus of several."""
