"""Runs in, tables of results out. Like the metrics, it reads no file and words no document."""
