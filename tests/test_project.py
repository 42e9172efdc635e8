"""The project as a newcomer meets it: the wheel, the docs and the help."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import PROJECT

from tp500_tools.cli import main

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
COMMANDS = [
    "demo",
    "build",
    "push",
    "publish",
    "refresh",
    "run",
    "score",
    "explain",
    "report",
    "leaderboard",
    "compare",
    "collect",
    "verify",
    "convert",
    "cc-ocr",
]
ENGINES = ["tesseract", "openai", "transformers", "google-vision", "command"]


def test_the_wheel_runs_the_demo_in_an_empty_folder():
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path("dist").resolve()],
        cwd=PROJECT,
        check=True,
    )
    [wheel] = Path("dist").iterdir()
    zipfile.ZipFile(wheel).extractall("site")
    assert {path.name for path in Path("site").glob("*/py.typed")} == {"py.typed"}
    Path("empty").mkdir()
    code = "import tp500_tools.cli as cli, tp500_metric.files as f; print(f.Release.sample().root); exit(cli.main(['demo']))"
    environment = os.environ | {"PYTHONPATH": str(Path("site").resolve())}
    first, *lines, last = subprocess.check_output(
        [sys.executable, "-c", code], cwd="empty", env=environment, text=True
    ).splitlines()
    assert Path(first).is_relative_to(Path("site").resolve())
    assert "images: 60 rows, gold: 60 rows, predictions: 300 rows" in "\n".join(lines)
    assert Path(last.removeprefix("Report: ")).is_file()
    assert sum(path.stat().st_size for path in (PROJECT / "sample").rglob("*.*")) < 5_000_000


@pytest.mark.parametrize("page", [*PAGES, "tp500_cer/README.md"], ids=lambda page: Path(page).name)
def test_python_blocks_run_and_links_lead_somewhere(cli, page):
    if page not in PAGES or "```python" in page.read_text("utf-8"):
        cli("build", "--sample")
    text = Path(page).read_text("utf-8")
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)), {})
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [link for link in links if not (Path(page).parent / link).exists()] == []


def test_every_flag_in_the_docs_is_in_the_help(capsys):
    for command in [*COMMANDS, *(f"run {engine}" for engine in ENGINES)]:
        with pytest.raises(SystemExit, match="0"):
            main([*command.split(), "--help"])
    known = set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
    docs = "\n".join(page.read_text("utf-8") for page in PAGES)
    assert set(re.findall(r"`(--[a-z][a-z-]+)", docs)) <= known
    assert [command for command in COMMANDS if f"tp500 {command}" not in docs] == []
