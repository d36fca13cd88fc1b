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
from typing import Any

ROOT = Path(__file__).resolve().parent
EVERYDAY_SETS = ("everyday", "everyday-held-out")
SETS = ("programs", "held-out", "exercises", *EVERYDAY_SETS)
# By suffix: the compiler with the flags it always gets, then the flags that a `flags:` comment replaces.
COMPILERS = {
    ".c": ("gcc -std=gnu17 -D_GNU_SOURCE -pthread", "-O2 -g"),
    ".cpp": ("g++ -std=c++17 -pthread", "-O2 -g"),
    ".rs": ("rustc --edition 2021", "-O -g"),
    ".go": ("go build", ""),
    ".java": ("javac", ""),
}
INTERPRETERS = {".py": "/usr/bin/python3", ".js": "node", ".sh": "bash"}
LINE_COMMENTS = r"\A(?:(?:#|//).*\n)+|(?:#|//) HERE$"  # the opening comment, and the marks
MIN_SPEEDUP = 1.4  # with less, the cause is not proved on this machine
ATTEMPTS = 3  # at proving it, since one run can be disturbed
ALARM_SHARE = 0.25
TIMEOUT_S = 120
FAIR_WHEN_HEALTHY = {"not-vectorised", "call-overhead"}  # avoidable work, not stalls
FAIR_WHEN_FIXED = {"dependency-chain"}  # a fix shortens a chain and leaves some
# What a program does, or waits for. A healthy everyday program is not tuned, so the CPU's own causes are fair there.
MISTAKES = {"quadratic", "repeated-work", "copying", "exceptions", "regex", "bad-hash", "garbage-collection",
            "unoptimised-build", "serial-phase", "load-imbalance", "interpreter-lock", "disk-sync", "round-trips",
            "nagle", "process-spawning", "lock-contention", "cpu-starved", "waiting"}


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
    def everyday(self) -> bool:
        return self.source.parent.name in EVERYDAY_SETS

    @property
    def built_name(self) -> str:
        """Java wants a file named after its class."""
        return self.source.name if self.source.suffix == ".java" else "app" + self.source.suffix

    @property
    def unlabelled(self) -> str:
        """The text with its labels blanked and its line numbers kept."""
        text = re.sub(r"/\*.*?\*/", line_breaks, self.text, flags=re.S) if self.text.startswith("/*") else self.text
        return re.sub(LINE_COMMENTS, line_breaks, text, flags=re.M)

    def blames(self, place: "Place") -> bool:
        marks = [number for number, line in enumerate(self.text.splitlines(), 1) if re.search(r"[#/*] HERE\b", line)]
        return place.file == self.built_name and any(abs(mark - place.line) <= 1 for mark in marks)

    def is_alarm(self, cause: str) -> bool:
        return cause in MISTAKES if self.everyday else cause not in FAIR_WHEN_HEALTHY


@dataclass(frozen=True)
class App:
    folder: Path
    command: list[str]


@dataclass(frozen=True)
class Place:
    file: str = ""
    line: int = 0


@dataclass(frozen=True)
class Run:
    seconds: float
    output: bytes


@dataclass(frozen=True)
class Finding:
    cause: str
    share: float
    confident: bool
    place: Place
    most_gain: float | None = None

    def __str__(self) -> str:
        return f"{self.cause} {self.share:.0%}" + (f" {self.place.file}:{self.place.line}" if self.place.file else "")


@dataclass(frozen=True)
class Report:
    findings: list[Finding] = field(default_factory=list)
    hottest: Place = Place()


@dataclass
class Tally:
    causes: list[bool] = field(default_factory=list)
    lines: list[bool] = field(default_factory=list)
    alarms: list[bool] = field(default_factory=list)
    overheads: list[float] = field(default_factory=list)
    bounds_kept: list[bool] = field(default_factory=list)
    confident: int = 0
    confidently_wrong: int = 0
    unproved: int = 0
    failures: int = 0

    def __str__(self) -> str:
        overhead = f"{statistics.median(self.overheads):.2f}x native" if self.overheads else "not measured"
        return (f"causes {sum(self.causes)}/{len(self.causes)}, "
                f"confidently wrong {self.confidently_wrong}/{self.confident}, "
                f"bounds kept {sum(self.bounds_kept)}/{len(self.bounds_kept)}, "
                f"lines {sum(self.lines)}/{len(self.lines)}, "
                f"false alarms {sum(self.alarms)}/{len(self.alarms)}, skipped {self.unproved}, "
                f"failed {self.failures}, median time {overhead}")

    @property
    def perfect(self) -> bool:
        graded = bool(self.causes or self.alarms)
        return graded and all(self.causes) and all(self.lines) and not any(self.alarms) and not self.failures


def line_breaks(comment: re.Match[str]) -> str:
    return "\n" * comment[0].count("\n")


def load(source: Path) -> Program:
    text = source.read_text()
    label = re.match(r"(?:/\*|//|#) cause: ([^.]+)\.", text)
    if not label:
        sys.exit(f"{source} does not start with the comment `cause: CAUSE.`")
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


def build_steps(program: Program, copy: Path) -> list[list[str]]:
    if copy.suffix in INTERPRETERS:
        return []
    compiler, default_flags = COMPILERS[copy.suffix]
    if copy.suffix == ".java":
        return [[compiler, "-d", str(copy.parent), str(copy)]]
    libraries = [f"-I{program.source.parent}", "-lm"] if copy.suffix in (".c", ".cpp") else []
    flags = re.search(r"/\* flags: (.*?) \*/", program.text)
    builds = {"app": flags[1] if flags else default_flags}
    if program.label == "unoptimised-build":
        builds = {"app": "-g", "app.O2": builds["app"]}
    return [[*compiler.split(), *shlex.split(options), "-o", str(copy.with_name(name)), str(copy), *libraries]
            for name, options in builds.items()]


def launcher(copy: Path) -> list[str]:
    if copy.suffix in INTERPRETERS:
        return [INTERPRETERS[copy.suffix], str(copy)]
    return ["java", "-cp", str(copy.parent), copy.stem] if copy.suffix == ".java" else [str(copy.with_name("app"))]


def build(program: Program, cache: Path) -> App:
    """Builds a copy with its labels blanked, so that the answer is not in the source that cpuwhy sees."""
    folder = cache / program.source.parent.name / program.source.stem
    copy, stamp = folder / program.built_name, folder / "stamp"
    steps = build_steps(program, copy)
    digest = hashlib.sha256(repr([steps, program.unlabelled, (ROOT / "support.h").read_text()]).encode()).hexdigest()
    if not (copy.exists() and stamp.exists() and stamp.read_text() == digest):
        folder.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        copy.write_text(program.unlabelled)
        for step in steps:
            run(*step)
        stamp.write_text(digest)
    return App(folder, launcher(copy))


def time_both(app: App) -> tuple[float, float]:
    """Returns the best times of the slow and the fixed variant, trying again while the fix seems to gain too little."""
    slow_s = fixed_s = float("inf")
    for _ in range(ATTEMPTS):
        slow, fixed = run(*app.command, "slow"), run(*app.command, "fixed")
        if slow.output != fixed.output:
            raise Failure("the fix changes the program's output")
        slow_s, fixed_s = min(slow_s, slow.seconds), min(fixed_s, fixed.seconds)
        if slow_s / fixed_s >= MIN_SPEEDUP:
            break
    return slow_s, fixed_s


def read_place(entry: dict[str, Any]) -> Place:
    where = entry.get("where") or {}
    return Place(Path(where.get("file") or "").name, where.get("line") or 0)


def diagnose(tool: list[Path], app: App, variant: str) -> tuple[Report, float]:
    saved = app.folder / f"{variant}.json"
    saved.unlink(missing_ok=True)
    seconds = run(*tool, "run", "--save", saved, "--", *app.command, variant).seconds
    try:
        document = json.loads(saved.read_text())
        findings = [Finding(entry["cause"], entry.get("share") or 0, entry.get("confidence") in ("shown", "likely"),
                            read_place(entry), entry.get("gain_high")) for entry in document["findings"]]
        return Report(findings, read_place((document.get("hot_paths") or [{}])[0])), seconds
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise Failure(f"no findings could be read from {saved}: {error!r}") from error


def check_first(program: Program, report: Report, gain: float | None, tally: Tally) -> list[str]:
    first = report.findings[0] if report.findings else Finding("", 0, False, Place())
    right = first.cause in program.causes
    if program.everyday:
        placed = program.blames(first.place) or program.blames(report.hottest)
    else:
        placed = right and program.blames(first.place)
    tally.causes.append(right)
    tally.lines.append(placed)
    if right and gain and first.most_gain:
        tally.bounds_kept.append(gain <= first.most_gain)
    tally.confident += first.confident
    tally.confidently_wrong += first.confident and not right
    return ["WRONG"] * (not right) + ["WRONG LINE"] * (not placed and (right or program.everyday))


def check_quiet(suspects: list[Finding], fault: str, tally: Tally) -> list[str]:
    alarms = [f"{fault} ({finding.cause} {finding.share:.0%})" for finding in suspects if finding.share >= ALARM_SHARE]
    tally.alarms.append(bool(alarms))
    return alarms


def grade(program: Program, app: App, tool: list[Path], quick: bool, tally: Tally) -> str:
    native_s = gain = None
    if not quick and program.causes:
        native_s, fixed_s = time_both(app)
        if (gain := native_s / fixed_s) < MIN_SPEEDUP:
            tally.unproved += 1
            return f"skipped: the fix gains only {gain:.2f}x here"
    elif not quick:
        native_s = run(*app.command, "slow").seconds
    try:
        report, seconds = diagnose(tool, app, "slow")
    except Failure:
        if program.causes:
            check_first(program, Report(), gain, tally)  # a miss, or a crash would improve the score
        raise
    if native_s:
        tally.overheads.append(seconds / native_s)
    if program.causes:
        faults = check_first(program, report, gain, tally)
        if not quick and program.label not in FAIR_WHEN_FIXED:
            after, _ = diagnose(tool, app, "fixed")
            remaining = [finding for finding in after.findings if finding.cause == program.label]
            faults += check_quiet(remaining, "FALSE ALARM WHEN FIXED", tally)
    else:
        stalls = [finding for finding in report.findings if program.is_alarm(finding.cause)]
        faults = check_quiet(stalls, "FALSE ALARM", tally)
    return f"{', '.join(faults) or 'ok':10}  {'; '.join(map(str, report.findings[:2])) or 'no finding'}"


def prove(program: Program, app: App, tally: Tally) -> str:
    if not program.causes:
        return f"slow {run(*app.command, 'slow').seconds:.2f} s"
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
                for source in sorted((ROOT / folder).iterdir()) if source.suffix in (*COMPILERS, *INTERPRETERS)]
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
                row = shlex.join(app.command)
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
