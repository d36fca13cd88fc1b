#!/usr/bin/env python3
"""Sets cpuwhy stat beside perf stat, for software counts and for start-up time: compare.py CPUWHY"""
import statistics
import subprocess
import sys
import time

ROUNDS, STARTS = 7, 300
# Faults, sleeps and a fixed amount of CPU time, so that the counts depend on the program and not on the machine's mood.
WORK = """
import mmap, time
pages = mmap.mmap(-1, 20000 * mmap.PAGESIZE)
for page in range(20000): pages[page * mmap.PAGESIZE] = 1
for _ in range(2000): time.sleep(1e-5)
while time.process_time() < 0.4: pass
"""


def counts(tool: str) -> dict[str, float]:
    words = [tool, "stat", "-x,", "-e", "task-clock,page-faults,context-switches", sys.executable, "-c", WORK]
    lines = subprocess.run(words, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.split(",")[2]: float(line.split(",")[0]) for line in lines}


def start_up(tool: str) -> float:
    started = time.perf_counter()
    subprocess.run([tool, "stat", "true"], stderr=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - started) * 1000


def report(name: str, pairs: list[tuple[float, float]]) -> None:
    ours, theirs = (statistics.median(side) for side in zip(*pairs))
    print(f"{name:18} {ours:10.2f} {theirs:10.2f} {ours / theirs if theirs else float('nan'):7.3f}")


def main() -> None:
    cpuwhy = sys.argv[1]
    print(f"{'medians':18} {'cpuwhy':>10} {'perf':>10} {'ratio':>7}")
    rounds = [(counts(cpuwhy), counts("perf")) for _ in range(ROUNDS)]
    for event in rounds[0][0]:
        report(event, [(ours[event], theirs[event]) for ours, theirs in rounds])
    report("stat true, ms", [(start_up(cpuwhy), start_up("perf")) for _ in range(STARTS)])


if __name__ == "__main__":
    main()
