"""Read a CSV, TSV, XLSX or JSON Lines file, as people save it, into a table of text.

Every cell is a stripped string, so that a label such as `NA` stays a label. The index holds each
row's place ("pairs.csv, row 7"), for messages.
"""

import codecs
import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import UcerfError, refuse

Source = str | Path | pd.DataFrame
Rows = Iterable[tuple[int, list[str]]]
FORMULA = re.compile(r"'*[=+@-]")
BLOCK = 20_000  # rows converted at a time
HEADER_SEARCH = 30  # rows of title and notes that may stand above the header


def read_table(source: Source, required: Sequence[str]) -> pd.DataFrame:
    """Read a file or a DataFrame. An entry of `required` may list alternatives: "logprob|prob"."""
    if isinstance(source, pd.DataFrame):
        cells = source.astype(object).where(source.notna(), "").to_numpy().tolist()
        rows = [[_text(cell) for cell in row] for row in [list(source.columns), *cells]]
        return _table("the table", [list(enumerate(rows))], required)
    try:
        content = Path(source).read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
        return _table(str(source), _readings(str(source), content), required)
    except (OSError, EOFError, UnicodeError, csv.Error, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise UcerfError(f"cannot read {source}: {cause}") from error


def column_name(header: object) -> str:
    """The name that a header stands for: "Option A" is `option_a`."""
    return re.sub(r"[\s_-]+", "_", str(header).strip().lower())


def records(table: pd.DataFrame) -> Iterator[dict[Any, Any]]:
    """Each row as a dictionary, without holding them all at once."""
    for start in range(0, len(table), BLOCK):
        yield from table.iloc[start : start + BLOCK].to_dict("records")


def write_csv(table: pd.DataFrame) -> str:
    """CSV in which text that a spreadsheet would run as a formula has an apostrophe before it."""

    def guard(cell: object) -> object:
        risky = isinstance(cell, str) and FORMULA.match(cell) and np.isnan(_number(cell))
        return f"'{cell}" if risky else cell

    guarded = table.astype(object).where(table.notna(), "").apply(_each, function=guard)
    return guarded.rename(columns=guard).to_csv(index=False, lineterminator="\n")


def unguard(table: pd.DataFrame) -> pd.DataFrame:
    """Take away the apostrophes that `write_csv` adds."""

    def restore(cell: str) -> str:
        return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell

    return table.apply(_each, function=restore).astype(str).rename(columns=restore)


def _each(column: pd.Series, function: Callable[[Any], object]) -> pd.Series:
    """Unlike `Series.map`, this leaves whole numbers whole."""
    return pd.Series([function(cell) for cell in column.tolist()], column.index, dtype=object)


def numbers(column: pd.Series, low: float, high: float, meaning: str) -> pd.Series:
    """Parse a column with either decimal mark, and refuse values outside [low, high]."""
    text = column.str.replace("\u2212", "-").str.lower()
    commas = text.str.contains(",", regex=False)
    if commas.any() and text.str.contains(".", regex=False).any():
        raise UcerfError(
            f"{column.index[commas][0]}: {column.name} is {column[commas].iloc[0]!r}, but the "
            "column also has decimal points. Use one decimal mark and no thousands separator."
        )
    text = text.str.replace(",", ".").replace({"true": "1", "yes": "1", "false": "0", "no": "0"})
    percent = text.str.endswith("%")
    values: pd.Series = text.str.removesuffix("%").map(_number).astype(float) / np.where(
        percent, 100, 1
    )
    require(column, values.between(low, high), meaning)
    return values


def labels(column: pd.Series) -> pd.Series:
    """Ids and names in one spelling: accents composed, and 17.0 as 17."""
    return column.str.normalize("NFC").str.replace(r"^(\d+)[.,]0$", r"\1", regex=True)


def flags(column: pd.Series) -> pd.Series:
    """Parse a column of 1 and 0 (or true and false, yes and no)."""
    values = numbers(column, 0, 1, "1 or 0")
    require(column, values.isin([0, 1]), "1 or 0")
    return values


def require(column: pd.Series, valid: pd.Series, meaning: str) -> None:
    """Refuse the cells of `column` that are not `valid`, each by its row."""
    refuse([
        f"{place}: {column.name} is {repr(cell) if cell else 'empty'}; it must be {meaning}"
        for place, cell in column[~valid.to_numpy()].items()
    ])  # fmt: skip


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


def _readings(name: str, content: bytes) -> Iterable[Rows]:
    """Each way in which the file might hold the table: one a sheet, or one a separator."""
    if content.startswith(b"PK\x03\x04"):
        return _sheets(name, content)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise UcerfError(f"{name} is an old or locked Excel file. Save it as .xlsx or .csv.")
    text = _decode(content).lstrip("\ufeff").rstrip("\x1a")
    if re.match(r"\s*(\[\s*)?\{", text):
        return [_records(name, text)]
    return (_delimited(name, text, separator) for separator in ",;\t|")


def _decode(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16")
    if b"\0" in content[:2]:
        return content.decode("utf-16-be" if content[0] == 0 else "utf-16-le")
    try:
        return content.decode("utf-8")
    except UnicodeDecodeError:
        return content.decode("cp1252")


def _delimited(name: str, text: str, separator: str) -> Rows:
    lines = io.StringIO(text, newline=None).readlines()
    reader = csv.reader([*lines, "\n"], delimiter=separator, skipinitialspace=True)
    for number, row in enumerate(reader, 1):
        if row and reader.line_num > len(lines):  # a cell has swallowed the line added above
            raise UcerfError(f"{name}, row {number}: a quotation mark opens and never closes")
        yield number, row


def _sheets(name: str, content: bytes) -> list[Rows]:
    import openpyxl

    try:
        workbook = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    except Exception as error:  # zip, XML and key errors all mean the same to the user
        raise UcerfError(f"{name} is not a readable workbook. Save it as .xlsx or .csv.") from error
    return [
        [(number, [_text(cell) for cell in row]) for number, row in enumerate(sheet.values, 1)]
        for sheet in workbook.worksheets
    ]


def _records(name: str, text: str) -> Rows:
    is_list = text.lstrip().startswith("[")
    records = {}
    for number, line in enumerate([text] if is_list else re.split(r"\r\n|[\r\n]", text), 1):
        try:
            if line.strip():
                records[number] = json.loads(line)
        except json.JSONDecodeError as error:
            place = f"{name}, row {number + error.lineno - 1}"
            raise UcerfError(f"{place}: not valid JSON ({error.msg})") from error
    if is_list:
        records = dict(enumerate(records[1], 1))
    strays = [number for number, record in records.items() if not isinstance(record, dict)]
    refuse([f"{name}, row {number}: not a JSON object" for number in strays])
    named = {n: {column_name(k): _text(v) for k, v in row.items()} for n, row in records.items()}
    header = list(dict.fromkeys(key for row in named.values() for key in row))
    return [(0, header), *((n, [row.get(key, "") for key in header]) for n, row in named.items())]


def _table(name: str, readings: Iterable[Rows], required: Sequence[str]) -> pd.DataFrame:
    """Use the first reading that has a row with all the required headers."""
    fewest, nearest = list(required), [""]
    for reading in readings:
        rows = ((n, [cell.strip() for cell in row]) for n, row in reading if "".join(row).strip())
        for _, cells in islice(rows, HEADER_SEARCH):
            header = [column_name(cell) for cell in cells]
            missing = [need for need in required if not set(need.split("|")) & set(header)]
            if not missing:
                return _body(name, header, rows)
            if len(missing) < len(fewest) or nearest == [""]:
                fewest, nearest = missing, cells
    if nearest == [""]:
        raise UcerfError(f"{name} is empty")
    wanted = ", ".join(need.replace("|", " or ") for need in fewest)
    raise UcerfError(f"{name}: no column {wanted}. Its header reads {', '.join(nearest)[:200]!r}.")


def _body(name: str, header: list[str], rows: Rows) -> pd.DataFrame:
    repeated = sorted({column for column in header if column and header.count(column) > 1})
    refuse([f"{name}: the column {column} appears twice" for column in repeated])
    while not header[-1]:
        header = header[:-1]
    width, body, problems = len(header), {}, []
    for number, cells in rows:
        if any(cells[width:]):
            problems.append(
                f"{name}, row {number}: more cells than the header's {width}. "
                "Put quotation marks around a cell that holds the separator."
            )
        elif column_name(cells[0]) != header[0] or list(map(column_name, cells[:width])) != header:
            body[f"{name}, row {number}"] = (cells + [""] * width)[:width]
    refuse(problems)
    if not body:
        raise UcerfError(f"{name} has a header but no rows")
    table = pd.DataFrame(list(body.values()), index=list(body), columns=header, dtype=str)
    return table.loc[:, table.columns != ""]
