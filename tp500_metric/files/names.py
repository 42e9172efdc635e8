"""From file names to page ids."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TypeVar

from ..errors import InputError

T = TypeVar("T")

PAGE_SUFFIXES = (".txt", ".md", ".markdown", ".xml", ".alto", ".hocr", ".html", ".htm", ".xhtml", ".json")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".gif", ".jp2")
TABLE_SUFFIXES = (".jsonl", ".ndjson", ".csv", ".tsv", ".parquet")
_ROLES = (".gt", ".gold", ".ocr", ".pred", ".page")
_ENDINGS = (*PAGE_SUFFIXES, *IMAGE_SUFFIXES, *_ROLES)

METADATA_FILE = "system.json"
RUN_RECORD_SUFFIX = ".run.json"
_LITTER = re.compile(r"\..*|~\$.*|__macosx|__pycache__|thumbs\.db|desktop\.ini", re.IGNORECASE | re.DOTALL)
_NOT_A_PAGE = re.compile(
    r"(readme|licen[cs]e)\.(md|txt)|(mets|metadata)\.xml|system\.json|.*\.run\.json", re.IGNORECASE
)


def page_id(name: str) -> str:
    """`doc\\p1.GT.txt`, `./doc/p1.png.txt` and `doc/p1.xml` are all `doc/p1`; `vol.1` stays `vol.1`."""
    parts = unicodedata.normalize("NFC", name.strip()).replace("\\", "/").split("/")
    page = "/".join(part for part in parts if part not in ("", "."))
    while page.lower().endswith(_ENDINGS) and (stem := page.rpartition(".")[0].rstrip()).rpartition("/")[2]:
        page = stem
    return page


def text_row(page: str, text: str | None, system: str | None = None) -> dict[str, str | None]:
    """The dataset's one row shape, without an image."""
    doc, _, name = page.rpartition("/")
    # Arrow refuses the lone surrogates that JSON can hold. The metric deletes them either way.
    stored = text and text.encode(errors="replace").decode()
    return {"id": page, "doc": doc, "page": name, "system": system, "text": stored, "image": None}


def is_litter(name: str) -> bool:
    return _LITTER.fullmatch(name) is not None


def entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not is_litter(path.name))


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[str]:
    """Relative paths of the files below a folder that end so, in any letter case."""

    def refuse(error: OSError) -> None:
        raise error  # A folder that cannot be listed must not pass for missing pages.

    found = []
    for root, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(root)
        # A link to a folder above would be followed for ever.
        folders[:] = [name for name in folders if not (is_litter(name) or _leads_back(here, name))]
        prefix = here.relative_to(folder).as_posix() + "/"
        found += [
            (prefix + name).removeprefix("./")
            for name in files
            if name.lower().endswith(suffixes) and not (is_litter(name) or _NOT_A_PAGE.fullmatch(name))
        ]
    return sorted(found)


def by_page(named: Iterable[tuple[str, str, T]]) -> dict[str, T]:
    """From (name, where it was found, value) to values by page id. No page may come twice."""
    values: dict[str, T] = {}
    places: dict[str, str] = {}
    for name, place, value in named:
        if not (page := page_id(name)):
            raise InputError(f"{place} has no page id")
        if re.search("[\0-\x1f\ud800-\udfff]", page):
            raise InputError(f"the page id {page!r} is not printable Unicode text")
        if page in values:
            raise InputError(f"duplicate page {page!r}: both {places[page]} and {place}")
        values[page], places[page] = value, place
    return values


def paths_by_page(folder: Path, names: Iterable[str]) -> dict[str, Path]:
    return dict(sorted(by_page((name, name, folder / name) for name in names).items()))


def below_top_folder(pages: dict[str, T], expected: Collection[str] | None) -> dict[str, T]:
    """Drop the folder that wraps the pages, unless the ids that they are to be paired with have it too."""
    by_top: dict[str, dict[str, T]] = {}
    for page, value in pages.items():
        top, _, rest = page.partition("/")
        by_top.setdefault(top, {})[rest] = value
    if expected is None:
        fitting = [inner for inner in by_top.values() if len(by_top) == 1 and "" not in inner]
    elif pages.keys().isdisjoint(expected):
        fitting = [inner for inner in by_top.values() if not inner.keys().isdisjoint(expected)]
    else:
        fitting = []
    return fitting[0] if len(fitting) == 1 else pages


def _leads_back(folder: Path, name: str) -> bool:
    return (folder / name).is_symlink() and folder.resolve().is_relative_to((folder / name).resolve())
