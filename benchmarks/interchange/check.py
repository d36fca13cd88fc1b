#!/usr/bin/env python3
"""Checks cpuwhy against the tools that it stands in for or feeds: perf's command lines, perf script, and viewers."""
import argparse
import collections
import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
CPUWHY = str(HERE.parents[1] / "build/cpuwhy")

PROGRAM = """#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
volatile long sink;
__attribute__((noinline)) void leaf_a(long n) { for (long i = 0; i < n; i++) sink += i % 7; }
__attribute__((noinline)) void leaf_b(long n) {
    for (; n > 0; n -= 200) { char *p = malloc(9000); memset(p, n, 9000); sink += p[n % 9000] + getppid(); free(p); }
}
__attribute__((noinline)) void *work(void *n) { leaf_a((long)n); leaf_b((long)n); usleep(20000); return 0; }
int main(int argc, char **argv) {
    pthread_t other;
    pthread_create(&other, 0, work, (void *)10000000);
    work((void *)(long)(argc > 1 ? atof(argv[1]) * 2e8 : 2e7));
    return pthread_join(other, 0);
}"""

VALIDATE = """const Ajv = require("ajv"), [, schema, file] = process.argv, ajv = new Ajv({schemaId: "auto"});
const read = (path) => JSON.parse(require("fs").readFileSync(path));
console.log(ajv.validate(read(schema), read(file)) ? "valid" : ajv.errorsText());"""


def shell(line: str, check: bool = True) -> subprocess.CompletedProcess[str]:
    return subprocess.run(line, shell=True, check=check, capture_output=True, text=True, errors="replace",
                          stdin=subprocess.DEVNULL)


def lines(args: argparse.Namespace) -> None:
    outcomes: collections.Counter[str] = collections.Counter()
    with subprocess.Popen(["./w", "500"]) as running:
        for line in (HERE / "perf-lines.txt").read_text().splitlines():
            if not line.startswith(("stat", "list", "record")) and "record" not in line and " report" not in line:
                shell(f"test -e kept || ({CPUWHY} record -g -o kept ./w; {CPUWHY} record -g -o old ./w); "
                      "cp kept perf.data; cp old perf.data.old")
            limit = "timeout --preserve-status -s INT 2" if line.startswith("top") else ""
            done = shell(f"P={running.pid}; {limit} {CPUWHY} {line}", check=False)
            outcome = "works" if done.returncode == 0 else "advises" if "`cpuwhy " in done.stderr else "FAILS"
            outcomes[outcome] += 1
            if done.returncode:
                print(f"{outcome}: {line}")
        running.kill()
    print(dict(outcomes))


def timed(line: str) -> tuple[list[str], float]:
    start = time.monotonic()
    return shell(line).stdout.splitlines(), time.monotonic() - start


def script(args: argparse.Namespace) -> None:
    for recorder in ["perf record", "perf record -g", "perf record --call-graph dwarf -F 499", f"{CPUWHY} record -g",
                     "perf record -g -e sched:sched_switch,sched:sched_wakeup,syscalls:sys_enter_mmap"]:
        shell(f"{recorder} -o perf.data ./w 0.5")
        for options in ["", "--no-inline"] if "dwarf" in recorder else [""]:
            theirs, their_s = timed(f"perf script -i perf.data {options}")
            ours, our_s = timed(f"{CPUWHY} script {options}")
            missing = collections.Counter(theirs) - collections.Counter(ours)
            print(f"{recorder} {options}: {missing.total()} of {len(theirs)} lines differ; {our_s / their_s:.2f} of "
                  f"perf's time", *(f"\n  {line.strip()}" for line, _ in missing.most_common(3)))


def shares_in(text: str, pattern: str) -> dict[str, float]:
    return {match["name"]: float(match["share"]) for match in re.finditer(pattern, text, re.M)}


def viewers(args: argparse.Namespace) -> None:
    tools = args.node_modules / ".bin"
    shell(f"{CPUWHY} record --off-cpu ./w 0.5; {CPUWHY} --save run.json -- ./w 0.5")
    table = json.loads(shell(f"{CPUWHY} report --json").stdout)["report"]["tables"][0]
    ours = {row["function"]: 100 * row["period"] / table["period"] for row in table["rows"] if row["samples"]}
    top = shell(f"{CPUWHY} export pprof && go tool pprof -top -nodefraction=0 profile.pb.gz").stdout
    theirs = shares_in(top, r"^ *\S+ +(?P<share>[\d.e-]+)% +\S+% +\S+ +\S+% +(?P<name>.*)")
    print(f"pprof: {len(ours)} functions, which differ from report's by at most "
          f"{max(abs(share - theirs.get(name, 0)) for name, share in ours.items()):.3f} points")
    shell(f"{CPUWHY} record -g -o plain.data ./w 0.5")
    folded = shell(f"{CPUWHY} script -i plain.data | {tools}/stackcollapse-perf").stdout.splitlines()
    samples = len(shell(f"{CPUWHY} script -G -i plain.data").stdout.splitlines())
    print(f"stackcollapse-perf: {sum(int(line.split()[-1]) for line in folded)} of {samples} samples")
    os.environ.update(NODE_PATH=str(args.node_modules), PROFILER_CLI_SESSION_DIR=os.getcwd())
    for source in "perf.data", "run.json":
        shell(f"{CPUWHY} export speedscope {source} -o s.json && {CPUWHY} export firefox {source} -o f.json.gz")
        schema = args.node_modules / "speedscope/dist/release/file-format-schema.json"
        print(f"speedscope, of {source}:", shell(f"node -e '{VALIDATE}' {schema} s.json").stdout.strip())
        shell(f"{tools}/profiler-cli load f.json.gz || sleep 10", check=False)
        shown = shell(f"{tools}/profiler-cli thread samples; {tools}/profiler-cli stop", check=False).stdout
        print(f"Firefox Profiler, of {source}:", *re.findall(r"\S+(?:leaf_a|waiting: \S*sleep\]) - total.*", shown))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = parser.add_subparsers(required=True)
    jobs.add_parser("lines", help="how many of perf-lines.txt work").set_defaults(job=lines)
    jobs.add_parser("script", help="cpuwhy script against perf script, line by line").set_defaults(job=script)
    job = jobs.add_parser("viewers", help="exports in pprof, speedscope's schema and the Firefox Profiler's importer")
    job.add_argument("node_modules", type=lambda path: Path(path).resolve(),
                     help="from npm install speedscope ajv@6 stackvis @firefox-devtools/profiler-cli, with Node 24")
    job.set_defaults(job=viewers)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        subprocess.run("gcc -O2 -g -fno-omit-frame-pointer -pthread -xc - -o w".split(), input=PROGRAM, text=True,
                       check=True)
        args.job(args)


main()
