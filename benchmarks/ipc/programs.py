#!/usr/bin/env python3
"""Compare the instructions that cpuwhy estimates for ordinary programs with Cachegrind's count."""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PYTHON = """import json, re
for i in range(450000):
    text = json.dumps({'id': i, 'name': 'item %d' % i, 'tags': [i % 7, i % 11]})
    re.findall(r'[0-9]+', text), json.loads(text)
"""
PERL = 'for $i (1..7000000) { $k = "key" . $i % 1000; $h{$k}++; $n++ if $k =~ /y\\d*7$/ }'
AWK = 'BEGIN { for (i = 0; i < 12000000; i++) { a[i % 1000] += i; n += length("x" i) } }'
SQL = "with recursive c(x) as (select 1 union all select x + 1 from c where x < 10000000) select sum(x % 7) from c"
PROGRAMS = {
    "bash": ["bash", "-c", "i=0; while ((i < 1500000)); do i=$((i + 1)); done"],
    "python3": ["/usr/bin/python3", "-c", PYTHON],
    "perl": ["perl", "-e", PERL],
    "mawk": ["mawk", AWK],
    "sqlite3": ["sqlite3", ":memory:", SQL],
    "jq": ["jq", "-n", "reduce range(3000000) as $i (0; . + ($i * 3 % 7))"],
    "gzip": ["gzip", "-c", "words"],
    "xz": ["xz", "-T1", "-c", "few-words"],
    "sort": ["sort", "--parallel=1", "-f", "words"],
    "cc1": ["CC1", "-quiet", "-O2", "functions.c", "-o", "-"],
}


def write_inputs(directory: Path) -> None:
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(20000)]
    lines = [" ".join(chance.choices(words, k=3)) + "\n" for _ in range(1800000)]
    (directory / "words").write_text("".join(lines))
    (directory / "few-words").write_text("".join(lines[:130000]))
    body = "int s = 0; for (int i = 0; i < n; i++) s += a[i] > {0} ? a[i] * {0} : a[i / 2] % ({0} + 2); return s;"
    functions = (f"int f{i}(int *a, int n) {{ {body.format(i)} }}\n" for i in range(600))
    (directory / "functions.c").write_text("".join(functions))


def run(command: list[str], directory: Path) -> str:
    done = subprocess.run(command, cwd=directory, env={**os.environ, "LC_ALL": "C.UTF-8"}, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode != 0:
        sys.exit(f"programs.py: {command[0]} ended with status {done.returncode}\n{done.stderr}")
    return done.stderr


def true_count(name: str, command: list[str], directory: Path) -> int:
    kept = directory / f"{name}.count"
    if not kept.exists():
        cachegrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
        kept.write_text(re.findall(r"I\s+refs:\s+([\d,]+)", run(cachegrind + command, directory))[0].replace(",", ""))
    return int(kept.read_text())


def compare(cpuwhy: str, name: str, command: list[str], directory: Path, truth: int) -> tuple[bool, bool]:
    """Print one row. Say whether it is within 10%, and whether it has no figure or the truth in its interval."""
    run([cpuwhy, "run", "--save", "run.json", "--", *command], directory)
    saved = json.loads((directory / "run.json").read_text())
    count = saved["counts"]["instructions"]
    row = f"{name:9}{saved['elapsed_s']:6.2f}{truth / 1e9:9.2f}"
    if count.get("value") is None:
        print(f"{row}  {count['reason']}", flush=True)
        return False, True
    error, margin = count["value"] / truth - 1, 1.96 * count["variation"]
    print(f"{row}{error:+9.1%}{margin:9.1%}{count['coverage']:9.0%}", flush=True)
    return abs(error) <= 0.1, abs(truth / count["value"] - 1) <= margin


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cpuwhy", help="the binary to judge")
    parser.add_argument("programs", nargs="*", default=list(PROGRAMS), help=f"some of: {' '.join(PROGRAMS)}")
    parser.add_argument("--runs", type=int, default=1, help="of each program")
    parser.add_argument("--keep", type=Path, help="a directory in which the inputs and Cachegrind's counts are kept")
    options = parser.parse_intermixed_args()
    if unknown := set(options.programs) - set(PROGRAMS):
        parser.error(f"no such program: {' '.join(sorted(unknown))}")
    PROGRAMS["cc1"][0] = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    with tempfile.TemporaryDirectory() as scratch:
        directory = options.keep or Path(scratch)
        directory.mkdir(exist_ok=True)
        if not (directory / "functions.c").exists():
            write_inputs(directory)
        print(f"{'program':9}{'s':>6}{'billions':>9}{'error':>9}{'interval':>9}{'covered':>9}")
        cpuwhy, rows = os.path.abspath(options.cpuwhy), []
        for name in options.programs:
            truth = true_count(name, PROGRAMS[name], directory)
            rows += [compare(cpuwhy, name, PROGRAMS[name], directory, truth) for _ in range(options.runs)]
    close, honest = (sum(column) for column in zip(*rows or [(False, False)]))
    print(f"Of {len(rows)}, {close} within 10%, and {honest} with no figure or the truth in the interval")
    return 0 if honest >= 0.85 * len(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
