"""The one error that bad input raises, and the one log that warnings go to."""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

log = logging.getLogger("tp500")


class InputError(ValueError):
    """A mistake that the user can mend. The message names the cause and where it is."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a file's name, or a line's number, in front of any error from inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except OSError as error:
        raise InputError(f"{place}: {error.strerror or error}") from None
    except RecursionError:
        raise InputError(f"{place}: nested too deeply to read") from None


def some(names: Collection[str], limit: int = 5) -> str:
    """The first few names, for a message."""
    shown = ", ".join(map(repr, islice(names, limit)))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def check_choice(option: str, value: object, choices: Iterable[object]) -> None:
    allowed = list(choices)
    if value not in allowed:
        raise InputError(f"{option} is {value!r}; choose from {', '.join(map(str, allowed))}")
