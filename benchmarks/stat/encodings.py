#!/usr/bin/env python3
"""Checks cpuwhy's x86 event encodings against perf's, on made-up sysfs trees: encodings.py CPUWHY [TABLES]

TABLES is a directory with the vendors' JSON tables. With it, events that perf does not know are checked against those,
and each CPU's tables are loaded to count the formulas that can be evaluated."""
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

INTEL = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18", "any": "config:21", "inv": "config:23",
         "cmask": "config:24-31", "offcore_rsp": "config1:0-63", "ldlat": "config1:0-15", "frontend": "config1:0-23"}
AMD = {**INTEL, "event": "config:0-7,32-35"}
SHARES = ["retiring", "bad-spec", "fe-bound", "be-bound", "heavy-ops", "br-mispredict", "fetch-lat", "mem-bound"]
SLOTS = {"slots": "event=0,umask=4",
         **{f"topdown-{name}": f"event=0,umask={0x80 + i}" for i, name in enumerate(SHARES)}}
UNCORE = {"event": "config:0-7,32-37", "umask": "config:8-15,24-27", "rdwrmask": "config:8-9",
          "enallcores": "config:47", "enallslices": "config:46", "sliceid": "config:48-50",
          "threadmask": "config:56-57"}

CPUS = {
    "Broadwell": "GenuineIntel-6-3D-4", "Broadwell-EP": "GenuineIntel-6-4F-1", "Skylake": "GenuineIntel-6-5E-3",
    "Skylake-SP": "GenuineIntel-6-55-4", "Cascade Lake": "GenuineIntel-6-55-7", "Tiger Lake": "GenuineIntel-6-8C-1",
    "Ice Lake-SP": "GenuineIntel-6-6A-6", "Sapphire Rapids": "GenuineIntel-6-8F-8", "Alder Lake": "GenuineIntel-6-97-2",
    "Zen 2": "AuthenticAMD-23-31-0", "Zen 3": "AuthenticAMD-25-1-1", "Zen 4": "AuthenticAMD-25-11-1",
    "Zen 5": "AuthenticAMD-26-2-1", "Neoverse N1": "0x00000000414fd0c1", "Neoverse N2 r0p0": "0x00000000410fd490",
    "Neoverse N2 r0p3": "0x00000000410fd493", "Neoverse V1": "0x00000000411fd401", "Neoverse V2": "0x00000000410fd4f0",
}
# A perf from before one of these CPUs takes it for its predecessor. It knows the CPU if it knows the event.
NEWCOMERS = {CPUS["Zen 4"]: "resyncs_or_nc_redirects", CPUS["Zen 5"]: "bp_redirects.resync"}
# Where a table has no name for fills from near and far memory together, the event is the union of these.
UNIONS = {"ls_dmnd_fills_from_sys.dram_io_all": r"ls_(dmnd_fills|refills)_from_sys\..*(dram|mem_io)",
          "ls_any_fills_from_sys.dram_io_all": r"ls_any_fills_from_sys\..*(dram|mem_io)"}
Encodings = set[tuple[int, int]]


def write(path: Path, text: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")


def add_pmu(root: Path, name: str, kind: int, formats: dict[str, str], events: dict[str, str]) -> Path:
    directory = root / "sys/bus/event_source/devices" / name
    write(directory / "type", kind)
    for folder, files in ("format", formats), ("events", events):
        for file, text in files.items():
            write(directory / folder / file, text)
    return directory


def make_machine(root: Path, cpu: str) -> None:
    cpus = root / "sys/devices/system/cpu"
    topology = ["cpu0/topology/thread_siblings_list", "cpu0/topology/core_siblings_list"]
    for file in "online", "possible", "present", *topology:
        write(cpus / file, "0-1")
    if cpu.startswith("0x"):
        write(cpus / "cpu0/regs/identification/midr_el1", cpu)
        write(add_pmu(root, "armv8_pmuv3_0", 8, {"event": "config:0-15"}, {}) / "cpus", "0-1")
        return
    vendor, family, model, stepping = cpu.split("-")
    write(root / "proc/cpuinfo",
          f"vendor_id : {vendor}\ncpu family : {family}\nmodel : {int(model, 16)}\nstepping : {stepping}")
    add_pmu(root, "msr", 9, {"event": "config:0-63"}, {"tsc": "event=0", "aperf": "event=1", "mperf": "event=2"})
    if model == "97":
        write(add_pmu(root, "cpu_core", 4, INTEL, SLOTS) / "cpus", 0)
        write(add_pmu(root, "cpu_atom", 10, INTEL, {}) / "cpus", 1)
    elif vendor == "GenuineIntel":
        add_pmu(root, "cpu", 4, INTEL, SLOTS if model in ("8C", "6A", "8F") else {})
    else:
        add_pmu(root, "cpu", 4, AMD, {})
        for kind, name in enumerate(["amd_l3", "amd_df", "amd_umc_0"], 20):
            write(add_pmu(root, name, kind, UNCORE, {}) / "cpumask", 0)


def listed(cpuwhy: str, root: Path, *words: str) -> Any:
    result = subprocess.run([cpuwhy, "list", "--json", "--sysroot", str(root), *words], capture_output=True, text=True)
    if result.returncode and "no table for this CPU" not in result.stderr:
        sys.exit(result.stderr)
    return json.loads(result.stdout) if result.stdout else None


def encodings_of(item: Any) -> Encodings:
    pairs = re.findall(r"type=(\d+) config=(\w+)", item["definition"] or "")
    return {(int(kind), int(config, 16)) for kind, config in pairs}


def perf_encodings(root: Path, cpu: str, event: str) -> Encodings:
    """What perf would open, from the first attempt that it prints for each PMU."""
    found = set()
    hybrid = (root / "sys/bus/event_source/devices/cpu_atom").exists()
    for spelling in [f"cpu_core/{event}/", f"cpu_atom/{event}/"] if hybrid else [event]:
        text = subprocess.run(["perf", "stat", "-vv", "-e", spelling, "true"], capture_output=True, text=True,
                              env={**os.environ, "SYSFS_PATH": str(root / "sys"), "PERF_CPUID": cpu}).stderr
        for attr in re.findall(r"perf_event_attr:\n(.*?)\n---", text, re.S)[:1]:
            fields = dict(re.findall(r"^  (type|config) +(\w+)", attr, re.M))
            found.add((int(fields.get("type", "0"), 0), int(fields.get("config", "0"), 0)))
    return found


def table_encodings(tabled: dict[str, Encodings], event: str) -> Encodings:
    if event in tabled or event not in UNIONS:
        return tabled.get(event, set())
    parts = [config for name, found in tabled.items() if re.match(UNIONS[event], name) for _, config in found]
    return {(4, reduce(or_, parts))} if parts else set()


def check_events(cpuwhy: str, root: Path, cpu: str, tabled: dict[str, Encodings]) -> Counter[str]:
    verdicts: Counter[str] = Counter()
    perf_knows_cpu = cpu not in NEWCOMERS or perf_encodings(root, cpu, NEWCOMERS[cpu])
    kinds = ["vendor"] + ["hardware", "cache", "software"] * (cpu == CPUS["Cascade Lake"])
    for item in listed(cpuwhy, root)["counting"]["countables"]:
        ours = encodings_of(item)
        if item["kind"] not in kinds or not ours:
            continue
        by_perf = perf_encodings(root, cpu, item["name"]) if perf_knows_cpu else set()
        theirs = by_perf or table_encodings(tabled, item["name"])
        verdict = "unknown" if not theirs else "differ" if not ours <= theirs else "perf" if by_perf else "tables"
        verdicts[verdict] += 1
        if verdict == "differ" or (verdict == "unknown" and tabled):
            print(f"  {item['name']}: ours {item['definition']}, theirs {[hex(config) for _, config in theirs]}")
    return verdicts


def describe_formulas(run: Any) -> str:
    metrics = [item for item in run["counting"]["countables"] if item["kind"] == "table metric"]
    unparsed = sum("is left out" in warning for warning in run["warnings"])
    working = sum(item["works"] for item in metrics)
    return f"{working} of {len(metrics) + unparsed} formulas evaluate, {unparsed} do not parse"


def main() -> int:
    cpuwhy, *tables = sys.argv[1:]
    total: Counter[str] = Counter()
    for name, cpu in CPUS.items():
        with tempfile.TemporaryDirectory() as directory:
            root = Path(directory)
            make_machine(root, cpu)
            run = listed(cpuwhy, root, "--tables", *tables) if tables else None
            items = run["counting"]["countables"] if run else []
            tabled = {item["name"]: encodings_of(item) for item in items
                      if item["kind"] == "vendor" and item["meaning"]}
            verdicts = Counter[str]() if cpu.startswith("0x") else check_events(cpuwhy, root, cpu, tabled)
        total += verdicts
        print(f"{name:17} {dict(verdicts)}  {describe_formulas(run) if run else ''}")
    print(f"Agree with perf: {total['perf']}; with the tables: {total['tables']}; "
          f"known to neither: {total['unknown']}; differ: {total['differ']}")
    return int(total["differ"] > 0 or total["perf"] == 0)


if __name__ == "__main__":
    sys.exit(main())
