"""The text of PAGE XML, ALTO and hOCR, a line of the page to a line of text."""

import math
import re
from collections.abc import Iterable, Iterator

from lxml import etree

from ..errors import InputError
from .decoding import ReadOptions

Element = etree._Element

_PAGE_PARTS = {"TextLine": ("Word", " "), "Word": ("Glyph", "")}
_HOCR_LINES = {"ocr_line", "ocrx_line", "ocr_header", "ocr_footer", "ocr_caption", "ocr_textfloat"}
_XML_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")


def xml_text(content: bytes | str, options: ReadOptions) -> str:
    """Give bytes to let the file declare its own encoding."""
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, load_dtd=False, remove_comments=True, remove_pis=True
    )
    try:
        body = _XML_DECLARATION.sub("", content) if isinstance(content, str) else content.lstrip(b" \t\r\n")
        root = etree.fromstring(body, parser)
    except (etree.XMLSyntaxError, ValueError) as error:
        hint = f"; {options.encoding_hint}" if re.search("encoding|UTF-8", str(error)) else ""
        raise InputError(f"not well-formed XML: {error}{hint}") from None
    dtd = root.getroottree().docinfo.internalDTD
    if (dtd is not None and dtd.entities()) or next(root.iter(etree.Entity), None) is not None:
        raise InputError("uses XML entities, which are never resolved: write the characters out")
    readers = {"PcGts": _page_lines, "alto": _alto_lines, "html": _hocr_lines}
    if _name(root) not in readers:
        raise InputError(f"its root is <{_name(root)}>, so it is not PAGE XML, ALTO or hOCR")
    return _joined(readers[_name(root)](root))


def hocr_text(html: str) -> str:
    if "<html" in html and "</html>" not in html:  # The HTML parser would forgive this.
        raise InputError("cut short: <html> is never closed")
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(f"{_XML_DECLARATION.sub('', html)}<p>".encode(errors="replace"), parser)
    return _joined(_hocr_lines(root))


def _page_lines(root: Element) -> list[str]:
    listed = [ref for order in root.iter("{*}ReadingOrder") for ref in _reading_order(order)]
    places = {ref: place for place, ref in enumerate(dict.fromkeys(listed))}

    def lines(region: Element, place: float) -> list[tuple[float, str]]:
        place = places.get(region.get("id", ""), place)
        found = [(place, _page_text(line)) for line in _by_index(region.findall("{*}TextLine"))]
        for child in region:
            if _name(child).endswith(("Page", "Region", "TableCell")):
                found += lines(child, place)
        # A region's own text repeats that of its parts, so it counts only where they have none.
        return found if any(text for _, text in found) else [(place, _page_text(region))]

    return [text for _, text in sorted(lines(root, math.inf), key=lambda line: line[0])]


def _reading_order(group: Element) -> Iterator[str]:
    for member in _by_index([child for child in group if re.search("Group|RegionRef", _name(child))]):
        if ref := member.get("regionRef"):
            yield ref
        yield from _reading_order(member)


def _page_text(element: Element) -> str:
    for first in _by_index(element.findall("{*}TextEquiv"))[:1]:
        if (
            own := (first.findtext("{*}Unicode") or "").strip()
            or (first.findtext("{*}PlainText") or "").strip()
        ):
            return own
    if _name(element) not in _PAGE_PARTS:
        return ""
    part, separator = _PAGE_PARTS[_name(element)]
    return separator.join(filter(None, map(_page_text, element.findall(f"{{*}}{part}"))))


def _by_index(elements: list[Element]) -> list[Element]:
    indexes = [element.get("index", "").strip() for element in elements]
    if not all(re.fullmatch("-?[0-9]{1,9}", index) for index in indexes):
        return elements
    return sorted(elements, key=lambda element: int(element.get("index", "")))


def _alto_lines(root: Element) -> Iterator[str]:
    listed = [ref for element in root.iter("{*}ElementRef") for ref in element.get("REF", "").split()]
    places = {ref: place for place, ref in enumerate(listed)}

    def place(line: Element) -> float:
        return next(
            (places[ref] for up in (line, *line.iterancestors()) if (ref := up.get("ID")) in places), math.inf
        )

    for line in sorted(root.iter("{*}TextLine"), key=place):
        parts = line.iter("{*}String", "{*}HYP")
        yield "".join(
            ("" if _name(part) == "HYP" else " ") + part.get("CONTENT", "") for part in parts
        ).strip()


def _hocr_lines(root: Element) -> Iterator[str]:
    if not any(name.startswith("ocr") for element in root.iter(etree.Element) for name in _classes(element)):
        raise InputError("HTML without hOCR's classes; if it is a model's own output, name it .txt")
    for body in list(root.iter("{*}body")) or [root]:
        yield from (" ".join(line.split()) for line in _hocr_flow(body).split("\n"))


def _hocr_flow(element: Element) -> str:
    # Second-choice readings, as hOCR and Tesseract each write them.
    if _name(element) in ("del", "script", "style") or re.match(
        "lstm_choices|timestep|symbol_", element.get("id", "")
    ):
        return ""
    text = (element.text or "").replace("\n", " ")
    text += "".join(_hocr_flow(child) + (child.tail or "").replace("\n", " ") for child in element)
    if "ocrx_word" in _classes(element):
        return (
            f" {''.join(text.split()) if len(element) else text} "  # Indented character boxes are one word.
        )
    return f"\n{text}\n" if _classes(element) & _HOCR_LINES or _name(element) in ("p", "div", "br") else text


def _classes(element: Element) -> set[str]:
    return set(element.get("class", "").split())


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _joined(lines: Iterable[str]) -> str:
    return "\n".join(filter(None, lines))
