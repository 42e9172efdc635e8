"""The text inside an API's saved answer. A failed call is a missing page (None), never an empty one."""

from typing import Any

from ..errors import InputError

# Where each service puts its list of text parts, or its text.
_PLACES: tuple[tuple[str | int, ...], ...] = (
    ("choices", 0, "message", "content"),  # OpenAI's chat completions
    ("choices", 0, "text"),
    ("candidates", 0, "content", "parts"),  # Gemini
    ("fullTextAnnotation", "text"),  # Google Vision, by REST
    ("full_text_annotation", "text"),  # and by its Python client
    ("textAnnotations", 0, "description"),
    ("text_annotations", 0, "description"),
    ("content",),  # Claude
)
_WRAPPERS = ("response", "data", "body", "output")  # CC-OCR, OpenAI's batches and responses, Qwen.
_ABSENT = object()


def is_response(value: object) -> bool:
    """Whether a JSON value is one page's answer, rather than a table of many pages."""
    if isinstance(value, list):
        return len(value) == 1 and isinstance(value[0], dict) and "fullTextAnnotation" in value[0]
    return isinstance(value, dict) and (
        {"model_name", "response"} <= value.keys()
        or isinstance(value.get("text"), str)
        or any(isinstance(value.get(key), list | dict) for key in ("responses", "error", "output", *_STARTS))
    )


_STARTS = {str(place[0]) for place in _PLACES}


def response_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list) and is_response(value):
        return response_text(value[0])
    if isinstance(value, list):
        return _joined_parts(value)
    if not isinstance(value, dict):
        raise InputError(f"holds {value!r:.40} where a text should be")
    if (error := value.get("error")) and (not isinstance(error, dict) or any(error.values())):
        return None
    if isinstance(responses := value.get("responses"), list):
        if len(responses) != 1:
            raise InputError(f"holds {len(responses)} responses; a page's file must hold one")
        return response_text(responses[0])
    for place in (*_PLACES, *((key,) for key in (*_WRAPPERS, "text"))):
        if (found := _dig(value, place)) is not _ABSENT:
            return None if found == {} else response_text(found)
    if value.keys() & {"choices", "candidates", "promptFeedback", "code", "status_code"}:
        return None  # Refused, filtered or failed.
    if all(key == "context" or key.lower().endswith("annotations") for key in value):
        return ""  # Google Vision's answer for a blank page.
    raise InputError("not a Google Vision, OpenAI or CC-OCR response")


def _joined_parts(parts: list[Any]) -> str | None:
    if not all(isinstance(part, dict) and part.keys() & {"text", "type"} for part in parts):
        raise InputError("holds a list where one page's response should be")
    texts = [
        response_text(part.get("text", part.get("content")))
        for part in parts
        if part.get("type", "text") in ("text", "output_text", "message") and not part.get("thought")
    ]
    return "".join(filter(None, texts)) if any(text is not None for text in texts) else None


def _dig(value: Any, place: tuple[str | int, ...]) -> Any:
    for step in place:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return _ABSENT
    return value
