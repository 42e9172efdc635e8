"""Measure speed side by side with jiwer and stringalign, on data of the paper's shape.

The pages are the sample's lines shuffled, and the systems are random noise on them: this measures time,
and says nothing about OCR. Needs the `test` extra and Linux. docs/speed.md has the current figures.
"""

import json
import re
import subprocess
import sys
import tempfile
import unicodedata
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import median
from timeit import timeit
from typing import Any

import jiwer
from rapidfuzz.distance import Levenshtein
from stringalign.align import align_strings
from stringalign.evaluate import MultiAlignmentAnalyzer

from tp500_metric import explain, normalize, score, score_systems
from tp500_metric.arabic import ARABIC
from tp500_metric.files import Release
from tp500_tools import build

SYSTEMS, PAGES, PAGE_CHARS, LOOP_CHARS = 54, 500, 265, 6_000
TP500 = "from tp500_tools.cli import main; assert main() == 0"
NOT_ARABIC = re.compile(f"[^ {ARABIC}]")

Pages = dict[str, str]
Counts = list[tuple[int, int]]


def make_data(pages: int) -> tuple[Pages, dict[str, Pages]]:
    random = Random(0)
    lines = [line for text in Release.sample().gold.values() for line in text.splitlines() if normalize(line)]
    letters = " ".join(lines)

    def page() -> str:
        text = ""
        while len(normalize(text)) < PAGE_CHARS - 12:  # The last line overshoots by about that much.
            text += random.choice(lines) + "\n"
        return text

    def misread(text: str, noise: float) -> str:
        if random.random() < 0.01:
            return (text + text[-40:] * LOOP_CHARS)[:LOOP_CHARS]
        return "".join(
            random.choice(["", other := random.choice(letters), char + other])
            if random.random() < noise
            else char
            for char in text
        )

    gold = {f"book_{number:04}/page": page() for number in range(pages)}
    noises = {f"noise-{n:02}": 0.03 + 0.47 * n / (SYSTEMS - 1) for n in range(SYSTEMS)}
    return gold, {
        name: {key: misread(text, noise) for key, text in gold.items()} for name, noise in noises.items()
    }


def plain_normalize(text: str) -> str:
    return " ".join(NOT_ARABIC.sub("", " ".join(unicodedata.normalize("NFC", text).split())).split())


def plain_loop(gold: Pages, systems: dict[str, Pages]) -> Counts:
    counts = []
    for predictions in systems.values():
        chars = words = 0
        for page, text in gold.items():
            ours, theirs = plain_normalize(text), plain_normalize(predictions[page])
            chars += Levenshtein.distance(ours, theirs)
            words += Levenshtein.distance(ours.split(), theirs.split())
        counts.append((chars, words))
    return counts


def with_jiwer(gold: Pages, systems: dict[str, Pages]) -> Counts:
    references, counts = list(map(plain_normalize, gold.values())), []
    for predictions in systems.values():
        texts = list(map(plain_normalize, predictions.values()))
        both = jiwer.process_characters(references, texts), jiwer.process_words(references, texts)
        chars, words = (one.substitutions + one.deletions + one.insertions for one in both)
        counts.append((chars, words))
    return counts


def with_tp500(gold: Pages, systems: dict[str, Pages]) -> Counts:
    return [(one.char_edits, one.word_edits) for one in score_systems(systems, gold).values()]


def side_by_side(works: dict[str, Callable[[], object]], runs: int) -> list[float]:
    """Median seconds. The runs take turns, so that a busy spell of the machine falls on all alike."""
    seconds: dict[str, list[float]] = {label: [] for label in works}
    for _ in range(runs):
        for label, work in works.items():
            seconds[label].append(timeit(work, "import gc; gc.enable()", number=1))
    for label, times in seconds.items():
        print(f"{label:<56}{median(times):8.2f} s   ({min(times):.2f} to {max(times):.2f})", flush=True)
    return list(map(median, seconds.values()))


def timed(label: str, work: Callable[[], object], runs: int = 5) -> float:
    return side_by_side({label: work}, runs)[0]


def timed_process(label: str, code: str, *arguments: object, runs: int = 3) -> tuple[float, float]:
    """Seconds and peak megabytes of a fresh process, start-up included."""
    # A child's own `getrusage` would include this large process, from which it is forked.
    peak = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    command = [sys.executable, "-c", code + peak, *map(str, arguments)]
    outputs: list[bytes] = []
    seconds = timed(
        label, lambda: outputs.append(subprocess.check_output(command, stderr=subprocess.DEVNULL)), runs
    )
    megabytes = int(outputs[-1].split()[-1]) / 1024
    print(f"{'  peak memory':<56}{megabytes:8.0f} MB")
    return seconds, megabytes


def built(folder: Path, gold: Pages, systems: dict[str, Pages], *, images: bool) -> Path:
    (folder / "release/predictions").mkdir(parents=True)
    for name, pages in {
        "gold": gold,
        **{f"predictions/{name}": one for name, one in systems.items()},
    }.items():
        (folder / f"release/{name}.json").write_text(json.dumps(pages))
    scans = list(Release.sample().images.values())
    for number, page in enumerate(gold if images else ()):
        scan = scans[number % len(scans)]
        (folder / f"release/images/{page}").parent.mkdir(parents=True)
        (folder / f"release/images/{page}{scan.suffix}").symlink_to(scan)
    build(folder / "release", folder)
    return folder / "tp500"


def scoring(gold: Pages, systems: dict[str, Pages]) -> None:
    assert with_tp500(gold, systems) == plain_loop(gold, systems) == with_jiwer(gold, systems)
    works: dict[str, Callable[[], object]] = {
        "score_systems": lambda: score_systems(systems, gold),
        "score_systems, one thread": lambda: score_systems(systems, gold, workers=1),
        "plain loop": lambda: plain_loop(gold, systems),
    }
    ours, _, loop = side_by_side(works, runs=15)
    peer = timed("jiwer", lambda: with_jiwer(gold, systems), runs=3)
    print(f"  identical counts; {loop / ours:.1f}x the loop, {peer / ours:.0f}x jiwer")
    page = next(iter(gold.values()))
    timed("one prediction of a million characters", lambda: score((page * 5_000)[:1_000_000], page))


def explaining(gold: Pages, predictions: Pages) -> None:
    golds, reads = (list(map(normalize, pages.values())) for pages in (gold, predictions))

    def budget(read: Any, references: Any) -> object:
        found = explain(read, references)
        return found.classes, found.confusions()

    ours = timed("budget and confusions", lambda: budget(predictions, gold))
    exact = timed("exact averages", lambda: explain(predictions, gold).tokens(exact=True), runs=3)
    peer = timed(
        "stringalign's analysis",
        lambda: MultiAlignmentAnalyzer.from_strings(golds, reads).confusion_matrix,
        1,
    )
    timed(
        "stringalign's alignments alone, no statistics",
        lambda: list(map(align_strings, golds, reads)),
        runs=3,
    )
    print(f"  budget {peer / ours:.0f}x, exact averages {peer / exact:.0f}x stringalign's analysis")
    page = next(iter(gold.values()))
    loop = (page + page[-40:] * 1_000)[:20_000]
    timed("a 20,000-character loop: budget and confusions", lambda: budget(loop, page))
    timed("a 20,000-character loop: exact averages", lambda: explain(loop, page).tokens(exact=True), runs=3)


def commands(folder: Path, gold: Pages, systems: dict[str, Pages]) -> None:
    dataset = built(folder / "small", gold, systems, images=True)
    small = timed_process("tp500 leaderboard", TP500, "leaderboard", dataset)
    one_system = folder / "small/release/predictions/noise-27.json"
    timed_process("tp500 score", TP500, "score", "--gold", dataset, "--pred", one_system)
    timed_process("import evaluate", "import evaluate")
    timed_process("tp500 report, with 500 scans", TP500, "report", dataset, "--out", folder / "site", runs=1)
    dataset = built(folder / "large", *make_data(10 * PAGES), images=False)
    large = timed_process("tp500 leaderboard, ten times the pages", TP500, "leaderboard", dataset, runs=2)
    print(f"  {large[0] / small[0]:.1f}x the time, {large[1] / small[1]:.1f}x the memory")


def main() -> None:
    gold, systems = make_data(PAGES)
    length = sum(len(normalize(text)) for text in gold.values()) / PAGES
    print(f"{SYSTEMS} systems, {PAGES} pages of {length:.0f} characters")
    scoring(gold, systems)
    explaining(gold, systems["noise-27"])
    with tempfile.TemporaryDirectory() as folder:
        commands(Path(folder), gold, systems)


if __name__ == "__main__":
    main()
