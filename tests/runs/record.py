#!/usr/bin/env python3
"""Records the stored Runs again from the examples: record.py CPUWHY [EXAMPLE...]. Run it on a quiet machine."""
import json
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent.parent / "examples"
MACHINE_KEYS = ("vendor", "family", "model", "hypervisor", "threads", "numa_nodes", "caches", "stlb_entries", "during")
ALSO_FIXED = {"branch-mispredict", "cache-conflict", "false-sharing", "divider", "sparse-access", "tlb-miss"}


def without_gaps(value):
    if isinstance(value, dict):
        return {key: without_gaps(item) for key, item in value.items() if item not in (None, [], False, 0) or key in
                ("stride", "alias") or key.startswith("denormal_")}
    return [without_gaps(item) for item in value] if isinstance(value, list) else value


def record(cpuwhy, name, form, folder):
    """Keeps the evidence, and drops the conclusions and whatever only describes the host."""
    subprocess.run([cpuwhy, "--save", "run.json", "--", f"./{name}", form], cwd=folder, check=True, capture_output=True)
    run = json.loads(Path(folder, "run.json").read_text().replace(f"{folder}/", ""))
    run["machine"] = {key: run["machine"][key] for key in MACHINE_KEYS}
    run.update(findings=[], warnings=[], metrics={}, environment=[])
    run["profile"].update(functions=[], phases=[], observations=[], lines=run["profile"]["lines"][:3])
    text = json.dumps(without_gaps(run), separators=(",", ":"))
    (HERE / f"{name}{'.fixed' * (form == 'fixed')}.json").write_text(text + "\n")


def main():
    cpuwhy = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[2:] or sorted(source.stem for source in EXAMPLES.glob("*.c")):
            subprocess.run(["gcc", "-std=gnu17", "-D_GNU_SOURCE", "-O2", "-g", "-fno-tree-vectorize", "-pthread",
                            f"-ffile-prefix-map={EXAMPLES}=.", f"{name}.c", "-o", Path(folder, name), "-lm"],
                           cwd=EXAMPLES, check=True)
            for form in ["slow"] + ["fixed"] * (name in ALSO_FIXED):
                record(cpuwhy, name, form, folder)


main()
