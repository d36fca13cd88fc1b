#!/usr/bin/env python3
"""Sets `cpuwhy mem` beside likwid-bench, at the same sizes and threads, and checks its latencies.

Both count a store once. Each figure is a mean (likwid-bench) or a median (cpuwhy) over a run of about the same length.
The two take turns, and each keeps its best run; likwid-bench keeps its best kernel too.
"""
import argparse
import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

CPUWHY = os.environ.get("CPUWHY", str(Path(__file__).resolve().parents[2] / "build" / "cpuwhy"))
KIB = 1024
MIB = 1024 * KIB
RUN_S = 0.12

# likwid-bench calls STREAM's triad "stream", and the one with three loads "triad". Its "clload" and the like touch
# a part of each line and count all of it, so they are no rivals.
RIVALS = {"load": "load", "store": "store", "copy": "copy", "triad": "stream"}


def mem(*words: str) -> Any:
    return json.loads(subprocess.run([CPUWHY, "mem", "--json", *words], check=True, capture_output=True).stdout)


def ours(kernel: str, size: int, threads: int) -> Any:
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:threads]))
    run = mem("--kernel", kernel, f"-b{size // KIB}", f"-k{cpus}", f"-t{1.6 * RUN_S}")
    return run["memory_tests"][0]["bandwidths"][0]


def theirs(kernel: str, size: int, threads: int, expected_bytes_per_s: float) -> float:
    iterations = max(round(RUN_S * expected_bytes_per_s / threads / size), 3)
    done = subprocess.run(["likwid-bench", "-t", kernel, "-w", f"N:{size * threads}B:{threads}", "-i", str(iterations)],
                          capture_output=True, text=True)
    if done.returncode:
        print(f"likwid-bench's {kernel} failed with status {done.returncode}, and is left out")
        return 0
    return float(re.findall(r"MByte/s:\s*([\d.]+)", done.stdout)[0]) * 1e6


def rivals_of(kernel: str, in_dram: bool, every: bool) -> list[str]:
    """With `every`, all that this CPU can run; else the widest, with non-temporal stores where the data is in DRAM."""
    listed = subprocess.run(["likwid-bench", "-a"], check=True, capture_output=True, text=True).stdout
    flags = Path("/proc/cpuinfo").read_text().split()
    widths = [name for name, flag in [("sse", "sse2"), ("avx", "avx2"), ("avx512", "avx512f"), ("neon", "asimd")]
              if flag in flags]
    stem = RIVALS[kernel]
    names = re.findall(rf"^({stem}(?:_mem)?(?:_(?:{'|'.join(widths)}))?(?:_fma)?) -", listed, re.MULTILINE)
    widest = f"{stem}{'_mem' if in_dram and kernel != 'load' else ''}_{widths[-1]}"
    return names if every else [name for name in (f"{widest}_fma", widest) if name in names][:1] or [stem]


def compare(level: str, kernel: str, size: int, threads: int, options: argparse.Namespace) -> None:
    best: Any = None
    rival = (0.0, "")
    names = rivals_of(kernel, level == "DRAM", options.every)
    for _ in range(options.rounds):
        result = ours(kernel, size, threads)
        best = max(best or result, result, key=lambda one: float(one["bytes_per_s"]["value"]))
        rival = max([rival] + [(theirs(name, size, threads, best["bytes_per_s"]["value"]), name) for name in names])
    rate = best["bytes_per_s"]["value"]
    print(f"{level:5}{size // KIB:>8} KiB {threads:>3}  {kernel:6}{rate / 1e9:8.1f}{rival[0] / 1e9:8.1f}"
          f"{rate / rival[0]:7.2f}x  {rival[1]:20}{best['method']}", flush=True)


def idle_ns(*words: str) -> float:
    return float(mem("--idle_latency", "-L", "-t0.3", *words)["memory_tests"][0]["results"][0]["ns"]["value"])


def report_survey(calibration: Any, dram_size: int) -> None:
    l1 = next(one for one in calibration["bandwidths"] if one["kernel"] == "load")["bytes_per_cycle"]
    limit = calibration["load_port_bytes_per_cycle"]
    if limit:
        print(f"L1 reads: {l1['value'] / limit:.0%} of the load ports' {limit:.0f} bytes a cycle, "
              f"and {l1['best'] / limit:.0%} at best")
    cycles = calibration["levels"][0]["cycles"]["value"]
    print(f"L1 latency: {cycles:.2f} cycles, {abs(cycles / round(cycles) - 1):.1%} from a whole number")
    reads = [one["bytes_per_s"]["best"] for one in calibration["bandwidths"]
             if (one["kernel"], one["level"]) == ("load", "DRAM")]
    lines = reads[0] * calibration["levels"][-1]["ns"]["value"] * 1e-9 / 64
    print(f"DRAM reads: one thread has {lines:.0f} lines in flight, by Little's law; "
          f"all threads read {reads[-1] / reads[0]:.2f}x as fast")
    # With four lines a page there is little for a prefetcher to find, and there are more page walks.
    dense, sparse = idle_ns(f"-b{dram_size // KIB}"), idle_ns(f"-b{dram_size // KIB}", "-l1024")
    print(f"DRAM latency: {dense:.0f} ns, {dense / sparse:.2f}x that of a chain through every 16th line\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--every", action="store_true", help="try every kernel of likwid-bench; takes far longer")
    parser.add_argument("--levels", default="L1,L2,L3,DRAM")
    parser.add_argument("--kernels", default=",".join(RIVALS))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--no-survey", action="store_true", help="compare bandwidth only")
    options = parser.parse_args()
    machine = mem("--idle_latency", "-b4", "-x0")["machine"]
    caches = {cache["name"]: cache["bytes"] for cache in reversed(machine["caches"])}
    l3 = caches.get("L3", 16 * MIB)
    sizes = {"L1": caches["L1d"] * 3 // 8, "L2": caches["L2"] * 3 // 8, "L3": min(6 * caches["L2"], l3 // 2),
             "DRAM": min(max(12 * l3, 384 * MIB), 1536 * MIB)}
    if not options.no_survey:
        report_survey(mem("-t6")["calibration"], sizes["DRAM"])
    print("Level        Size Threads Kernel cpuwhy  likwid  (GB/s)")
    for level in options.levels.split(","):
        for kernel in options.kernels.split(","):
            compare(level, kernel, sizes[level], options.threads, options)


if __name__ == "__main__":
    main()
