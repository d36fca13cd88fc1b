#!/usr/bin/env python3
"""Compare the IPC that cpuwhy reports with the true IPC of the loops in loops.c, measured in the same run."""

import argparse
import json
import os
import platform
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path


def output_of(command: list[str]) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    except (OSError, subprocess.TimeoutExpired) as error:
        sys.exit(f"compare.py: {error}")
    if done.returncode != 0:
        sys.exit(f"compare.py: {shlex.join(command)} ended with status {done.returncode}\n{done.stderr}")
    return done.stdout


def build(directory: Path) -> str:
    loops = str(directory / "loops")
    compiler = shlex.split(os.environ.get("CC", "cc"))
    output_of([*compiler, "-std=gnu17", "-O2", "-g", str(Path(__file__).with_name("loops.c")), "-o", loops])
    return loops


def compare(cpuwhy: str, loops: str, name: str, tolerance: float) -> bool:
    """Print one loop's row, and say whether cpuwhy was close enough. A missing figure is a miss."""
    saved = Path(loops).with_name(f"{name}.json")
    truth = json.loads(output_of([cpuwhy, "run", "--save", str(saved), "--", loops, name]))
    ipc = json.loads(saved.read_text()).get("metrics", {}).get("ipc") or {}
    row = f"{name:16}{truth['ghz']:6.2f}{truth['ipc']:10.3f}"
    if ipc.get("value") is None:
        print(f"{row}{'none':>10}", flush=True)
        return False
    error: float = ipc["value"] / truth["ipc"] - 1
    print(f"{row}{ipc['value']:10.3f}{error:+9.1%}  {ipc['source']}", flush=True)
    return abs(error) <= tolerance


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cpuwhy", help="the binary to judge")
    parser.add_argument("--tolerance", type=float, default=0.15, help="the relative error allowed (default: 0.15)")
    options = parser.parse_args()
    if platform.machine() != "x86_64":
        parser.error("the loops are x86-64 assembly")

    with tempfile.TemporaryDirectory() as directory:
        loops = build(Path(directory))
        print(f"{'loop':16}{'GHz':>6}{'true IPC':>10}{'cpuwhy':>10}{'error':>9}  source")
        close = [compare(options.cpuwhy, loops, name, options.tolerance) for name in output_of([loops]).split()]
    print(f"{sum(close)} of {len(close)} within {options.tolerance:.0%}")
    return 0 if all(close) else 1


if __name__ == "__main__":
    sys.exit(main())
