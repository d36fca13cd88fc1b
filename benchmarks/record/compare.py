#!/usr/bin/env python3
"""Sets cpuwhy record beside perf record: compare.py [CPUWHY [start-up|slowdown|sizes|waits]...]"""
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
STARTS, ROUNDS = 7, 41


def output(*words: str) -> str:
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def timed(*words: str) -> float:
    started = time.perf_counter()
    output(*words)
    return time.perf_counter() - started


def start_up(cpuwhy: str) -> None:
    rounds = [(timed(cpuwhy, "record", "--", "true"), timed("perf", "record", "-o", "perf.data", "--", "true"))
              for _ in range(STARTS)]
    ours, theirs = (statistics.median(side) for side in zip(*rounds))
    print(f"record -- true: {ours * 1000:.1f} ms, perf {theirs * 1000:.0f} ms, ratio {ours / theirs:.3f}")


def slowdown(cpuwhy: str) -> None:
    """By the program's own clock. perf is spared its second of start-up, which the program does not see."""
    tools = {"cpuwhy": [cpuwhy, "record", "-N", "-F", "1000"],
             "cpuwhy -g": [cpuwhy, "record", "-N", "-F", "1000", "-g"],
             "perf": ["perf", "record", "-o", "perf.data", "-N", "-B", "--no-bpf-event", "-F", "1000"]}
    ratios: dict[str, list[float]] = {name: [] for name in tools}
    for _ in range(ROUNDS):
        alone = float(output("./load", "work"))
        for name, words in tools.items():
            ratios[name].append(float(output(*words, "./load", "work")) / alone)
    for name, found in ratios.items():
        low, median, high = statistics.quantiles(found)
        print(f"at 1 kHz under {name}: {median:.3f} of the time alone (quartiles {low:.3f} and {high:.3f})")


def sizes(cpuwhy: str) -> None:
    for name, tool in ("ours", cpuwhy), ("theirs", "perf"):
        output(tool, "record", "-N", "-o", name, "--call-graph", "dwarf", "./load", "work")
    print(f"file with DWARF stacks: {os.path.getsize('ours') / os.path.getsize('theirs'):.3f} of perf's size")
    table = output("perf", "report", "-i", "ours", "--stdio", "--no-children", "-g", "none", "-q", "--sort", "sym")
    print("perf report's first line for it:", " ".join(table.splitlines()[0].split()))


def waits(cpuwhy: str) -> None:
    """The program's clock also takes in the call itself and the run queue, which cpuwhy keeps apart."""
    clocked = [float(word) for word in output(cpuwhy, "record", "-N", "--off-cpu", "./load", "waits").split()]
    off_cpu = json.loads(output(cpuwhy, "report", "--off-cpu", "--json"))["off_cpu"]
    for name, call, seconds in zip(("5,000 short waits", "10 long waits"), ("select", "nanosleep"), clocked):
        found = [wait for wait in off_cpu["waits"] if call in (wait["call"] or "")]
        print(f"{name}: counted {sum(wait['count'] or 0 for wait in found)}, "
              f"in {sum(wait['seconds'] for wait in found) / seconds:.3f} of the time by the program's clock")
    print(f"wall time: {off_cpu['time']['wall_s'] / sum(clocked):.3f} of the program's")


def main() -> None:
    cpuwhy = os.path.abspath(sys.argv[1] if len(sys.argv) > 1 else str(HERE / "../../build/cpuwhy"))
    parts = {"start-up": start_up, "slowdown": slowdown, "sizes": sizes, "waits": waits}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["HOME"] = folder  # for both tools' caches
        output("cc", "-O2", "-g", str(HERE / "load.c"), "-o", "load")
        for name in sys.argv[2:] or parts:
            parts[name](cpuwhy)


if __name__ == "__main__":
    main()
