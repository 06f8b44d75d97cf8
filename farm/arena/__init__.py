"""All that a worker runs: matches on a simulator or through a referee, under a supervisor."""
