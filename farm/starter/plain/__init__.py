"""The starter in plain Python."""
