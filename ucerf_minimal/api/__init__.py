"""The public functions: a thin layer that turns names and paths into runs, and calls the core."""
