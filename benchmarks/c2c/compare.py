#!/usr/bin/env python3
"""How often `report --c2c` is right from sampled registers, on programs whose sharing is known. It needs two idle CPUs.

perf c2c needs memory samples from a PMU, so there is no peer: the measure is the programs' own design.
"""
import argparse
import json
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CPUWHY = HERE.parents[1] / "build/cpuwhy"
NOTABLE_SHARE = 0.1


def verdict(program: Path, way: str, milliseconds: int) -> str:
    recording = program.with_suffix(".data")
    subprocess.run([CPUWHY, "record", "-d", "-o", recording, "--", program, way, str(milliseconds)], check=True,
                   capture_output=True)
    run = json.loads(subprocess.check_output([CPUWHY, "report", "--c2c", "--json", "-i", recording]))
    return next((str(found["cause"]) for found in run["findings"] if (found["share"] or 1) >= NOTABLE_SHARE), "none")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--levels", default="0,2,3", help="of optimisation, one run of each program for each")
    parser.add_argument("--milliseconds", type=int, default=500)
    options = parser.parse_args()
    outcomes = []
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "sharing"
        for level in options.levels.split(","):
            subprocess.run(["cc", "-D_GNU_SOURCE", f"-O{level}", "-g", "-pthread", HERE / "sharing.c", "-o", program],
                           check=True)
            for way, cause in map(str.split, subprocess.check_output([program], text=True).splitlines()):
                found = verdict(program, way, options.milliseconds)
                outcomes.append("right" if found == cause else "missed" if found == "none" else "wrong")
                if found != cause:
                    print(f"{way} at -O{level}: {found}, not {cause}")
    print(", ".join(f"{outcomes.count(outcome)} {outcome}" for outcome in ("right", "missed", "wrong")))


if __name__ == "__main__":
    main()
