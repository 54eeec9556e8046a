"""Write tables so that a spreadsheet shows users' text as text, and never runs it."""

import io
import re
from collections.abc import Callable
from typing import Any

import pandas as pd

FORMULA = re.compile(r"'*[=+@-]")
NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)(e[+-]?\d+)?|[+-]inf", re.IGNORECASE)


def write_csv(table: pd.DataFrame, header: bool = True) -> str:
    """CSV in which text that a spreadsheet would run as a formula has an apostrophe before it."""

    def guard(cell: object) -> object:
        risky = isinstance(cell, str) and FORMULA.match(cell) and not NUMBER.fullmatch(cell)
        return f"'{cell}" if risky else cell

    guarded = table.astype(object).where(table.notna(), "").apply(_each, function=guard)
    guarded = guarded.rename(columns=guard)
    text = guarded.to_csv(index=False, header=header, lineterminator="\n")
    if "\r" in text:  # a cell with a carriage return is quoted only if the lines end in one
        return guarded.to_csv(index=False, header=header, lineterminator="\r\n")
    return text


def unguard(table: pd.DataFrame) -> pd.DataFrame:
    """Take away the apostrophes that `write_csv` adds."""

    def restore(cell: str) -> str:
        return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell

    table = table.copy()
    for name in table:
        if "'" in "".join(table[name].tolist()):  # most columns have none, and are passed over
            table[name] = _each(table[name], restore).astype(str)
    return table.rename(columns=restore)


def write_workbook(table: pd.DataFrame) -> bytes:
    """An XLSX file in which every cell is text."""
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    workbook, file = openpyxl.Workbook(), io.BytesIO()
    sheet = workbook.active
    for row, texts in enumerate([table.columns, *table.fillna("").to_numpy()], 1):
        for column, text in enumerate(texts, 1):
            cell = sheet.cell(row, column, ILLEGAL_CHARACTERS_RE.sub(" ", str(text)))
            cell.data_type, cell.number_format = "s", "@"
    sheet.column_dimensions["A"].width = 80
    workbook.save(file)
    return file.getvalue()


def _each(column: pd.Series, function: Callable[[Any], object]) -> pd.Series:
    """Unlike `Series.map`, this leaves whole numbers whole."""
    return pd.Series([function(cell) for cell in column.tolist()], column.index, dtype=object)
