"""The Runs in runs/, and what cpuwhy makes of them once they have been changed."""
import json
import os
import subprocess
from pathlib import Path

CPUWHY = os.path.abspath(os.environ["CPUWHY"])
RUNS = Path(__file__).resolve().parent / "runs"


def stored(name):
    return json.loads((RUNS / f"{name}.json").read_text())


def explain(run, *options):
    done = subprocess.run([CPUWHY, "explain", "-", *options], input=json.dumps(run), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def diagnosed(run):
    return json.loads(explain(run, "--json"))


def findings(run):
    return {finding["cause"]: finding for finding in diagnosed(run)["findings"]}


def shares(run):
    return {cause: finding["share"] for cause, finding in findings(run).items()}


def first(run):
    return diagnosed(run)["findings"][0]


def said(finding):
    return " ".join([*finding["evidence"], finding["advice"]])


def hot_loop(run):
    return run["profile"]["loops"][0]


def accesses(run):
    return [site["access"] for site in hot_loop(run)["sites"] if site.get("access")]


def branches(run):
    return [site["branch"] for site in hot_loop(run)["sites"] if site.get("branch")]


def set_pace(run, cycles):
    hot_loop(run).update(cycles=cycles, fewest_cycles=cycles)
