"""cpuwhy run, end to end: launching, bad input, aiming and attaching, with perf events and with ptrace alone.

Nothing here depends on a quiet machine: the tests look at statuses, messages and evidence, never at shares.
"""
import functools
import json
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import host

CPUWHY = os.path.abspath(os.environ["CPUWHY"])
PATIENT = os.path.abspath(os.path.join(os.environ["G_TEST_BUILDDIR"], "patient"))
TESTS = Path(__file__).resolve().parent
SOURCE = TESTS / "programs/patient.c"
PATIENCE_S = 120
NOBODY = 65534


def setUpModule():
    global BUILT
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    BUILT = Path(folder.name)
    BUILT.chmod(0o755)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in signal.SIGINT, signal.SIGTERM:  # a test run in the background inherits SIGINT ignored
        signal.signal(number, signal.SIG_DFL)


@functools.cache
def build(source, *flags):
    program = BUILT / (source.stem + "".join(flags))
    subprocess.run(["cc", "-pthread", *flags, source, "-o", program], check=True)
    return str(program)


def without_perf():
    return build(TESTS / "stress/without-perf.c")


def marked(mark):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if f"/* {mark} */" in line)


def finding(run, cause):
    return next((found for found in run["findings"] if found["cause"] == cause), None)


def strides(run):
    return {site["access"]["stride"] for loop in run["profile"]["loops"] for site in loop["sites"] if site["access"]}


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def catches(pid, number):
    return int(status_of(pid)["SigCgt"], 16) >> (number - 1) & 1


class Case(unittest.TestCase):
    prefix = ()

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def cpuwhy(self, *words, **options):
        return subprocess.run([*self.prefix, CPUWHY, *words], cwd=self.folder, capture_output=True, text=True,
                              timeout=PATIENCE_S, **{"input": "", **options})

    def examine(self, *words, status=0):
        """Returns the document, and the report with its lines joined."""
        done = self.cpuwhy("--save", "run.json", *words)
        self.assertEqual(done.returncode, status, done.stderr)
        return json.loads((self.folder / "run.json").read_text()), " ".join(done.stderr.split())

    def start(self, *words, **options):
        process = self.enterContext(subprocess.Popen(words, cwd=self.folder, stdout=subprocess.PIPE, text=True,
                                                     stderr=subprocess.PIPE, stdin=subprocess.PIPE, **options))
        self.addCleanup(process.kill)
        return process

    def assert_refused(self, words, status, message):
        done = self.cpuwhy(*words)
        self.assertEqual((done.returncode, done.stdout), (status, ""), words)
        self.assertIn(message, done.stderr)
        self.assertEqual(done.stderr.count("\n"), 1, done.stderr)

    def assert_at(self, where, function, mark):
        self.assertEqual((where["function"], Path(where["file"]).name, where["line"]),
                         (function, SOURCE.name, marked(mark)))


class BadInput(Case):
    def test_commands_that_cannot_start(self):
        (self.folder / "text").write_text("echo ran\n")
        self.assert_refused(["--", "no-such-command"], 127, "no-such-command: command not found")
        self.assert_refused(["--", "./absent"], 127, "./absent: No such file or directory")
        self.assert_refused(["--", "./text"], 126, "./text: Permission denied")
        self.assert_refused(["--", "/"], 126, "/: Is a directory")

    def test_misuse_starts_nothing(self):
        for words, message in ((["--save", "absent/run.json"], "cannot write absent/run.json"),
                               (["--save", "."], "it is a directory"),
                               (["--fail-on", "waiting,gremlins"], "'gremlins' is not a cause"),
                               (["--delay", "soon"], "'soon' is not a time"),
                               (["--duration", "0"], "longer than 0"),
                               (["--focus", ""], "name a function"),
                               (["-p", "1"], "not both"),
                               (["--frobnicate"], "unknown option --frobnicate")):
            self.assert_refused(["run", *words, "--", "echo", "ran"], 125, message)
        self.assert_refused(["run"], 125, "give a command")

    def test_a_process_that_has_ended(self):
        process = self.start("true")
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        self.assert_refused(["-p", str(process.pid)], 125, "has ended")

    def test_a_process_that_does_not_exist(self):
        self.assert_refused(["-p", "2147483647"], 125, "there is no process 2147483647")


class Threads(Case):
    def shared_bytes(self, *words):
        run, _ = self.examine("--", str(Path(PATIENT).with_name("interleaved")), *words)
        lines = [site["access"]["sharing"] for loop in run["profile"]["loops"] for site in loop["sites"]
                 if site["access"] and site["access"]["sharing"]]
        return {(line["data"], line["bytes"], line["same_bytes"]) for line in lines}

    def test_halves_share_nothing_and_alternate_elements_never_the_same_bytes(self):
        """Whether the two threads ever run at once is up to the machine."""
        self.assertEqual(self.shared_bytes("halves"), set())
        self.assertLessEqual(self.shared_bytes(), {("values", 4, False)})


class Documents(Case):
    def assert_same_but_for_rounding(self, first, second):
        """A document keeps six digits, so a figure that is printed from it has been rounded twice."""
        first, second = (re.split(r"(\d+(?:\.\d+)?)", text) for text in (first, second))
        self.assertEqual(first[::2], second[::2])
        for one, other in zip(first[1::2], second[1::2]):
            self.assertAlmostEqual(float(one), float(other), delta=1.5 * 10 ** -len(one.partition(".")[2]))

    def test_pipes_are_written_in_place(self):
        os.mkfifo(self.folder / "pipe")
        reader = self.start("cat", "pipe")
        self.assertEqual(self.cpuwhy("--save", "pipe", "--", "true").returncode, 0)
        self.assertTrue((self.folder / "pipe").is_fifo())
        self.assertEqual(json.loads(reader.communicate(timeout=PATIENCE_S)[0])["command"], ["true"])
        first, document = self.cpuwhy("--save", "/dev/stdout", "--", "echo", "first").stdout.split("\n", 1)
        self.assertEqual((first, json.loads(document)["command"]), ("first", ["echo", "first"]))

    def test_the_environment_is_not_saved(self):
        done = self.cpuwhy("--json", "--", "true", env={**os.environ, "PASSWORD": "swordfish", "LANG": "C"})
        self.assertIn("LANG=C", json.loads(done.stderr)["environment"])
        self.assertNotIn("swordfish", done.stderr)

    def test_explain_repeats_the_diagnosis(self):
        run, report = self.examine("--", PATIENT, "stride", "0.15", "doze", "0.3")
        expected = [found["cause"] for found in run["findings"]]
        self.assertIn("waiting", expected)
        (self.folder / "bare.json").write_text(json.dumps({**run, "findings": []}))
        again = json.loads(self.cpuwhy("explain", "--json", "bare.json").stdout)
        self.assertCountEqual([found["cause"] for found in again["findings"]], expected)
        self.assert_same_but_for_rounding(" ".join(self.cpuwhy("explain", "run.json").stdout.split()), report)

    def test_damaged_and_newer_documents(self):
        run = self.examine("--", "true")[0]
        for text, message in ((json.dumps(run)[:300], "cut short"), (json.dumps({**run, "format": 99}), "newer")):
            (self.folder / "other.json").write_text(text)
            self.assert_refused(["explain", "other.json"], 2, message)

    def test_odd_bytes_in_a_name_stay_text(self):
        name = os.fsdecode(b"./odd\xff\x1b[31m\nname")
        shutil.copy(PATIENT, self.folder / name)
        run, report = self.examine("--", name, "doze", "0.3")
        self.assertTrue(run["command"][0].startswith("./odd"))
        self.assertNotIn("\x1b", report)
        self.assert_at(finding(run, "waiting")["where"], "doze", "DOZE")


class OnEachRung:
    def test_streams_and_status_are_the_programs(self):
        done = self.cpuwhy("--", "sh", "-c", "tr a-z A-Z; echo complaint >&2; exit 42", input="quiet\n")
        self.assertEqual((done.returncode, done.stdout), (42, "QUIET\n"))
        self.assertRegex(done.stderr, r"^complaint\nsh ran for .*exited with status 42")

    def test_the_program_inherits_what_it_would_have(self):
        def set_apart():
            os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

        for words in (["grep", "-E", "^(Sig(Blk|Ign)|Cpus_allowed)", "/proc/self/status"], ["env"],
                      ["ls", "/proc/self/fd"]):
            alone = subprocess.run(words, capture_output=True, text=True, preexec_fn=set_apart)
            self.assertEqual(self.cpuwhy("--", *words, preexec_fn=set_apart).stdout, alone.stdout)

    def test_a_terminal_and_its_ctrl_c(self):
        script = "import os; os.tcgetpgrp(0) == os.getpgrp() and print('foreground', flush=True); os.read(0, 1)"
        pid, terminal = pty.fork()
        if pid == 0:
            words = [*self.prefix, CPUWHY, "--", sys.executable, "-c", script]
            os.execv(words[0], words)
        with open(terminal, "r+b", buffering=0) as screen:
            self.assertEqual(screen.readline(), b"foreground\r\n")
            screen.write(b"\x03")
            seen = b""
            while b"From " not in seen:
                seen += screen.readline()
            self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), -signal.SIGINT)
        self.assertIn(b"KeyboardInterrupt", seen)
        self.assertIn(b"SIGINT", seen)

    def test_a_signal_arrives_once_however_it_is_sent(self):
        script = ("import signal as s; s.pthread_sigmask(s.SIG_BLOCK, [s.SIGINT]); print(flush=True);"
                  "s.sigwait([s.SIGINT]); print('twice' if s.sigtimedwait([s.SIGINT], 0.1) else 'once')")
        for send in os.kill, os.killpg:
            process = self.start(*self.prefix, CPUWHY, "--", sys.executable, "-c", script, start_new_session=True)
            process.stdout.readline()
            send(process.pid, signal.SIGINT)
            output, report = process.communicate(timeout=PATIENCE_S)
            self.assertEqual((process.returncode, output), (0, "once\n"))
            self.assertIn("ran for", report)

    def test_a_crash_is_reported_with_what_was_measured(self):
        run, report = self.examine("--", PATIENT, "doze", "0.3", "crash", status=-signal.SIGABRT)
        self.assertIn("crashed with SIGABRT", report)
        self.assertEqual((run["signal"], run["exit_code"]), (signal.SIGABRT, None))
        self.assert_at(finding(run, "waiting")["where"], "doze", "DOZE")

    def test_a_short_run_blames_nothing(self):
        done = self.cpuwhy("--save", "run.json", "--duration", "1ms", "--fail-on", "waiting", "--", "true")
        run = json.loads((self.folder / "run.json").read_text())
        short = run["profile"]["window_s"] < 0.1  # a busy machine can stretch it
        if short:
            self.assertEqual((done.returncode, run["findings"]), (125, []))
        self.assertEqual("too short to judge" in " ".join(done.stderr.split()), short)

    def test_a_stride_is_traced_through_a_shell(self):
        host.require("x86_64", "ptrace")
        run, report = self.examine("--", "sh", "-c", '"$0" stride 0.3 | cat', PATIENT)
        self.assertIn(4096, strides(run))
        self.assert_at(run["profile"]["lines"][0]["where"], "mark_column", "STRIDE")
        self.assertIn(f"{self.samples} and instruction traces", report)

    def test_a_system_call_is_named_at_the_users_line(self):
        call = finding(self.examine("--", PATIENT, "ask", "0.3")[0], "syscalls")
        self.assert_at(call["where"], "ask", "ASK")
        self.assertIn("getppid", call["evidence"][0])

    def test_the_sleeper_is_blamed_and_not_those_who_wait_for_it(self):
        run, report = self.examine("--", "sh", "-c", '"$0" doze 0.3 | cat', PATIENT)
        self.assert_at(finding(run, "waiting")["where"], "doze", "DOZE")
        self.assertIn("nanosleep", finding(run, "waiting")["evidence"][0])

    def test_a_wait_in_a_library_that_was_loaded_late_has_its_line(self):
        plugin, loader = self.folder / "plugin.c", self.folder / "loader.c"
        plugin.write_text("#include <unistd.h>\nvoid late(void) { for (int i = 0; i < 8; i++) usleep(80000); }\n")
        loader.write_text("#include <dlfcn.h>\n#include <unistd.h>\nint main(int count, char **words) {"
                          'usleep(100000); ((void (*)(void))dlsym(dlopen(words[1], RTLD_NOW), "late"))(); }\n')
        run = self.examine("--", build(loader), build(plugin, "-g", "-shared", "-fPIC"))[0]
        where = finding(run, "waiting")["where"]
        self.assertEqual((where["function"], where["line"]), ("late", 2))

    def test_focus_on_an_inlined_function(self):
        run = self.examine("--focus", "mark_column", "--", PATIENT, "stride", "0.25", "doze", "0.1")[0]
        self.assertIsNone(finding(run, "waiting"))
        functions = {line["where"]["function"] for line in run["profile"]["lines"]}
        self.assertEqual(functions - {"on_timer"}, {"mark_column"})  # a handler runs below the code that it interrupts

    def test_a_sanitized_program_runs_properly(self):
        host.require("address_sanitizer")
        program = build(SOURCE, "-fsanitize=address")
        done = self.cpuwhy("--", program, "stride", "0.1")
        self.assertEqual((done.returncode, done.stdout), (0, "done\n"), done.stderr)

    def test_a_32_bit_program_is_not_misread(self):
        source = self.folder / "narrow.s"  # counts down, sleeps for 0.3 s and exits
        source.write_text(".globl _start; _start: mov $1000000000, %ecx; 1: dec %ecx; jnz 1b; push $300000000; push $0;"
                          "mov $162, %eax; mov %esp, %ebx; int $0x80; mov $1, %eax; xor %ebx, %ebx; int $0x80\n")
        host.require("programs_of_32_bits")
        run, report = self.examine("--", build(source, "-m32", "-nostdlib", "-static"))
        self.assertNotIn("storage", report)
        self.assertEqual(run["profile"]["no_replay"] or run["profile"]["no_stop"], "it is a 32-bit program")

    def test_attaching_leaves_a_process_as_it_was(self):
        process = self.start(PATIENT, "crowd", str(PATIENCE_S))
        before = status_of(process.pid)["Cpus_allowed"]
        run = self.examine("-p", str(process.pid), "--delay", "100ms", "--duration", "600ms")[0]
        self.assertEqual((run["profile"]["attached"], run["command"][:2]), (process.pid, [PATIENT, "crowd"]))
        self.assertIsNone(process.poll())
        for thread in os.listdir(f"/proc/{process.pid}/task"):
            status = status_of(thread)
            self.assertEqual((status["TracerPid"], status["Cpus_allowed"]), ("0", before))
            self.assertIn(status["State"][0], "RSD")

    def test_attaching_to_a_process_that_ends_early(self):
        process = self.start("sh", "-c", "read line; sleep 0.3; echo done")
        profiler = self.start(*self.prefix, CPUWHY, "--json", "-p", str(process.pid), "--duration", "10m")
        while profiler.poll() is None and not catches(profiler.pid, signal.SIGTERM):
            time.sleep(0.005)
        self.assertEqual((process.communicate("\n")[0], process.returncode), ("done\n", 0))
        document = profiler.communicate(timeout=PATIENCE_S)[1]
        self.assertEqual(profiler.returncode, 0, document)
        self.assertLess(json.loads(document)["elapsed_s"], PATIENCE_S)

    def test_a_stopped_process_stays_stopped(self):
        process = self.start(PATIENT, "stride", str(PATIENCE_S))
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        report = self.examine("-p", str(process.pid), "--duration", "150ms")[1]
        self.assertIn("stopped by a signal", report)
        self.assertEqual(status_of(process.pid)["State"][0], "T")


@host.needs("perf_events")
class WithPerfEvents(OnEachRung, Case):
    samples = "timer samples"


@host.needs("ptrace")
class WithPtraceAlone(OnEachRung, Case):
    samples = "ptrace samples"

    def setUp(self):
        super().setUp()
        self.prefix = (without_perf(),)

    def test_no_stop_says_what_it_cannot_see(self):
        self.assertIn("own code is not diagnosed", self.examine("--no-stop", "--", PATIENT, "stride", "0.2")[1])
        report = self.examine("--no-stop", "--focus", "stride", "--", PATIENT, "stride", "0.15")[1]
        self.assertIn("--focus needs samples", report)

    def test_no_stop_leaves_only_the_accounting(self):
        run, report = self.examine("--no-stop", "--", PATIENT, "stride", "0.05", "doze", "0.3")
        self.assertEqual((run["profile"]["events"], run["profile"]["replays"]), ([], 0))
        self.assertIn("the kernel's accounting", report)
        self.assertIsNotNone(finding(run, "waiting"))


class Aiming(Case):
    def test_fail_on_is_a_gate_only_for_a_program_that_succeeded(self):
        for causes, code, expected in (("divider,waiting", 0, 1), ("divider", 0, 0), ("waiting", 7, 7)):
            done = self.cpuwhy("--fail-on", causes, "--", "sh", "-c", f"sleep 0.3; exit {code}")
            self.assertEqual(done.returncode, expected, done.stderr)

    def test_a_focus_that_is_never_reached(self):
        done = self.cpuwhy("--focus", "misspelt", "--", PATIENT, "doze", "0.3")
        self.assertIn("No sample was in or below misspelt", done.stderr)
        self.assertNotIn("Waiting", done.stderr)

    def test_a_gate_with_a_wrong_focus_does_not_pass(self):
        self.assertEqual(self.cpuwhy("--fail-on", "waiting", "--focus", "misspelt", "sleep", "0.15").returncode, 125)

    def test_a_short_watch_is_told_to_be_longer(self):
        run, report = self.examine("-p", str(self.start("sleep", str(PATIENCE_S)).pid), "--duration", "1ms")
        self.assertEqual("Watch it for longer." in report, run["profile"]["window_s"] < 0.1)

    def test_delay_skips_the_start(self):
        profile = self.examine("--delay", "200ms", "--", "sleep", "0.6")[0]["profile"]
        self.assertGreaterEqual(profile["start_s"], 0.2)

    def test_a_command_outlives_the_duration(self):
        run = self.examine("--duration", "120ms", "--", "sh", "-c", "sleep 0.4; exit 3", status=3)[0]
        self.assertGreaterEqual(run["elapsed_s"], 0.4)
        self.assertGreaterEqual(run["profile"]["window_s"], 0.12)


class Builds(Case):
    def test_a_tail_call_is_put_back_on_the_stack(self):
        run, _ = self.examine("--", str(Path(PATIENT).with_name("tail-call")))
        where = finding(run, "waiting")["where"]
        self.assertEqual((where["function"], where["line"]), ("rest", 5))

    def test_a_stripped_program_gets_an_offset(self):
        program = build(SOURCE, "-O2", "-s")
        run, report = self.examine("--", program, "doze", "0.3")
        self.assertIsNone(finding(run, "waiting")["where"]["line"])
        self.assertIn(Path(program).name + "+0x", report)

    def test_an_unoptimised_build_is_noticed(self):
        host.require("sampling")
        for program, expected in (build(SOURCE, "-g"), True), (PATIENT, False):
            modules = self.examine("--", program, "stride", "0.15")[0]["profile"]["modules"]
            self.assertEqual([use["unoptimised_s"] > 0 for use in modules if use["path"] == program], [expected])


@host.needs("another_user")
class AnotherUser(Case):
    def as_nobody(self, *words):
        done = subprocess.run(["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups",
                               shutil.copy(CPUWHY, BUILT), "--json", *words], capture_output=True, text=True, cwd="/")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stderr)

    def test_root_is_not_required(self):
        run = self.as_nobody("--", shutil.copy(PATIENT, BUILT), "doze", "0.3")
        self.assert_at(finding(run, "waiting")["where"], "doze", "DOZE")

    def test_a_sleeper_that_may_not_be_read_has_no_place(self):
        run = self.as_nobody("-p", str(self.start("sleep", str(PATIENCE_S)).pid), "--duration", "300ms")
        self.assertIsNone(finding(run, "waiting")["where"])

    def test_a_process_that_may_not_be_read(self):
        process = self.start(PATIENT, "stride", str(PATIENCE_S))
        run = self.as_nobody("-p", str(process.pid), "--duration", "300ms")
        self.assertEqual((run["profile"]["lines"], run["profile"]["replays"]), ([], 0))
        self.assertTrue(run["profile"]["no_perf"])
        self.assertIsNone(process.poll())


if __name__ == "__main__":
    unittest.main()
