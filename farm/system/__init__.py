"""This machine and its processes: folders, cores, signals, commands, clocks and children."""
