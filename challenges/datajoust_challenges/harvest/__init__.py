"""What a finished round leaves its organizers: the consensus of its best teams, as a dataset."""
