"""A referee built on CodinGame's engine stays in one warm JVM, where a new one would cost most of each match."""
