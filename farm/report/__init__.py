"""The pages, written once for `farm report` and `farm serve`."""
