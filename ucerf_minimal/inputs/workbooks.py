"""The rows of an .xlsx file, as its user sees them."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..errors import UcerfError, warn
from ..schema import OPTION, column_name

MOST_BYTES = 100_000_000  # unpacked
# openpyxl's streaming reader tells neither of these.
MERGED_DOWN = re.compile(rb'<mergeCell ref="([A-Z]+)(\d+):\1(\d+)"')
NEVER_COMPUTED = re.compile(rb'<c r="([A-Z]+\d+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def sheets(name: str, content: bytes) -> Iterator[Iterator[tuple[int, list[Any]]]]:
    """Each sheet's numbered rows, with hidden sheets last."""
    import openpyxl

    with _faults(name):
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(part.file_size for part in archive.infolist()) > MOST_BYTES:
            most = MOST_BYTES // 10**6
            raise UcerfError(f"{name} unpacks to more than {most} MB. Save its table as .csv.")
        workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    for sheet in sorted(workbook.worksheets, key=lambda sheet: sheet.sheet_state != "visible"):
        yield _rows(name, sheet, archive)


def _rows(name: str, sheet: Any, archive: zipfile.ZipFile) -> Iterator[tuple[int, list[Any]]]:
    from openpyxl.utils import column_index_from_string

    with _faults(name):
        xml = archive.read(sheet._worksheet_path)
        if formula := NEVER_COMPUTED.search(xml):
            warn(
                f"{name}: the formula in {formula[1].decode()} was never computed, and reads as "
                "blank. Open the file in a spreadsheet, and save it."
            )
        merged = {
            (column_index_from_string(column.decode()) - 1, int(first)): int(last)
            for column, first, last in MERGED_DOWN.findall(xml)
        }
        spanning: dict[int, tuple[Any, int]] = {}  # by column: a merged cell's value and last row
        asked: set[int] = set()  # the columns whose text a model will be asked about
        sheet.reset_dimensions()  # what a sheet says of its own size is often wrong
        for number, cells in enumerate(sheet.rows, 1):
            row = {column: cell.value for column, cell in enumerate(cells)}
            for column, cell in enumerate(cells):
                if (column, number) in merged:
                    spanning[column] = cell.value, merged[column, number]
                if column in asked and _shown_otherwise(cell):
                    asked.remove(column)
                    warn(
                        f"{name}, row {number}: an option is read as {cell.value}, without its "
                        "cell's format. Format the column as text, and type the options again."
                    )
                elif isinstance(cell.value, str) and OPTION.fullmatch(column_name(cell.value)):
                    asked.add(column)
            row |= {column: value for column, (value, last) in spanning.items() if number <= last}
            yield number, [row.get(column) for column in range(max(row, default=-1) + 1)]


def _shown_otherwise(cell: Any) -> bool:
    """Whether a cell holds a number or time that is shown with a unit, such as 5% for 0.05."""
    return (
        cell.value is not None
        and cell.data_type in "nd"
        and cell.number_format not in ("General", "0", "@")
    )


@contextmanager
def _faults(name: str) -> Iterator[None]:
    try:
        yield
    except (UcerfError, Warning):
        raise
    except Exception as error:  # zip, XML and key errors all mean the same to the user
        raise UcerfError(f"{name} is not a readable workbook. Save it as .xlsx or .csv.") from error
