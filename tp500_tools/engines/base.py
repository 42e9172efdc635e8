"""What an engine is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from tp500_metric.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

DEFAULT_PROMPT = "Transcribe all the text on this page exactly as printed. Output only the text."
TIMEOUT_SECONDS = 300.0


class StopRunError(InputError):
    """A fault that every other page would meet too, such as a wrong key."""


class Reading(NamedTuple):
    text: str | None
    finish_reason: str | None = "stop"  # "length" marks output that was cut off.


@dataclass(frozen=True)
class Engine:
    read: Callable[["Image", str | None], Reading]  # From an image and its prompt.
    metadata: dict[str, Any] = field(default_factory=dict)  # Fields of system.json.
    workers: int = 1
    takes_prompt: bool = False

    @classmethod
    def of(cls, function: Callable[["Image"], str]) -> Self:
        name = getattr(function, "__qualname__", type(function).__name__)
        return cls(lambda image, _: Reading(function(image.convert("RGB"))), {"engine": f"python:{name}"})

    def prompt_for(self, from_dataset: str | None) -> str | None:
        return self.metadata.get("prompt") or from_dataset or DEFAULT_PROMPT if self.takes_prompt else None


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        advice = f'in a clone of the project, run: pip install ".[{extra}]"'
        raise InputError(f"the {extra} engine needs {error.name or 'a package'}; {advice}") from None
