#!/usr/bin/env python3
"""What the main job costs: overhead.py CPUWHY [--wrapper PROGRAM] [--pairs N] [--memory SECONDS...] -- COMMAND..."""
import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

# Runs through much code and allocates as it goes, which is what makes a profiler's tables grow.
SPRAWLING = """
import json, random, re, sys, time
end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    table = {str(random.random()): [random.random() for _ in range(5)] for _ in range(2000)}
    re.sub(r"\\d{3}", "x", json.dumps(sorted(json.loads(json.dumps(table)).items())))
"""


def timed(command: list[str]) -> float:
    start = time.monotonic()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.monotonic() - start


def slowdown(tool: list[str], command: list[str], pairs: int) -> None:
    ratios, natives = [], []
    for pair in range(pairs):
        order = [command, [*tool, "--", *command]][::-1 if pair % 2 else 1]
        native, measured = [timed(each) for each in order][::-1 if pair % 2 else 1]
        ratios.append(measured / native)
        natives.append(native)
    print(f"{statistics.median(natives):.1f} s native; ratio {statistics.median(ratios):.3f} "
          f"({min(ratios):.3f} to {max(ratios):.3f} over {pairs} pairs)")


def memory(tool: list[str], seconds: str) -> None:
    """The peak of a process and its children is the largest of theirs, and the program here is smaller than cpuwhy."""
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "run.json")
        command = [*tool, "--save", str(saved), "--", "python3", "-c", SPRAWLING, seconds]
        usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)[2]
        print(f"{seconds} s: peak {usage.ru_maxrss / 1024:.0f} MiB, document {saved.stat().st_size / 1024:.0f} KiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cpuwhy")
    parser.add_argument("--wrapper", help="a program to put first, such as one that refuses perf events")
    parser.add_argument("--pairs", type=int, default=5)
    parser.add_argument("--memory", nargs="*", default=[], metavar="SECONDS")
    parser.add_argument("command", nargs="*")
    options = parser.parse_intermixed_args()
    tool = [options.wrapper, options.cpuwhy] if options.wrapper else [options.cpuwhy]
    print(f"true: {1000 * statistics.median(timed([*tool, '--', 'true']) for _ in range(21)):.1f} ms")
    if options.command:
        slowdown(tool, options.command, options.pairs)
    for seconds in options.memory:
        memory(tool, seconds)


main()
