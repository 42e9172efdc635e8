"""Tables with a row for each page: JSON Lines, JSON, CSV, TSV and Parquet."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import InputError, log, some
from .decoding import ARABIC_LETTER, MAX_FILE_BYTES, ReadOptions, naming, parse_json, read_text
from .names import by_page
from .responses import response_text

Row = tuple[str, dict[str, Any]]  # Where it is, and its values by column.

ID_COLUMNS = (
    *("custom_id", "id", "page_id", "idx", "file", "filename", "file_name"),
    *("image", "image_name", "image_path", "path", "page"),
)
GOLD_COLUMNS = ("gt", "gold", "reference", "references", "ground_truth", "label")
PREDICTION_COLUMNS = (
    "pred",
    "prediction",
    "predictions",
    "hypothesis",
    "output",
    "outputs",
    "response",
    "ocr",
)
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 20


def column_key(name: object) -> str:
    """`Page ID`, ` page-id ` and `page_id` are one column."""
    return re.sub(r"[\W_]+", "_", str(name).casefold().replace("%", " percent ")).strip("_")


def read_table(path: Path, options: ReadOptions) -> dict[str, str | None]:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return pages_of(_parquet_rows(path), options)
    text = read_text(path, options)
    if suffix in (".csv", ".tsv"):
        return pages_of(csv_rows(text, lambda header: _columns(header, options)), options)
    if text.lstrip().startswith("["):
        return json_table(parse_json(text), options)
    return pages_of(json_lines(text), options)


def json_table(value: Any, options: ReadOptions) -> dict[str, str | None]:
    """A list of records, alone or under one key, or a mapping from page id to text or to a record."""
    if isinstance(value, dict):
        lists = [item for item in value.values() if isinstance(item, list) and item]
        if len(lists) != 1 or not isinstance(lists[0][0], dict):
            records = {page: item if isinstance(item, dict) else None for page, item in value.items()}
            if any(records.values()):
                rows = ((f"key {page!r}", {"id": page, **_record(item)}) for page, item in value.items())
                return pages_of(rows, options)
            return pages_of(((f"key {k!r}", {"id": k, "text": v}) for k, v in value.items()), ReadOptions())
        [value] = lists
    if not isinstance(value, list):
        raise InputError("holds neither a list of records nor a mapping from page id to text")
    return pages_of(((f"record {number}", item) for number, item in enumerate(value, 1)), options)


def pages_of(rows: Iterable[Row], options: ReadOptions) -> dict[str, str | None]:
    found, columns = [], None
    for place, values in rows:
        with naming(place):
            row = {column_key(name): value for name, value in _record(values).items()}
            # The first row decides, or a row that lacks its prediction might offer its gold instead.
            if not columns:
                _warn_of_doubts(row, *(columns := _columns(row, options)), options)
            id_columns, text_column = columns
            if absent := [name for name in (*id_columns, text_column) if name not in row]:
                raise InputError(f"has no {absent[0]!r}")
            name = "/".join(_id_part(row[column]) for column in id_columns)
            text = response_text(value) if isinstance(value := row[text_column], dict) and value else value
            if not isinstance(text, str | None):
                raise InputError(f"the text of {name!r} is {text!r:.40}; give a string, or null if missing")
        found.append((name if row[id_columns[-1]] != "" else "", place, text))
    return by_page(found)


def json_lines(text: str) -> Iterator[Row]:
    # Not `splitlines`, which also cuts at separators that JSON allows inside a string.
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            with naming(f"line {number}"):
                record = _record(parse_json(line.lstrip("\N{BYTE ORDER MARK}")))
            yield f"line {number}", record


def csv_rows(text: str, check_header: Callable[[Collection[str]], object]) -> Iterator[Row]:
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


def _columns(present: Collection[str], options: ReadOptions) -> tuple[list[str], str]:
    """The columns that make up the id, and the one with the text."""
    has = f"its columns are {some(list(present), 12)}"
    wanted = [column_key(options.id_column)] if options.id_column else []
    # Two tables may name their ids differently, so the flag gives way where its column is absent.
    ids = [name for name in (*wanted, *ID_COLUMNS) if name in present][:1]
    if not ids:
        raise InputError(f"no column of page ids: {has}; name one with --id-column")
    if options.text_column:
        texts = [name for name in present if name == column_key(options.text_column)]
    else:
        texts = [name for name in present if name in (GOLD_COLUMNS if options.gold else PREDICTION_COLUMNS)]
        texts = texts or [name for name in present if name == "text"]
    if len(texts) != 1:
        problem = (
            f"{some(texts)} could each be the text"
            if texts
            else f"no {options.text_column or 'text'} column: {has}"
        )
        raise InputError(f"{problem}; name one with {options.column_flag}")
    return ["doc", "page"] if ids == ["page"] != wanted and "doc" in present else ids, texts[0]


def _warn_of_doubts(row: Mapping[str, Any], ids: list[str], text: str, options: ReadOptions) -> None:
    if options.id_column and column_key(options.id_column) not in row:
        log.warning("a table has no column %r, so its page ids are from %r", options.id_column, ids[-1])
    settled = (
        *ids,
        text,
        *ID_COLUMNS,
        "doc",
        "prompt",
        *(PREDICTION_COLUMNS if options.gold else GOLD_COLUMNS),
    )
    rivals = [name for name, value in row.items() if name not in settled and ARABIC_LETTER.search(str(value))]
    if rivals and not options.text_column:
        side = "gold" if options.gold else "predictions"
        log.warning(
            "reading the %s from %r, not %s; %s picks another", side, text, some(rivals), options.column_flag
        )


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            # Not images, which could be gigabytes.
            plain = [
                one.name
                for one in file.schema_arrow
                if not (pa.types.is_struct(one.type) or pa.types.is_binary(one.type))
            ]
            rows = file.read(plain).to_pylist()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"not a readable Parquet file: {error}") from None
    return ((f"row {number}", row) for number, row in enumerate(rows, 1))


def _record(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{value!r:.40} is not a record with a page id and a text")
    return value


def _id_part(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise InputError(f"the page id is {value!r:.40}; give a string or a whole number")
    return str(value).strip()
