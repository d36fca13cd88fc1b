#!/usr/bin/env python3
"""Records the stored Runs again from the examples: record.py CPUWHY [EXAMPLE...]. Run it on a quiet machine."""
import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))
examples = importlib.import_module("example_programs")

MACHINE_KEYS = ("vendor", "family", "model", "hypervisor", "threads", "numa_nodes", "caches", "stlb_entries")
ALSO_FIXED = {"branch-mispredict", "cache-conflict", "false-sharing", "divider", "sparse-access", "tlb-miss"}
MOST_SITES = 30
LEAST_PART = 0.004  # of the time; anything smaller only makes the files large


def without_gaps(value):
    if isinstance(value, dict):
        return {key: without_gaps(item) for key, item in value.items() if item not in (None, [], False, 0) or key in
                ("stride", "alias") or key.startswith("denormal_")}
    if isinstance(value, float):
        return float(f"{value:.4g}")
    return [without_gaps(item) for item in value] if isinstance(value, list) else value


def drop_small_parts(run):
    profile = run["profile"]
    least_s = LEAST_PART * (profile["own_s"] + profile["kernel_s"] + profile["blocked_s"])
    for holder, key in ((run, "hot_paths"), (profile, "activities"), (profile, "modules")):
        holder[key] = [part for part in holder[key] if part["seconds"] >= least_s]
    for path in run["hot_paths"] + run["runtime_work"]:
        path["callees"] = path["callees"][:16]
    profile["loops"] = [loop for loop in profile["loops"][:2] if len(loop["sites"]) <= MOST_SITES]


def record(cpuwhy, name, form, folder):
    """Keeps the evidence, and drops the conclusions and whatever only describes the host or its other work."""
    command = examples.prepare(name, form, folder)
    subprocess.run([cpuwhy, "--save", "run.json", "--", *command], cwd=folder, check=True, capture_output=True)
    text = Path(folder, "run.json").read_text().replace(f"{folder}/", "").replace(sys.base_prefix, "/usr")
    run = json.loads(text)
    run["machine"] = {key: run["machine"][key] for key in MACHINE_KEYS} | {"during": {}}
    run.update(findings=[], warnings=[], metrics={}, environment=[], call_tree=None)
    run["profile"].update(functions=[], phases=[], observations=[], lines=run["profile"]["lines"][:3])
    if name != "cpu-starved":
        for holder in (run["profile"], *run["profile"]["threads"]):
            holder["ready_s"] = 0
    if name in examples.WITH_HEALTHY_FORM:
        drop_small_parts(run)
    text = json.dumps(without_gaps(run), separators=(",", ":"))
    (HERE / f"{name}{f'.{form}' * (form != 'slow')}.json").write_text(text + "\n")


def main():
    cpuwhy = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:  # /tmp may be in memory, where a sync is free
        for name in sys.argv[2:] or examples.SOURCES:
            has_healthy = name in examples.WITH_HEALTHY_FORM
            for form in ["slow"] + ["fixed"] * (name in ALSO_FIXED) + ["healthy"] * has_healthy:
                record(cpuwhy, name, form, folder)


main()
