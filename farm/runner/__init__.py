"""The one runner: it plays any experiment, stores its rounds, shows its progress and resumes it."""
