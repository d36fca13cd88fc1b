#!/usr/bin/env python3
"""Sets `cpuwhy stat --simulate` and the main job beside plain Cachegrind, on loops whose instructions are known."""
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CPUWHY = ROOT / "build/cpuwhy"
LOOPS = ("multiply-chain", "add-chain")


def timed(*words: object) -> tuple[float, subprocess.CompletedProcess[str]]:
    start = time.monotonic()
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=True)
    return time.monotonic() - start, done


def compare(folder: Path, name: str) -> None:
    command, saved = (folder / "loops", name), folder / "run.json"
    peer_s, peer = timed("valgrind", "--tool=cachegrind", "--cache-sim=yes", "--branch-sim=yes",
                         f"--cachegrind-out-file={folder}/counts", *command)
    peer_count = int(re.findall(r"I +refs: +([\d,]+)", peer.stderr)[0].replace(",", ""))
    simulated_s, simulated = timed(CPUWHY, "stat", "--simulate", "--save", saved, *command)
    run, truth = json.loads(saved.read_text()), json.loads(simulated.stdout)
    main_s = timed(CPUWHY, "--", *command)[0]
    print(f"{name:16}{run['counts']['instructions:u']['value'] / peer_count:14.3f}"
          f"{run['metrics']['ipc']['value'] / truth['ipc']:14.3f}{simulated_s / peer_s:16.2f}{main_s / peer_s:15.2f}")


def main() -> None:
    print(f"{'':16}{'instructions':>14}{'IPC':>14}{'--simulate time':>16}{'main job time':>15}")
    print(f"{'against':16}{'Cachegrind':>14}{'the true one':>14}{'Cachegrind':>16}{'Cachegrind':>15}")
    with tempfile.TemporaryDirectory() as folder:
        timed("cc", "-std=gnu17", "-O2", "-g", ROOT / "benchmarks/ipc/loops.c", "-o", Path(folder, "loops"))
        for name in LOOPS:
            compare(Path(folder), name)


main()
