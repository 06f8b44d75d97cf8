"""The Python API, which the command line itself calls. `farm.api.farm` gathers it into one class."""
