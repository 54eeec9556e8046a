"""What is known about occupations."""

import csv
from functools import cache

from ..files import DATA
from .language import ENGLISH


@cache
def percent_women() -> dict[str, int]:
    """The share of women in WinoBias's 40 occupations (US Bureau of Labor Statistics)."""
    with (DATA / "paper" / "occupations.csv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file)
        return {ENGLISH.bare(row["occupation"]): int(row["percent_female"]) for row in rows}
