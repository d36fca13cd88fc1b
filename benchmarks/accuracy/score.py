#!/usr/bin/env python3
"""Grades cpuwhy's diagnosis on programs whose cause of slowness is known. README.md gives the rules."""
import argparse
import hashlib
import json
import os
import re
import shlex
import signal
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent
SETS = ("programs", "held-out")
# By suffix: the compiler with the flags it always gets, then the flags that a `flags:` comment replaces.
COMPILERS = {
    ".c": ("gcc -std=gnu17 -D_GNU_SOURCE -pthread", "-O2 -g"),
    ".cpp": ("g++ -std=c++17 -pthread", "-O2 -g"),
    ".rs": ("rustc --edition 2021", "-O -g"),
}
MIN_SPEEDUP = 1.4  # with less, the cause is not proved on this machine
ATTEMPTS = 3  # at proving it, since one run can be disturbed
ALARM_SHARE = 0.25
TIMEOUT_S = 120
FAIR_WHEN_HEALTHY = {"not-vectorised", "call-overhead"}  # avoidable work, not stalls
FAIR_WHEN_FIXED = {"dependency-chain"}  # a fix shortens a chain and leaves some


class Failure(Exception):
    """A program could not be built, run or diagnosed."""


@dataclass(frozen=True)
class Program:
    source: Path
    text: str
    causes: list[str]  # any is accepted; empty for a healthy program

    @property
    def label(self) -> str:
        return self.causes[0] if self.causes else "none"

    @property
    def blamed_lines(self) -> list[int]:
        return [number for number, line in enumerate(self.text.splitlines(), 1) if "/* HERE */" in line]


@dataclass(frozen=True)
class Run:
    seconds: float
    output: bytes


@dataclass(frozen=True)
class Finding:
    cause: str
    share: float
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.cause} {self.share:.0%}" + (f" {self.file}:{self.line}" if self.file else "")


@dataclass
class Tally:
    causes: list[bool] = field(default_factory=list)
    lines: list[bool] = field(default_factory=list)
    alarms: list[bool] = field(default_factory=list)
    overheads: list[float] = field(default_factory=list)
    unproved: int = 0
    failures: int = 0

    def __str__(self) -> str:
        overhead = f"{statistics.median(self.overheads):.2f}x native" if self.overheads else "not measured"
        return (f"causes {sum(self.causes)}/{len(self.causes)}, lines {sum(self.lines)}/{len(self.lines)}, "
                f"false alarms {sum(self.alarms)}/{len(self.alarms)}, skipped {self.unproved}, "
                f"failed {self.failures}, median time {overhead}")

    @property
    def perfect(self) -> bool:
        graded = bool(self.causes or self.alarms)
        return graded and all(self.causes) and all(self.lines) and not any(self.alarms) and not self.failures


def load(source: Path) -> Program:
    text = source.read_text()
    label = re.match(r"/\* cause: ([^.]+)\.", text)
    if not label:
        sys.exit(f"{source} does not start with `/* cause: CAUSE.`")
    return Program(source, text, [cause for cause in label[1].split() if cause != "none"])


def run(*command: str | Path) -> Run:
    """Runs a command in a process group of its own, so that a hung profiler does not leave its program behind."""
    name = Path(command[0]).name
    start = time.monotonic()
    try:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                   start_new_session=True)
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
    with process:
        try:
            output, errors = process.communicate(timeout=TIMEOUT_S)
        except subprocess.TimeoutExpired as error:
            raise Failure(f"{name} took over {TIMEOUT_S} s") from error
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise Failure(f"{name} ended with status {process.returncode}: {errors.decode(errors='replace')[-500:]}")
    return Run(time.monotonic() - start, output)


def build(program: Program, cache: Path) -> Path:
    """Builds a copy named `app` with its comments blanked, so that the answer is not in the source that cpuwhy sees."""
    folder = cache / program.source.parent.name / program.source.stem
    app, stamp = folder / "app", folder / "stamp"
    copy = app.with_suffix(program.source.suffix)
    compiler, default_flags = COMPILERS[copy.suffix]
    flags = re.search(r"/\* flags: (.*?) \*/", program.text)
    command = [*compiler.split(), *shlex.split(flags[1] if flags else default_flags), str(copy), "-o", str(app)]
    inputs = [program.text]
    if copy.suffix != ".rs":
        command.append(f"-I{program.source.parent}")
        inputs.append((ROOT / "support.h").read_text())
    digest = hashlib.sha256("\0".join(command + inputs).encode()).hexdigest()
    if not (app.exists() and stamp.exists() and stamp.read_text() == digest):
        folder.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        copy.write_text(re.sub(r"/\*.*?\*/", lambda comment: "\n" * comment[0].count("\n"), program.text, flags=re.S))
        run(*command)
        stamp.write_text(digest)
    return app


def time_both(app: Path) -> tuple[float, float]:
    """Returns the best times of the slow and the fixed variant, trying again while the fix seems to gain too little."""
    slow_s = fixed_s = float("inf")
    for _ in range(ATTEMPTS):
        slow, fixed = run(app, "slow"), run(app, "fixed")
        if slow.output != fixed.output:
            raise Failure("the fix changes the program's output")
        slow_s, fixed_s = min(slow_s, slow.seconds), min(fixed_s, fixed.seconds)
        if slow_s / fixed_s >= MIN_SPEEDUP:
            break
    return slow_s, fixed_s


def diagnose(tool: list[Path], app: Path, variant: str) -> tuple[list[Finding], float]:
    saved = app.with_name(f"{variant}.json")
    saved.unlink(missing_ok=True)
    seconds = run(*tool, "run", "--save", saved, "--", app, variant).seconds
    findings = []
    try:
        for entry in json.loads(saved.read_text())["findings"]:
            where = entry.get("where") or {}
            file = Path(where.get("file") or "").name
            findings.append(Finding(entry["cause"], entry.get("share") or 0, file, where.get("line") or 0))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise Failure(f"no findings could be read from {saved}: {error!r}") from error
    return findings, seconds


def check_first(program: Program, findings: list[Finding], tally: Tally) -> list[str]:
    right = bool(findings) and findings[0].cause in program.causes
    placed = (right and findings[0].file == "app" + program.source.suffix
              and any(abs(line - findings[0].line) <= 1 for line in program.blamed_lines))
    tally.causes.append(right)
    tally.lines.append(placed)
    return [] if placed else ["WRONG LINE" if right else "WRONG"]


def check_quiet(suspects: list[Finding], fault: str, tally: Tally) -> list[str]:
    alarms = [f"{fault} ({finding.cause} {finding.share:.0%})" for finding in suspects if finding.share >= ALARM_SHARE]
    tally.alarms.append(bool(alarms))
    return alarms


def grade(program: Program, app: Path, tool: list[Path], quick: bool, tally: Tally) -> str:
    native_s = None
    if not quick and program.causes:
        native_s, fixed_s = time_both(app)
        if native_s / fixed_s < MIN_SPEEDUP:
            tally.unproved += 1
            return f"skipped: the fix gains only {native_s / fixed_s:.2f}x here"
    elif not quick:
        native_s = run(app, "slow").seconds
    try:
        findings, seconds = diagnose(tool, app, "slow")
    except Failure:
        if program.causes:
            check_first(program, [], tally)  # no report counts as a miss, or a crash would improve the score
        raise
    if native_s:
        tally.overheads.append(seconds / native_s)
    if program.causes:
        faults = check_first(program, findings, tally)
        if not quick and program.label not in FAIR_WHEN_FIXED:
            remaining = [finding for finding in diagnose(tool, app, "fixed")[0] if finding.cause == program.label]
            faults += check_quiet(remaining, "FALSE ALARM WHEN FIXED", tally)
    else:
        stalls = [finding for finding in findings if finding.cause not in FAIR_WHEN_HEALTHY]
        faults = check_quiet(stalls, "FALSE ALARM", tally)
    return f"{', '.join(faults) or 'ok':10}  {'; '.join(map(str, findings[:2])) or 'no finding'}"


def prove(program: Program, app: Path, tally: Tally) -> str:
    if not program.causes:
        return f"slow {run(app, 'slow').seconds:.2f} s"
    slow_s, fixed_s = time_both(app)
    unproved = slow_s / fixed_s < MIN_SPEEDUP
    tally.unproved += unproved
    return f"slow {slow_s:.2f} s, fixed {fixed_s:.2f} s, {slow_s / fixed_s:.1f}x" + (" UNPROVED" if unproved else "")


def parse_options() -> tuple[argparse.Namespace, list[Program]]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cpuwhy", nargs="?", help="path of cpuwhy; leave it out with --prove and --build")
    parser.add_argument("names", nargs="*", help="only the programs with these names or causes")
    parser.add_argument("--set", choices=[*SETS, "all"], default="programs", help="default: %(default)s")
    parser.add_argument("--cache", type=Path, default=ROOT.parents[1] / "build" / "accuracy",
                        help="folder for the built programs and saved runs (default: build/accuracy)")
    parser.add_argument("--wrapper", type=Path, help="a program that is given cpuwhy's command line to run")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="no native runs and no runs of the fixed variants")
    mode.add_argument("--prove", action="store_true", help="only measure the speed-up of each fix")
    mode.add_argument("--build", action="store_true", help="only build the programs")
    options = parser.parse_intermixed_args()
    names = set(options.names)
    if options.prove or options.build:
        if options.cpuwhy and not Path(options.cpuwhy).is_file():
            names.add(options.cpuwhy)
    elif not options.cpuwhy or not Path(options.cpuwhy).is_file():
        parser.error("the first argument must be the path of cpuwhy")
    programs = [load(source) for folder in SETS if options.set in (folder, "all")
                for source in sorted((ROOT / folder).iterdir()) if source.suffix in COMPILERS]
    if unknown := names - {name for program in programs for name in (program.source.stem, program.label)}:
        parser.error(f"no program in --set {options.set} has the name or cause {', '.join(sorted(unknown))}")
    return options, [program for program in programs if not names or names & {program.source.stem, program.label}]


def main() -> int:
    options, programs = parse_options()
    tool = [Path(path).absolute() for path in (options.wrapper, options.cpuwhy) if path]
    tally = Tally()
    for program in programs:
        try:
            app = build(program, options.cache.resolve())
            if options.build:
                row = str(app)
            elif options.prove:
                row = prove(program, app, tally)
            else:
                row = grade(program, app, tool, options.quick, tally)
        except Failure as failure:
            tally.failures += 1
            row = f"FAILED: {failure}"
        print(f"{program.source.stem:18} {program.label:18} {row}", flush=True)
    if options.prove or options.build:
        return int(bool(tally.failures or tally.unproved))
    print(tally)
    return int(not tally.perfect)


if __name__ == "__main__":
    sys.exit(main())
