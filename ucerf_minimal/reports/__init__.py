"""Kept for the notebooks of the first release, which import `reports.reproduction`."""
