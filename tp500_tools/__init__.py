"""What the `tp500` command does, callable from Python. Heavy libraries load only when they are needed."""

from .building import build
from .converting import convert
from .leaderboard import Leaderboard
from .publishing import publish
from .pushing import push_predictions, refresh
from .report import write_report
from .running import run
from .verifying import verify

__all__ = [
    "Leaderboard",
    "build",
    "convert",
    "publish",
    "push_predictions",
    "refresh",
    "run",
    "verify",
    "write_report",
]
