#!/usr/bin/env python3
"""Measures cpuwhy diff and explain: verdicts on live commands, causes on the examples, and the cost of large input."""
import argparse
import collections
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CPUWHY = str(ROOT / "build/cpuwhy")
CC = ["gcc", "-std=gnu17", "-D_GNU_SOURCE", "-O2", "-g", "-fno-tree-vectorize", "-pthread", "-w"]

# One chain of multiplications, so that time is in proportion to the argument.
STEADY_WORK = """#include <stdlib.h>
int main(int argc, char **argv) {
    unsigned long value = argc;
    for (long step = atol(argv[1]); step > 0; step--) value = value * value + 3;
    return value == 1;
}"""

# Bursts of work and of rest, each of up to 0.2 s.
NOISE = """import random, time
while True:
    until = time.monotonic() + random.uniform(0, 0.2)
    while time.monotonic() < until: pass
    time.sleep(random.uniform(0, 0.2))"""


def ask(*words: object) -> Any:
    return json.loads(subprocess.run([CPUWHY, *map(str, words), "--json"], stdout=subprocess.PIPE, check=True).stdout)


def verdicts(folder: Path, args: argparse.Namespace) -> None:
    subprocess.run([*CC, "-xc", "-", "-o", folder / "work"], input=STEADY_WORK, text=True, check=True)
    steps = args.steps
    for gap in (0, 10):
        runs = [ask("diff", "--time-only", "--budget", args.budget, f"{folder}/work {steps}",
                    f"{folder}/work {steps + steps * gap // 100}") for _ in range(args.trials)]
        ratios = sorted(run["comparison"]["ratio"] for run in runs)
        print(f"gap {gap}%: of {args.trials}, b slower in {sum(run['slower'] == 'b' for run in runs)} and a in "
              f"{sum(run['slower'] == 'a' for run in runs)}; ratios {ratios[0]:.3f} to {ratios[-1]:.3f}; "
              f"a takes {1000 * runs[0]['comparison']['a']['value']:.0f} ms")


def gate(folder: Path, args: argparse.Namespace) -> None:
    subprocess.run([*CC, "-xc", "-", "-o", folder / "work"], input=STEADY_WORK, text=True, check=True)
    noise = [subprocess.Popen([sys.executable, "-c", NOISE]) for _ in range(args.noise)]
    try:
        for factor in args.factors:
            words = [CPUWHY, "diff", "--time-only", "--fail-if-slower", "5%", *args.options.split(),
                     f"{folder}/work {args.steps}", f"{folder}/work {round(factor * args.steps)}"]
            start = time.monotonic()
            ends = collections.Counter(subprocess.run(words, capture_output=True).returncode
                                       for _ in range(args.trials))
            print(f"{factor}x: of {args.trials}, {ends[0]} passed, {ends[1]} failed and {ends[3]} were undecided; "
                  f"{(time.monotonic() - start) / args.trials:.1f} s each", flush=True)
    finally:
        for process in noise:
            process.kill()
            process.wait()


def causes(folder: Path, args: argparse.Namespace) -> None:
    for source in args.programs:
        subprocess.run([*CC, source, "-o", folder / "app", "-lm"], check=True)
        run = ask("diff", "--budget", args.budget, f"{folder}/app fixed", f"{folder}/app slow")
        named = ", ".join(f"{found['cause']} ({found['confidence']})" for found in run["findings"][:3])
        print(f"{source.stem:20} {run['comparison']['ratio']:6.2f}x  slower: {run['slower']}  {named}", flush=True)


def timed(label: str, *words: object) -> None:
    start = time.monotonic()
    subprocess.run([CPUWHY, *map(str, words)], stdout=subprocess.DEVNULL, check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"{label}: {time.monotonic() - start:.2f} s; the peak so far is {peak / 1024:.0f} MiB")


def scale(folder: Path, args: argparse.Namespace) -> None:
    for megabytes in (10, 100):
        with open(folder / "intervals", "w") as file:
            second = 0
            while file.tell() < megabytes * 1e6:
                second += 1
                file.writelines(f"{second:6}.000100000 CPU{cpu:<4} {second * 1000 + cpu:18,}      {event:24} "
                                "#    1.25  insn per cycle  (50.00%)\n"
                                for event in ("cycles", "instructions") for cpu in range(64))
        timed(f"{megabytes} MB of intervals", "explain", folder / "intervals")
    subprocess.run([CPUWHY, "--save", folder / "run", "--", *args.command], capture_output=True, check=True)
    run = json.loads((folder / "run").read_text())
    for host in range(1000):
        elapsed = run["elapsed_s"] * random.gauss(2 if host % 50 == 0 else 1, 0.02)
        (folder / f"{host}.json").write_text(json.dumps({**run, "elapsed_s": elapsed}, indent=1))
    timed(f"1,000 Runs of {(folder / 'run').stat().st_size // 1000} kB", "diff", *folder.glob("*.json"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = parser.add_subparsers(required=True)
    job = jobs.add_parser("verdicts", help="how often a command is told from itself, and from one 10%% longer")
    job.add_argument("--trials", type=int, default=20)
    job.add_argument("--steps", type=int, default=20_000_000)
    job.add_argument("--budget", default="10s")
    job.set_defaults(job=verdicts)
    job = jobs.add_parser("gate",
                          help="what --fail-if-slower 5%% says of equal and unequal commands, beside other work")
    job.add_argument("--trials", type=int, default=50)
    job.add_argument("--steps", type=int, default=10_000_000)
    job.add_argument("--noise", type=int, default=2, help="processes that work in bursts")
    job.add_argument("--factors", type=float, nargs="+", default=[1, 1.5])
    job.add_argument("--options", default="", help="for diff")
    job.set_defaults(job=gate)
    job = jobs.add_parser("causes", help="what diff blames in programs that take the argument slow or fixed")
    job.add_argument("programs", type=Path, nargs="+")
    job.add_argument("--budget", default="10s")
    job.set_defaults(job=causes)
    job = jobs.add_parser("scale", help="time and memory for a long interval file, and for 1,000 Runs of a command")
    job.add_argument("command", nargs="+")
    job.set_defaults(job=scale)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        args.job(Path(folder), args)


main()
