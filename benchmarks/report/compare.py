#!/usr/bin/env python3
"""Sets cpuwhy report beside perf report, on files that perf records here: compare.py [CPUWHY] [--keep DIR]"""
import argparse
import json
import os
import random
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path

ROUNDS = 3
PERF_LIMIT_S = 15  # by source line perf takes minutes
LAYERS, WIDTH = 12, 40
PERF = ["perf", "report", "--stdio", "-i"]


def program() -> str:
    """Layers of functions, each of which does some work and calls one of two in the next: 2,048 paths of calls."""
    choose = random.Random(1)
    lines = ["#include <stdlib.h>", "#include <time.h>", "volatile unsigned long sink;"]
    for layer in reversed(range(LAYERS)):
        for i in range(WIDTH):
            left, right = (f"f{layer + 1}_{callee}(path >> 1);" for callee in choose.sample(range(WIDTH), 2))
            calls = f"    if (path & 1) {left}\n    else {right}" if layer + 1 < LAYERS else "    free(malloc(path));"
            lines += [f"void f{layer}_{i}(unsigned long path) {{",
                      f"    for (int n = 0; n < {choose.randrange(5, 200)}; n++) sink += n * {layer * WIDTH + i};",
                      calls, "    sink ^= path;", "}"]
    return "\n".join([*lines, "int main(int count, char **words) {",
                      "    while (clock() < atof(words[1]) * CLOCKS_PER_SEC)",
                      "        for (int i = 0; i < 100; i++) f0_0(rand() % 65536);", "}"])


def record(folder: Path, name: str, samples: int, hertz: int, stacks: str) -> str:
    path = folder / name
    if not path.exists():
        subprocess.run(["perf", "record", "-q", "-e", "cpu-clock", "-F", str(hertz), "--call-graph", stacks,
                        "-m", "16M", "-o", path, folder / "work", str(samples / hertz)], check=True)
    return str(path)


def cost(command: list[str]) -> tuple[float, float, bool]:
    """Seconds, peak MiB, and whether it finished. By `time`, since a child of Python starts with Python's peak."""
    with tempfile.NamedTemporaryFile("r") as peak:
        started = time.perf_counter()
        child = subprocess.Popen(["time", "-f", "%M", "-o", peak.name, *command], stdout=subprocess.DEVNULL,
                                 stderr=subprocess.DEVNULL, start_new_session=True)
        limit = threading.Timer(PERF_LIMIT_S, os.killpg, (child.pid, signal.SIGKILL))
        limit.start()
        status = child.wait()
        seconds = time.perf_counter() - started
        limit.cancel()
        if status > 0:
            raise subprocess.CalledProcessError(status, command)
        return seconds, int(peak.read()) / 1024 if status == 0 else float("nan"), status == 0


def compare(name: str, ours: list[str], theirs: list[str], rounds: int = ROUNDS) -> None:
    pairs = [(cost(ours), cost(theirs)) for _ in range(rounds)]
    seconds, their_seconds = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
    (_, peak, _), (_, their_peak, finished) = pairs[0]
    memory = f"{peak:5.0f} MiB {their_peak:5.0f} MiB {peak / their_peak:5.2f}"
    print(f"{name:34} {seconds:7.3f} s {their_seconds:7.3f} s {seconds / their_seconds:6.3f}",
          memory if finished else "at most: perf was stopped", flush=True)


def document(cpuwhy: str, path: str) -> tuple[int, dict[str, float]]:
    run = json.loads(subprocess.check_output([cpuwhy, "report", "--json", "--no-children", "-i", path]))
    table = run["report"]["tables"][0]
    return table["samples"], {row["function"]: 100 * row["period"] / table["period"] for row in reversed(table["rows"])}


def agreement(cpuwhy: str, path: str) -> float:
    """Of perf's ten hottest functions. An alias that only perf chooses counts as its whole share."""
    table = subprocess.check_output([*PERF, path, "--no-children", "-g", "none", "-s", "sym", "-q"], text=True)
    ours = document(cpuwhy, path)[1]
    hottest = [line.split() for line in table.splitlines() if line.strip()][:10]
    return max(abs(float(words[0].rstrip("%")) - ours.get(words[-1], 0)) for words in hottest)


def measure(cpuwhy: str, folder: Path) -> None:
    if not (folder / "work").exists():
        (folder / "work.c").write_text(program())
        subprocess.run(["gcc", "-g", "-O1", "-fno-inline", "-fno-omit-frame-pointer", "work.c", "-o", "work"],
                       cwd=folder, check=True)
    large, small = record(folder, "large", 400_000, 25_000, "fp"), record(folder, "small", 40_000, 25_000, "fp")
    dwarf = record(folder, "dwarf", 20_000, 5_000, "dwarf")
    ours = [cpuwhy, "report", "-i"]
    counts = {path: document(cpuwhy, path)[0] for path in (large, small, dwarf)}
    print(f"{'':34} {'cpuwhy':>9} {'perf':>9} {'ratio':>6} {'cpuwhy':>9} {'perf':>9} {'ratio':>5}")
    compare(f"{counts[large]:,} call chains", [*ours, large], [*PERF, large], 1)
    compare("  perf's leanest: no children", [*ours, large, "--no-children"],
            [*PERF, large, "--no-children", "-g", "none"])
    compare(f"{counts[dwarf]:,} DWARF stacks", [*ours, dwarf], [*PERF, dwarf], 1)
    compare("  perf's leanest: no inlines", [*ours, dwarf], [*PERF, dwarf, "--no-inline", "-g", "none"], 1)
    compare("the call chains by source line", [*ours, large, "-s", "srcline"], [*PERF, large, "-s", "srcline"], 1)
    more, fewer = (statistics.median(cost([*ours, path])[0] for _ in range(ROUNDS)) for path in (large, small))
    print(f"{counts[large] / counts[small]:.1f} times the samples take {more / fewer:.1f} times as long")
    print(f"The top ten functions are within {agreement(cpuwhy, large):.3f} points of perf's shares")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cpuwhy", nargs="?", default=str(Path(__file__).resolve().parents[2] / "build/cpuwhy"))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the recordings here, and use any that it has")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        os.environ["HOME"] = str(folder.resolve())  # for perf's cache of binaries
        measure(os.path.abspath(options.cpuwhy), folder.resolve())


if __name__ == "__main__":
    main()
