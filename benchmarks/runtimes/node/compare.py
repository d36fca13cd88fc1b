#!/usr/bin/env python3
"""Holds cpuwhy's JavaScript stacks against a real node.

    compare.py versions [MAJOR...]   runs tests/test_runtime_node.py on each Node from conda-forge
    compare.py shares [WORKLOAD...]  compares the hottest functions with those of node --cpu-prof
    compare.py cost [WORKLOAD...]    times each tool beside a native run

It needs build/cpuwhy and build/tests/cpuwhy-walks, micromamba for the versions, and npm for the workloads.
"""
import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / "build"
VERSIONS = ["18", "20", "22", "24", "25", "26"]
PACKAGES = ["typescript@5.4.5", "rxjs@7.8.1", "acorn@8.11.3"]
WORKLOADS = {
    "tsc": "typescript/lib/tsc.js --noEmit --strict --target es2020 --moduleResolution node rxjs/src/index.ts",
    "acorn": "acorn/bin/acorn --ecma2022 --silent" + " typescript/lib/typescript.js" * 4,
}
FAULT_STACK_BYTES = 8192  # tells the samples of page faults from the timer's
TICK_US = 100  # The rate falls as a run goes on, so a stack counts once for each tick since the one before.
MOST_POINTS, LEAST_WHOLE, MOST_SLOWDOWN = 5, 0.95, 1.05

Function = tuple[str, str]  # its name and its file's
Stack = list[Function]  # innermost first


def check_version(major: str, cache: Path) -> bool:
    node = cache / f"node{major}/bin/node"
    if not node.exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", node.parents[1], "-c", "conda-forge", f"nodejs={major}"],
                       check=True)
    done = subprocess.run([sys.executable, "-B", ROOT / "tests/test_runtime_node.py"], text=True, capture_output=True,
                          env={**os.environ, "NODE": str(node), "CPUWHY": str(BUILD / "cpuwhy")})
    print(subprocess.check_output([node, "--version"], text=True).strip(),
          done.stderr if done.returncode else done.stderr.splitlines()[-1], flush=True)
    return done.returncode == 0


def install_packages(cache: Path) -> Path:
    folder = cache / "node-workloads"
    if not folder.exists():
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, *PACKAGES], check=True)
    return folder / "node_modules"


def run(command: list[str], folder: Path, **environment: str) -> float:
    start = time.monotonic()
    subprocess.run(command, cwd=folder, env={**os.environ, **environment}, capture_output=True, check=True)
    return time.monotonic() - start


def function_of(name: str, file: str) -> Function:
    """Only cpuwhy numbers anonymous functions, and puts a module's name before those of Node's own."""
    return "" if name.startswith("(") else name.rpartition(".")[2], Path(file).name


def their_stacks(path: Path) -> list[Stack]:
    """Time in a builtin goes to the JavaScript function that called it; the collector's has no stack."""
    profile = json.loads(path.read_text())
    nodes = {node["id"]: node for node in profile["nodes"]}
    stacks: dict[int, Stack] = {profile["nodes"][0]["id"]: []}
    pending = list(stacks)
    for parent in pending:
        for child in nodes[parent].get("children", []):
            frame = nodes[child]["callFrame"]
            stacks[child] = [function_of(frame["functionName"], frame["url"])] * bool(frame["url"]) + stacks[parent]
            pending.append(child)
    return [stacks[sample] for sample in profile["samples"] if stacks[sample]]


def our_stacks(path: Path) -> tuple[list[Stack], float]:
    """Also gives the share of whole stacks among those of the program's own work on a CPU."""
    walks = [walk for walk in map(json.loads, path.read_text().splitlines())
             if not walk["blocked"] and walk["copied_bytes"] != FAULT_STACK_BYTES]
    own = [walk for walk in walks if walk["role"] == "program"]
    stacks = [[function_of(name, file) for name, file, _, _ in walk["frames"] if file]
              for before, walk in zip(own, own[1:]) for _ in range((walk["at_us"] - before["at_us"]) // TICK_US)]
    whole = statistics.mean(walk["whole"] for walk in own)
    return [stack for stack in stacks if stack], whole


def shares(stacks: list[Stack], own: bool) -> dict[Function, float]:
    counts = Counter(function for stack in stacks for function in set(stack[:1] if own else stack))
    return {function: 100 * count / len(stacks) for function, count in counts.most_common()}


def print_rows(title: str, functions: Iterable[Function], theirs: dict[Function, float],
               ours: dict[Function, float]) -> float:
    print(f"  {title:44}--cpu-prof  cpuwhy")
    gaps = []
    for function in functions:
        print(f"    {function[0] or '(anonymous)':42}{theirs[function]:9.1f}%{ours.get(function, 0):7.1f}%")
        gaps.append(abs(theirs[function] - ours.get(function, 0)))
    return max(gaps)


def compare_shares(node: str, words: list[str], folder: Path, scratch: Path) -> bool:
    """Both tools watch the same run, since what gets compiled and inlined differs from one run to the next."""
    log, profile = scratch / "walks", scratch / "profile"
    log.unlink(missing_ok=True)
    run([str(BUILD / "tests/cpuwhy-walks"), "--", node, "--cpu-prof", f"--cpu-prof-dir={scratch}",
         f"--cpu-prof-name={profile.name}", *words], folder, WALK_LOG=str(log))
    theirs, (ours, _) = their_stacks(profile), our_stacks(log)
    own, total = shares(theirs, True), shares(theirs, False)
    gap = print_rows("own time", list(own)[:5], own, shares(ours, True))
    print_rows("the same functions with their callees", list(own)[:5], total, shares(ours, False))
    log.unlink()
    run([str(BUILD / "tests/cpuwhy-walks"), "--", node, *words], folder, WALK_LOG=str(log))
    alone, whole = our_stacks(log)
    gap = max(gap, print_rows("own time, with cpuwhy in a run of its own", list(own)[:5], own, shares(alone, True)))
    print(f"  largest gap in own time {gap:.1f} points; {whole:.1%} whole stacks")
    return gap <= MOST_POINTS and whole >= LEAST_WHOLE


def compare_cost(node: str, words: list[str], folder: Path, scratch: Path, rounds: int) -> bool:
    tools = {"cpuwhy": [str(BUILD / "cpuwhy"), "--", node], "native": [node],
             "--cpu-prof": [node, "--cpu-prof", f"--cpu-prof-dir={scratch}"]}
    times = [{name: run([*tools[name], *words], folder) for name in list(tools)[::-1 if turn % 2 else 1]}
             for turn in range(rounds)]
    ratios = {name: [turn[name] / turn["native"] for turn in times] for name in ("cpuwhy", "--cpu-prof")}
    print(f"  native {statistics.median(turn['native'] for turn in times):.2f} s")
    for name, each in ratios.items():
        print(f"  {name:11}{statistics.median(each):.2f}x ({min(each):.2f} to {max(each):.2f} over {rounds} rounds)")
    return statistics.median(ratios["cpuwhy"]) <= MOST_SLOWDOWN


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["versions", "shares", "cost"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--node", default="node", help="for shares and cost")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cache", type=Path, default=BUILD / "benchmarks", help="where downloads are kept")
    options = parser.parse_intermixed_args()
    if options.what == "versions":
        return not all([check_version(major, options.cache) for major in options.names or VERSIONS])
    folder, passed = install_packages(options.cache), True
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.names or WORKLOADS:
            print(name, flush=True)
            task = options.node, WORKLOADS[name].split(), folder, Path(scratch)
            passed &= compare_shares(*task) if options.what == "shares" else compare_cost(*task, options.rounds)
    return not passed


sys.exit(main())
