"""Finds the programs in examples/, and makes them ready to run."""
import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
INTERPRETERS = {".py": sys.executable, ".js": "node", ".sh": "bash"}
SOURCES = {path.stem: path for path in sorted(EXAMPLES.iterdir()) if path.suffix in (".c", ".go", *INTERPRETERS)}
WITH_HEALTHY_FORM = [name for name, path in SOURCES.items() if "healthy" in path.read_text()]


def marked_lines(name):
    return [number for number, line in enumerate(SOURCES[name].read_text().splitlines(), 1) if "HERE" in line]


def prepare(name, form, folder):
    """Returns the command, which is to be run in the folder."""
    source = Path(shutil.copy(SOURCES[name], folder)).name
    suffix = SOURCES[name].suffix
    if suffix in INTERPRETERS:
        return [INTERPRETERS[suffix], source, form]
    shutil.copy(EXAMPLES / "example.h", folder)
    level = "-O0" if name == "unoptimised-build" and form != "fixed" else "-O2"
    build = ["go", "build", "-o", name, source] if suffix == ".go" else [
        "gcc", "-std=gnu17", "-D_GNU_SOURCE", level, "-g", "-fno-tree-vectorize", "-pthread", source, "-o", name, "-lm"]
    subprocess.run(build, cwd=folder, check=True)
    return [f"./{name}", form]
