"""Where matches are played: Ray actors, each watching over a child process that runs the match loop."""
