"""The one reading layer: files as people have them, in; page ids and raw text, out."""

from .decoding import ReadOptions
from .pages import read_pages
from .release import Release

__all__ = ["ReadOptions", "Release", "read_pages"]
