#!/usr/bin/env python3
"""Check that cpuwhy does no harm, both with perf events and with ptrace alone.

A run compares a target's output and exit status under cpuwhy with those of a native run. A kill sends cpuwhy SIGKILL,
SIGSTOP or SIGHUP at a random moment, while it watches a target that checks its own work, and sees what is left.
"""

import argparse
import ctypes
import difflib
import itertools
import os
import random
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, NamedTuple, Optional

SOURCES = Path(__file__).resolve().parent
INPUT = b"".join(b"line %d\n" % number for number in range(3000))  # fits a pipe, whether or not it is read
LATEST_KILL_S = 0.4
AFTERMATH_S = 0.05
KILLS = signal.SIGKILL, signal.SIGSTOP, signal.SIGHUP
PR_SET_CHILD_SUBREAPER = 36
# Small, because a target prints it.
ENVIRONMENT = {"PATH": os.defpath, "ODD": "two words=\t", "EMPTY": ""} | {
    name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS") or name == "LD_LIBRARY_PATH"
}


class Failure(Exception):
    pass


def like_a_background_job():
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGPIPE:
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1, signal.SIGTERM})
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    os.dup2(1, 9)
    os.umask(0o27)
    os.nice(1)


def like_a_daemon():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    os.close(0)


@dataclass(frozen=True)
class Scenario:
    target: str
    status: int = 0  # of a native run; negative for a signal
    prepare: Optional[Callable[[], None]] = None  # sets up what cpuwhy inherits and must pass on

    def __str__(self):
        return f"{self.target} {self.prepare.__name__}".replace("_", " ") if self.prepare else self.target


SCENARIOS = [
    Scenario("queued-signals"),
    Scenario("fault-handlers"),
    Scenario("trap-blocked"),
    Scenario("trap-ignored"),
    Scenario("timers"),
    Scenario("job-control"),
    Scenario("death-by-fault", -signal.SIGSEGV),
    Scenario("death-by-term", -signal.SIGTERM),
    Scenario("death-by-kill", -signal.SIGKILL),
    Scenario("fork-storm"),
    Scenario("exec-from-thread", 42),
    Scenario("main-exits-first", 7),
    Scenario("many-threads"),
    Scenario("self-modifying"),
    Scenario("failing-exit", 42),
    Scenario("interruptible-waits"),
    Scenario("pipe-transfers"),
    Scenario("unix-transfers"),
    Scenario("tcp-transfers"),
    Scenario("terminal-transfers"),
    Scenario("datagram-batches"),
    Scenario("devices-and-files"),
    Scenario("ignored-signals"),
    Scenario("handled-interruptions"),
    Scenario("sudden-ends"),
    Scenario("sparse-memory"),
    Scenario("unserved-faults"),
    Scenario("read-input"),
    Scenario("inherited-state"),
    Scenario("inherited-state", prepare=like_a_background_job),
    Scenario("inherited-state", prepare=like_a_daemon),
]


class Outcome(NamedTuple):
    status: int
    output: str
    errors: str


def status_of(task):
    """The fields of a /proc status file; none once the task has gone."""
    with suppress(FileNotFoundError, ProcessLookupError):
        lines = (task / "status").read_text(errors="replace").splitlines()
        return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}
    return {}


def children():
    """This process's children by id. It is a subreaper, so they include every orphan, whatever its session."""
    statuses = (status_of(process) for process in Path("/proc").glob("[0-9]*"))
    return {int(status["Pid"]): status["Name"] for status in statuses if status.get("PPid") == str(os.getpid())}


def leftovers():
    """Describe the children that have not ended."""
    return [f"process {pid} ({name}) is left behind" for pid, name in children().items()
            if os.waitpid(pid, os.WNOHANG)[0] == 0]


def end_descendants():
    while remaining := children():
        for pid in remaining:
            os.kill(pid, signal.SIGKILL)
        for pid in remaining:
            os.waitpid(pid, os.WNOHANG)
        time.sleep(0.01)


def text_of(file):
    return os.pread(file.fileno(), 1 << 20, 0).decode(errors="replace")


class Process(subprocess.Popen):
    """A process in a session of its own. It writes to files, which a stray descendant cannot hold open as a pipe."""

    def __init__(self, command, output, errors, prepare):
        super().__init__(command, stdin=subprocess.PIPE, stdout=output, stderr=errors, env=ENVIRONMENT,
                         start_new_session=True, preexec_fn=prepare, close_fds=False)
        self.output, self.error_output = output, errors

    def finish(self, timeout, data=b""):
        try:
            self.communicate(data or None, timeout)
        except subprocess.TimeoutExpired:
            raise Failure(f"still running after {timeout:g} s, having printed {text_of(self.output)!r}") from None
        return Outcome(self.returncode, text_of(self.output), text_of(self.error_output))


@contextmanager
def started(command, prepare=None):
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = Process(command, output, errors, prepare)
        try:
            yield process
        finally:
            process.kill()
            with suppress(subprocess.TimeoutExpired, BrokenPipeError):
                process.wait(1)
                if process.stdin:
                    process.stdin.close()


def require_same(native, profiled):
    allowed = {native.status, 128 - native.status} if native.status < 0 else {native.status}
    problems = list(difflib.unified_diff(native.output.splitlines(), profiled.output.splitlines(),
                                         "native", "with cpuwhy", n=0, lineterm=""))
    if profiled.output != native.output and not problems:
        problems.append("the line ends differ")
    if profiled.status not in allowed:
        problems.append(f"status {profiled.status}, but {native.status} natively")
    if problems:
        raise Failure("\n".join(problems[:20] + profiled.errors.splitlines()[-10:]))


class Harness:
    def __init__(self, cpuwhy, directory, timeout):
        self.cpuwhy, self.timeout = cpuwhy, timeout
        self.target = build(directory / "target", "target.c", "signals.c", "processes.c", "io.c", "transfers.c",
                            "waits.c", "memory.c")
        self.modes = {"plain": [], "without-perf": [build(directory / "without-perf", "without-perf.c")]}
        self.native_outcomes = {}
        if self.run([*self.modes["without-perf"], self.target, "open-perf-event"]).output != "EPERM\n":
            raise Failure("without-perf does not refuse perf_event_open here")
        if self.run([self.target, "open-perf-event"]).output != "opened\n":
            print("note: perf events are refused here, so both modes test ptrace")

    def wait_until_none(self, find_problems):
        deadline = time.monotonic() + self.timeout
        while problems := find_problems():
            if time.monotonic() > deadline:
                raise Failure("\n".join(problems))
            time.sleep(0.01)

    def run(self, command, prepare=None):
        with started(command, prepare) as process:
            return process.finish(self.timeout, INPUT)

    def native(self, scenario, mode):
        if (scenario, mode) not in self.native_outcomes:
            outcome = self.run([*self.modes[mode], self.target, scenario.target], scenario.prepare)
            if outcome.status != scenario.status or not outcome.output:
                raise Failure(f"the target fails even without cpuwhy: {outcome}")
            self.native_outcomes[scenario, mode] = outcome
        return self.native_outcomes[scenario, mode]

    def check_run(self, scenario, mode):
        command = [*self.modes[mode], self.cpuwhy, "run", "--", self.target, scenario.target]
        require_same(self.native(scenario, mode), self.run(command, scenario.prepare))
        self.wait_until_none(leftovers)

    def await_output(self, process, text):
        """A launched target writes on after its cpuwhy has been killed."""
        def problems():
            over = text in text_of(process.output) or process.poll() not in (None, -signal.SIGKILL)
            return [] if over else [f"the target printed {text_of(process.output)!r}"]
        self.wait_until_none(problems)

    def disturb(self, cpuwhy, target, number, delay):
        """The target must finish its work with no more help from cpuwhy."""
        self.await_output(target, "ready")
        time.sleep(delay)
        if cpuwhy.poll() is not None:
            raise Failure(f"cpuwhy ended by itself, with status {cpuwhy.returncode}\n{text_of(cpuwhy.output)}")
        cpuwhy.send_signal(number)
        time.sleep(AFTERMATH_S)
        target.stdin.close()
        target.stdin = None
        self.await_output(target, "every byte arrived")
        cpuwhy.send_signal(signal.SIGCONT)

    def check_kill(self, number, attached, delay, mode):
        native = self.native(Scenario("survivor"), mode)
        survivor, run = [self.target, "survivor"], [*self.modes[mode], self.cpuwhy, "run"]
        with started(survivor if attached else [*run, "--", *survivor]) as target:
            if attached:
                self.await_output(target, "ready")
            attach = [*run, "-p", str(target.pid), "--duration", "60s"]
            with started(attach) if attached else nullcontext(target) as cpuwhy:
                self.disturb(cpuwhy, target, number, delay)
                cpuwhy.finish(self.timeout)
            outcome = target.finish(self.timeout)
            self.wait_until_none(leftovers)
            # A launched target's status is lost with cpuwhy.
            require_same(native, outcome._replace(status=0) if number == signal.SIGKILL and not attached else outcome)


def build(program, *sources):
    flags = ["-std=gnu17", "-D_GNU_SOURCE", "-O2", "-g", "-pthread"]
    compiler = shlex.split(os.environ.get("CC", "cc"))
    subprocess.run([*compiler, *flags, *(SOURCES / source for source in sources), "-o", program], check=True)
    return str(program)


def passes(label, check, *arguments):
    try:
        check(*arguments)
        return True
    except Failure as failure:
        print(f"FAIL {label}", *str(failure).splitlines(), sep="\n    ", flush=True)
        return False
    finally:
        end_descendants()


def results(harness, options):
    """Run the checks. Every scenario has a turn in each mode before any has a second."""
    chance = random.Random(options.seed)
    scenarios = [scenario for scenario in SCENARIOS if not options.only or scenario.target in options.only]
    chance.shuffle(scenarios)
    for scenario, mode in itertools.islice(itertools.cycle(itertools.product(scenarios, harness.modes)), options.runs):
        yield passes(f"{scenario} ({mode})", harness.check_run, scenario, mode)
    kills = itertools.cycle(itertools.product(KILLS, (False, True), harness.modes))
    for number, attached, mode in itertools.islice(kills, options.kills):
        delay = chance.uniform(0, LATEST_KILL_S)
        yield passes(f"{number.name} after {delay:.3f} s ({mode}, {'-p' if attached else 'launched'})",
                     harness.check_kill, number, attached, delay, mode)


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cpuwhy", help="the binary to test")
    parser.add_argument("--runs", type=int, default=2 * len(SCENARIOS), metavar="N",
                        help="runs in all (default: %(default)s, each scenario once in each mode)")
    parser.add_argument("--kills", type=int, default=12, metavar="N", help="kills in all (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1, metavar="S", help="decides the order and the moments of kills")
    parser.add_argument("--build-dir", type=Path, metavar="D", help="where to keep the compiled targets")
    parser.add_argument("--only", nargs="+", choices=sorted({scenario.target for scenario in SCENARIOS}),
                        metavar="TARGET", help="give all the runs to these targets: %(choices)s")
    parser.add_argument("--timeout", type=float, default=30, metavar="SECONDS",
                        help="how long anything may take before it counts as stuck (default: %(default)s)")
    options = parser.parse_args()
    if min(options.runs, options.kills) < 0 or options.runs + options.kills == 0:
        parser.error("--runs and --kills must not be negative, nor both zero")
    if not shutil.which(options.cpuwhy):
        parser.error(f"{options.cpuwhy} is not an executable file")
    return options


def main():
    options = parse_options()
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1)) != 0:
        sys.exit("stress.py: cannot become a subreaper")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that clean-up runs
    with tempfile.TemporaryDirectory() as scratch:
        directory = (options.build_dir or Path(scratch)).resolve()
        try:
            directory.mkdir(parents=True, exist_ok=True)
            harness = Harness(os.path.abspath(shutil.which(options.cpuwhy)), directory, options.timeout)
        except (Failure, OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"stress.py: {error}")
        outcomes = list(results(harness, options))
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
