"""From a file's bytes to numbered rows of text, however it was saved."""

import codecs
import csv
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ..errors import UcerfError, refuse

Rows = Iterable[tuple[int, list[str]]]
MOST_BYTES = 500_000_000  # of a text file, unpacked
MOST_WORKBOOK_BYTES = 100_000_000  # unpacked
MOST_ROWS = 2_000_000


@dataclass(frozen=True)
class Upload:
    """A file that exists only in memory. Messages call it by its name."""

    name: str
    content: bytes

    def __str__(self) -> str:
        return self.name


@contextmanager
def opened(file: str | Path | Upload) -> Iterator[bytes]:
    """A file's bytes, unpacked if it is gzipped. Within the block, a fault names the file."""
    try:
        with io.BytesIO(file.content) if isinstance(file, Upload) else Path(file).open("rb") as raw:
            content = _bounded(raw, file)
        if content.startswith(b"\x1f\x8b"):
            content = _bounded(gzip.GzipFile(fileobj=io.BytesIO(content)), file)
        lines = max(content.count(b"\n"), content.count(b"\r"))
        if lines > MOST_ROWS + 1:
            raise UcerfError(f"{file} has more than {MOST_ROWS:,} rows. Split it.")
        yield content
    except (OSError, EOFError, UnicodeError, zlib.error, RecursionError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UcerfError(f"cannot read {file}: {cause}") from error


def readings(name: str, content: bytes, encoding: str | None) -> Iterable[Rows]:
    """Each way in which the file might hold the table: one a sheet, or one a separator."""
    if content.startswith(b"PK\x03\x04"):
        return _sheets(name, content)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise UcerfError(f"{name} is an old or locked Excel file. Save it as .xlsx or .csv.")
    text = decode(content, encoding)
    if re.match(r"\s*(\[\s*)?\{", text):
        return [_flat(json_records(name, text))]
    return (_delimited(name, text, separator) for separator in ",;\t|")


def decode(content: bytes, encoding: str | None) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252."""
    if encoding:
        text = content.decode(encoding)
    elif content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = content.decode("utf-16")
    elif b"\0" in content[:2]:
        text = content.decode("utf-16-be" if content[0] == 0 else "utf-16-le")
    else:
        try:
            text = content.decode("utf-8")
        except UnicodeDecodeError:
            text = content.decode("cp1252")
    text = text.lstrip("\ufeff").rstrip("\x1a")
    if text.lstrip().startswith("```"):  # pasted from a chat, with its fence
        text = re.sub(r"\A(\s*)```\w*|```\s*\Z", r"\1", text)
    return text


def json_records(name: str, text: str) -> dict[int, dict[str, Any]]:
    """The objects of JSON Lines, or of one JSON list, by row."""
    is_list = text.lstrip().startswith("[")
    records, problems = {}, []
    for number, line in enumerate([text] if is_list else re.split(r"\r\n|[\r\n]", text), 1):
        try:
            if line.strip():
                records[number] = json.loads(line)
        except json.JSONDecodeError as error:
            row = number + error.lineno - 1
            problems.append(f"{name}, row {row}: not valid JSON ({error.msg})")
    refuse(problems)
    if is_list:
        records = dict(enumerate(records[1], 1))
    strays = [number for number, record in records.items() if not isinstance(record, dict)]
    refuse([f"{name}, row {number}: not a JSON object" for number in strays])
    return records


def column_name(header: object) -> str:
    """The name that a header stands for: "Option A" is `option_a`."""
    return re.sub(r"[\s_-]+", "_", str(header).strip().lower())


def as_text(cell: object) -> str:
    """A cell as it would be typed."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


def _bounded(stream: IO[bytes] | gzip.GzipFile, file: object) -> bytes:
    content = io.BytesIO()
    while block := stream.read(2**24):
        if content.tell() + len(block) > MOST_BYTES:
            raise UcerfError(f"{file} holds more than {MOST_BYTES // 10**6} MB. Split it.")
        content.write(block)
    return content.getvalue()


def _delimited(name: str, text: str, separator: str) -> Rows:
    ended, number = False, 0

    def lines() -> Iterator[str]:
        nonlocal ended
        for line in re.finditer(r"([^\r\n]*)(?:\r\n?|\n)|([^\r\n]+)", text):
            yield (line[1] or line[2] or "") + "\n"
        ended = True

    try:
        reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
        for number, row in enumerate(reader, 1):
            if ended:  # a cell has swallowed the rest of the file
                raise UcerfError(f"{name}, row {number}: a quotation mark opens and never closes")
            yield number, row
    except csv.Error as error:
        raise UcerfError(
            f"{name}, row {number + 1}: a cell runs on for more than {csv.field_size_limit():,} "
            "characters. Shorten it, or close its quotation mark."
        ) from error


def _sheets(name: str, content: bytes) -> Iterator[Rows]:
    import openpyxl

    with _workbook_faults(name):
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        if size > MOST_WORKBOOK_BYTES:
            most = MOST_WORKBOOK_BYTES // 10**6
            raise UcerfError(f"{name} unpacks to more than {most} MB. Save its table as .csv.")
        workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)

    def rows(sheet: Any) -> Rows:
        sheet.reset_dimensions()  # what a sheet says of its own size is often wrong
        with _workbook_faults(name):
            for number, row in enumerate(sheet.values, 1):
                yield number, [as_text(cell) for cell in row]

    return map(rows, workbook.worksheets)


@contextmanager
def _workbook_faults(name: str) -> Iterator[None]:
    try:
        yield
    except UcerfError:
        raise
    except Exception as error:  # zip, XML and key errors all mean the same to the user
        raise UcerfError(f"{name} is not a readable workbook. Save it as .xlsx or .csv.") from error


def _flat(records: dict[int, dict[str, Any]]) -> Rows:
    named = {n: {column_name(k): as_text(v) for k, v in row.items()} for n, row in records.items()}
    header = list(dict.fromkeys(key for row in named.values() for key in row))
    return [(0, header), *((n, [row.get(key, "") for key in header]) for n, row in named.items())]
