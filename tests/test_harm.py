"""A program runs the same with cpuwhy as without it, whatever the host allows and whatever happens to cpuwhy."""
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import host

STRESS = Path(__file__).parent / "stress"
PATIENCE_S = 60
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
SPIN = "i=0; while [ $i -lt 150000 ]; do i=$((i + 1)); done"
# cpuwhy takes Yama's path if this file says so and it has no CAP_SYS_PTRACE. The file exists only in the namespace.
LIKE_YAMA = ["unshare", "--mount", "sh", "-ec", """
    mount -t tmpfs none /proc/sys/kernel; mkdir /proc/sys/kernel/yama; echo 1 >/proc/sys/kernel/yama/ptrace_scope
    exec setpriv --bounding-set -sys_ptrace --inh-caps -sys_ptrace "$@" """, "sh"]

scratch = tempfile.TemporaryDirectory()
FOLDER = Path(scratch.name)
FOLDER.chmod(0o755)  # for the tests that run as another user
CPUWHY = shutil.copy(os.environ["CPUWHY"], FOLDER)


def build(name, source, *flags):
    subprocess.run(["cc", "-D_GNU_SOURCE", "-O2", *flags, STRESS / source, "-o", FOLDER / name], check=True)
    return str(FOLDER / name)


WITHOUT_PERF = build("without-perf", "without-perf.c")
MODES = {"plain": [], "without perf": [WITHOUT_PERF]}


def is_stopped(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "T"


def catches(pid, number):
    return int(Path(f"/proc/{pid}/status").read_text().partition("SigCgt:")[2].split()[0], 16) >> (number - 1) & 1


class Case(unittest.TestCase):
    def examine(self, prefix, *words, status=0):
        """Returns the finished process and its profile."""
        with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
            os.chmod(folder, 0o777)
            done = subprocess.run([*prefix, CPUWHY, "--save", "run.json", *words], cwd=folder, text=True,
                                  capture_output=True, timeout=PATIENCE_S)
            self.assertEqual(done.returncode, status, done.stdout + done.stderr)
            return done, json.loads(Path(folder, "run.json").read_text())["profile"]

    def assert_sampled(self, profile, method):
        self.assertEqual(profile["method"], method)
        self.assertGreater(profile["events"][0]["samples"], 0)

    def start(self, *command):
        process = self.enterContext(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                                                     stderr=subprocess.DEVNULL, process_group=0))
        self.addCleanup(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL))
        return process

    def line_from(self, process):
        self.assertTrue(select.select([process.stdout], [], [], PATIENCE_S)[0], "nothing came")
        return process.stdout.readline().decode()

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)


class Stress(unittest.TestCase):
    def test_each_scenario_in_each_mode(self):
        done = subprocess.run([sys.executable, STRESS / "stress.py", CPUWHY], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)


class Signals(Case):
    """They are aimed at cpuwhy's own id, as by a supervisor that takes it for the program."""
    prefixes = list(MODES.values())

    def each_launch(self, script, *wrapper):
        for prefix in self.prefixes:
            cpuwhy = self.start(*wrapper, *prefix, CPUWHY, "--", "sh", "-c", script)
            yield cpuwhy, int(self.line_from(cpuwhy))

    def test_each_reaches_the_program_once(self):
        names = "HUP", "INT", "QUIT", "USR1", "USR2", "ALRM", "WINCH"
        traps = "".join(f"trap 'echo {name}' {name}; " for name in names)
        for cpuwhy, _ in self.each_launch(traps + "trap 'exit 9' TERM; echo $$; while :; do :; done", "env",
                                          "--default-signal"):
            for name in names:
                cpuwhy.send_signal(signal.Signals["SIG" + name])
                self.assertEqual(self.line_from(cpuwhy), name + "\n")
            cpuwhy.terminate()
            self.assertEqual((cpuwhy.wait(PATIENCE_S), self.line_from(cpuwhy)), (9, ""))

    def test_job_control_stops_and_continues_both(self):
        for cpuwhy, program in self.each_launch("echo $$; while :; do :; done"):
            for continued in cpuwhy.pid, program, -cpuwhy.pid:
                cpuwhy.send_signal(signal.SIGTSTP)
                self.wait_until(lambda: is_stopped(program) and is_stopped(cpuwhy.pid))
                os.kill(continued, signal.SIGCONT)
                self.wait_until(lambda: not is_stopped(program) and not is_stopped(cpuwhy.pid))
                self.wait_until(lambda: catches(cpuwhy.pid, signal.SIGTSTP))  # it has run since
            cpuwhy.terminate()
            self.assertEqual(cpuwhy.wait(PATIENCE_S), -signal.SIGTERM)

    def test_nohup_holds(self):
        for cpuwhy, _ in self.each_launch("echo $$; read line; exit 5", "nohup"):
            cpuwhy.send_signal(signal.SIGHUP)
            os.killpg(cpuwhy.pid, signal.SIGHUP)
            cpuwhy.stdin.close()
            self.assertEqual(cpuwhy.wait(PATIENCE_S), 5)

    def test_output_ends_when_the_program_closes_it(self):
        for cpuwhy, _ in self.each_launch("echo $$; exec >&-; read line; exit 5"):
            self.assertEqual((self.line_from(cpuwhy), cpuwhy.poll()), ("", None))
            cpuwhy.stdin.close()
            self.assertEqual(cpuwhy.wait(PATIENCE_S), 5)


@host.needs("ptrace", "mount_namespaces")
class UnderYama(Signals):
    prefixes = [[*LIKE_YAMA, WITHOUT_PERF]]

    def test_the_tracer_is_an_ancestor_of_all_that_is_sampled(self):
        script = f"sh -c '{SPIN}'; cat /proc/$PPID/comm; exit 3"
        done, profile = self.examine(self.prefixes[0], "--", "sh", "-c", script, status=3)
        self.assertEqual(done.stdout, "sample-tracer\n")
        self.assert_sampled(profile, "ptrace")

    def test_the_program_outlives_cpuwhy(self):
        for cpuwhy, _ in self.each_launch(f"echo $$; read line; {SPIN}; echo done"):
            cpuwhy.kill()
            cpuwhy.stdin.close()
            self.assertEqual(self.line_from(cpuwhy), "done\n")


@host.needs("ptrace")
class OwnPtrace(Case):
    def assert_left_alone(self, program):
        done, profile = self.examine([WITHOUT_PERF], "--", program)
        self.assertEqual((done.stdout, profile["no_stop"]), ("refused 0 times\n", "the program uses ptrace itself"))

    def test_by_name(self):
        self.assert_left_alone(build("tracer", "tracer.c"))

    def test_by_number(self):
        self.assert_left_alone(build("tracer", "tracer.c", "-DBY_NUMBER"))

    def test_static_and_stripped(self):
        self.assert_left_alone(build("tracer", "tracer.c", "-static", "-s"))

    @host.needs_program("go")
    def test_from_go(self):
        subprocess.run(["go", "build", "-ldflags=-s", "-o", FOLDER / "tracer", STRESS / "tracer.go"], check=True,
                       env={"GOCACHE": str(Path(os.environ["G_TEST_BUILDDIR"], "go-cache").resolve()), **os.environ})
        self.assert_left_alone(FOLDER / "tracer")


@host.needs("ptrace", "another_user", "setuid_programs")
class Privileges(Case):
    def test_a_setuid_exec_gains_them(self):
        program = build("setuid", "setuid.c")
        os.chown(program, 65533, 65533)
        os.chmod(program, 0o4755)
        launcher = build("launcher", "setuid.c")
        done, profile = self.examine([build("with-setuid", "without-perf.c", "-DKEEP_SETUID"), *AS_NOBODY], "--",
                                     launcher, program)
        self.assertEqual(done.stdout, "0 execs gained no privilege\n")
        self.assert_sampled(profile, "ptrace")


@host.needs("perf_events")
class Limits(Case):
    def test_few_descriptors_narrow_the_sampling(self):
        host.require("ptrace_of_others")
        program = self.start(sys.executable, "-uc", "import threading as t\nfor _ in range(200): t.Thread("
                             "target=t.Event().wait).start()\nprint()\nwhile True: pass")
        self.line_from(program)
        done, profile = self.examine(["prlimit", "--nofile=200"], "-p", str(program.pid), "--duration", "1s")
        self.assert_sampled(profile, "perf")
        self.assertRegex(done.stderr + done.stdout,
                         r"ulimit -n leaves room for only the \d+ busiest of its 201 threads")

    @host.needs("another_user")
    def test_little_locked_memory_makes_the_rings_smaller(self):
        self.assert_sampled(self.examine(["prlimit", "--memlock=0", *AS_NOBODY], "--", "sh", "-c", SPIN)[1], "perf")

    @host.needs("another_user")
    def test_no_locked_memory_is_no_reason_to_stop_the_program(self):
        user = ["prlimit", "--memlock=0", "setpriv", "--reuid=65532", "--regid=65532", "--clear-groups"]
        self.line_from(self.start(*user, build("hold-rings", "hold-rings.c")))
        done, profile = self.examine(user, "--", "sh", "-c", SPIN)
        self.assertEqual(profile["method"], "accounting")
        self.assertIn("ulimit -l", done.stderr)


class Gate(Case):
    def test_no_evidence_does_not_pass(self):
        done, _ = self.examine([WITHOUT_PERF], "--no-stop", "--fail-on", "divider", "--", "sh", "-c", SPIN, status=125)
        self.assertIn("--fail-on", done.stderr)


if __name__ == "__main__":
    unittest.main()
