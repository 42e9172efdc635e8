"""CSV and TSV as spreadsheets save them: any common separator, a title above the header, empty rows."""

import csv
import io
from collections.abc import Callable, Collection, Iterator
from itertools import islice

from ..errors import InputError, log
from .columns import column_key
from .decoding import MAX_FILE_BYTES

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 20


def csv_rows(
    text: str, check_header: Callable[[Collection[str]], object]
) -> Iterator[tuple[str, dict[str, str]]]:
    """The rows below the first line that `check_header` accepts, with whichever separator makes it so."""
    csv.field_size_limit(MAX_FILE_BYTES)
    lines = text.split("\n")
    skipped, separator, header = _find_header(lines, check_header)
    reader = csv.reader(
        io.StringIO("\n".join(lines[skipped:])), delimiter=separator, strict=True, skipinitialspace=True
    )
    try:
        start = skipped + 1
        for cells in reader:
            place, start = f"line {start}", skipped + reader.line_num + 1
            if "".join(cells).strip() in ("", "```") or list(map(column_key, cells)) == header:
                continue
            if len(cells) == 1:  # Most likely the rest of the text above it.
                raise InputError(f"{place} has only one cell: quote a text that holds a line break")
            if any(map(str.strip, cells[len(header) :])):
                raise InputError(
                    f"{place} has more cells than the header: quote a text that holds {separator!r}"
                )
            if separator == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                log.warning(
                    "%s: a quoted text holds tabs and line breaks; has it swallowed other rows?", place
                )
            yield place, dict(zip(header, cells + [""] * len(header), strict=False))
    except csv.Error as error:
        raise InputError(
            f"line {start}: broken quoting; quote a text that starts with a quotation mark ({error})"
        ) from None


def _find_header(lines: list[str], check: Callable[[Collection[str]], object]) -> tuple[int, str, list[str]]:
    refusals = []
    for number, line in islice(((n, line) for n, line in enumerate(lines) if line.strip()), _HEADER_WITHIN):
        for separator in _SEPARATORS:
            header = [column_key(cell) for cell in line.split(separator)]
            named = list(filter(None, header))
            try:
                check(named)
            except InputError as error:
                refusals.append((len(named) < 2, number, -len(named), str(error)))
                continue
            if len(set(named)) < len(named):
                raise InputError(f"line {number + 1}: two columns have the same name")
            return number, separator, header
    raise InputError(min(refusals)[-1] if refusals else "is empty")
