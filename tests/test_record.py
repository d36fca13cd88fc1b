"""cpuwhy record, end to end: what it writes is read back by cpuwhy report and, where it is installed, by perf.

The programs work and wait for set times, so a loaded machine changes no answer here.
"""
import functools
import json
import os
import pty
import resource
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

import host
from walks_case import Sampled

TESTS = Path(__file__).resolve().parent
SOURCE = TESTS / "programs/waiter.c"
PATIENCE_S = 120
NOBODY = 65534
needs_perf_tool = host.needs_program("perf")
HAS_PERF = bool(shutil.which("perf"))
PYTHON = "/usr/bin/python3"
SCRIPT = """import time
def crunch(total=0):
    for i in range(3_000_000):
        total += i * i % 7
def main():
    for _ in range(3):
        crunch()
        time.sleep(0.2)
main()
"""


def setUpModule():
    """The programs are copied to where nobody can run them too."""
    global BUILT, CPUWHY, WAITER
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    BUILT = Path(folder.name)
    BUILT.chmod(0o755)
    CPUWHY = shutil.copy(os.environ["CPUWHY"], BUILT)
    WAITER = shutil.copy(Path(os.environ["G_TEST_BUILDDIR"], "waiter"), BUILT)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a test run in the background inherits it ignored


@functools.cache
def build(source, *flags):
    program = BUILT / (source.stem + "".join(flags))
    subprocess.run(["cc", "-pthread", *flags, source, "-o", program], check=True)
    return str(program)


def marked(mark):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if f"/* {mark} */" in line)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Case(unittest.TestCase):
    user = None
    ptrace_alone = False

    def setUp(self):
        host.require("ptrace" if self.ptrace_alone else "sampling", *["another_user"] * bool(self.user))
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o777)
        self.data = self.folder / "perf.data"
        self.prefix = [build(TESTS / "stress/without-perf.c")] if self.ptrace_alone else []
        self.options = {"cwd": self.folder, "env": {**os.environ, "HOME": str(self.folder)}, "user": self.user}

    def call(self, *words, **options):
        return subprocess.run(words, timeout=PATIENCE_S, **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                              "stderr": subprocess.PIPE, "text": True, **self.options, **options})

    def start(self, *words):
        process = self.enterContext(subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                                                     stderr=subprocess.PIPE, process_group=0, **self.options))
        self.addCleanup(process.kill)
        return process

    def output(self, *words, **options):
        done = self.call(*words, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def attempt(self, *words, **options):
        return self.call(*self.prefix, CPUWHY, "record", *words, **options)

    def record(self, *words):
        """Returns the document; the program's output is kept in self.printed."""
        self.printed = self.output(*self.prefix, CPUWHY, "record", "--save", "run.json", *words)
        return json.loads((self.folder / "run.json").read_text())

    def need_perf_events(self):
        host.require("perf_events")

    def report(self, *words):
        return json.loads(self.output(CPUWHY, "report", "--json", *words))

    def hottest_stack(self, *words):
        lines = self.output(CPUWHY, "report", "--folded", *words).splitlines()
        return max(lines, key=lambda line: float(line.split()[-1]))

    def assert_refused(self, words, status, message, **options):
        done = self.attempt(*words, **options)
        self.assertEqual((done.returncode, done.stdout or ""), (status, ""), words)
        self.assertIn(message, done.stderr)


class Samples(Case):
    def test_stacks_need_no_frame_pointers(self):
        run = self.record("-g", WAITER, "work")
        self.assertIn("main;work;grind ", self.hottest_stack())
        samples = run["capture"]["events"][0]["samples"]
        self.assertEqual(self.report()["profile"]["events"][0]["samples"], samples)
        self.assertEqual(run["capture"]["bytes"], self.data.stat().st_size)
        self.assertLess(run["capture"]["bytes"], 8192 + 512 * samples, "the copies of the stack are not kept")

    def test_children_and_execs_are_followed(self):
        self.record("-g", "sh", "-c", f"sh -c 'sleep 0.05; exec {WAITER} work'; true")
        self.assertIn("main;work;grind ", self.hottest_stack())

    def test_a_running_process_and_a_thread(self):
        host.require("ptrace_of_others")
        process = self.start(WAITER, *["work"] * 500)
        for flag in "-p", "-t":
            self.record("-g", flag, str(process.pid), "sleep", "1")
            self.assertIn("main;work;grind ", self.hottest_stack())
        self.assertIsNone(process.poll())

    def test_the_children_of_a_running_process(self):
        """The parent only waits. One child is there before the recording, and the other starts during it."""
        host.require("ptrace_of_others")
        for name, fifo in ("present", "go"), ("future", "done"):
            shutil.copy(WAITER, self.folder / name)
            os.mkfifo(self.folder / fifo)
            (self.folder / fifo).chmod(0o666)
        works = " work" * 500
        parent = self.start("sh", "-c", f"./present{works} & echo; read go <go; ./future work work; echo >done; wait")
        self.addCleanup(os.killpg, parent.pid, signal.SIGKILL)
        parent.stdout.readline()
        self.record("-g", "-p", str(parent.pid), "sh", "-c", "echo >go; read over <done")
        stacks = self.output(CPUWHY, "report", "--folded")
        for name in "present", "future":
            self.assertRegex(stacks, f"(?m)^{name};.*main;work;grind ")

    def test_a_recording_with_no_samples_says_why(self):
        host.require("ptrace_of_others")
        process = self.start("sh", "-c", "echo; read never")
        process.stdout.readline()
        wait_until(lambda: Path(f"/proc/{process.pid}/stat").read_text().split()[2] == "S")
        run = self.record("-p", str(process.pid), "sleep", "0.2")
        self.assertEqual(run["capture"]["events"][0]["samples"], 0)
        self.assertRegex(run["warnings"][0], "no samples: (no thread was found running|.*the program was idle)")

    def test_no_register_or_secret_is_in_the_file(self):
        program = build(TESTS / "programs/keeper.c", "-O2")
        for flags in [], ["-g"], ["-d"]:
            self.assertGreater(self.record(*flags, program, "--password=hunter2")["capture"]["events"][0]["samples"], 0)
            self.assertNotIn(b"SECRETKY", self.data.read_bytes())
            self.assertNotIn(b"hunter2", self.data.read_bytes())
            self.assertIn("--password=", " ".join(self.report()["report"]["recorder"]))

    @needs_perf_tool
    def test_perf_reads_the_file(self):
        name = self.record("--off-cpu", WAITER, "work", "nap")["capture"]["events"][0]["name"]
        self.assertEqual(self.output("perf", "evlist").split(), [name, "offcpu-time"])
        tables = self.output("perf", "report", "--stdio", "--no-children", "-g", "none", "--sort", "comm,dso,sym")
        self.assertRegex(next(line for line in tables.splitlines() if line.strip()[:1].isdigit()),
                         r"waiter +waiter +\[\.\] grind")
        stacks = self.output("perf", "script", "-F", "ip,sym")
        self.assertRegex(stacks, r" grind\n.* work\n.* main\n")
        self.assertRegex(stacks, r" usleep\n.* nap\n.* main\n")
        self.assertIn(WAITER, self.output("perf", "buildid-list"))
        self.assertIn("Trace Event Information", self.output("perf", "c2c", "report", "--stdio"))


class SamplesAsNobody(Samples):
    user = NOBODY

    def test_stacks_and_waits_need_no_more_privilege_than_samples(self):
        self.need_perf_events()
        self.assertEqual(self.record("--off-cpu", "-d", "true")["capture"]["method"], "perf")


class SamplesByPtrace(Samples):
    ptrace_alone = True

    def test_it_says_so(self):
        self.assertIn("From ptrace stops: a seccomp filter", self.attempt("true").stderr)
        self.assert_refused(["-e", "page-faults", "echo", "ran"], 125, "cannot sample page-faults")


class Events(Case):
    def setUp(self):
        super().setUp()
        self.need_perf_events()

    def test_rates(self):
        events = self.record("-e", "cpu-clock,software/config=2,period=7/", "-F", "500", "true")["capture"]["events"]
        self.assertEqual([(event["frequency"], event["period"]) for event in events], [(500, None), (None, 7)])
        self.record("-e", "page-faults:u", "-c", "1", WAITER)
        event = self.report()["profile"]["events"][0]
        self.assertGreater(event["samples"], 20)
        self.assertEqual(event["period"], event["samples"])
        self.assertIn("lowered", self.record("-F", "999999999", "true")["warnings"][0])

    def test_frame_pointers_go_on_where_the_copy_ends(self):
        program = build(SOURCE, "-O0", "-D_GNU_SOURCE")
        for method in "fp", "dwarf,48":
            self.record("--call-graph", method, program, "work")
            self.assertIn("main;work;grind ", self.hottest_stack())

    @needs_perf_tool
    def test_the_piped_form(self):
        with self.data.open("wb") as file:
            done = self.attempt("-o", "-", "-g", "sh", "-c", f"echo aside; exec {WAITER} work", stdout=file)
        self.assertRegex(done.stderr, "^aside\n")
        self.assertIn("main;work;grind ", self.hottest_stack())
        with self.data.open("rb") as file:
            self.assertIn(" grind\n", self.output("perf", "script", "-i", "-", "-F", "ip,sym", stdin=file))

    def test_lost_samples_are_counted_to_the_end(self):
        recorder = self.start(CPUWHY, "record", "--save", "run.json", "--call-graph", "dwarf,60000", "-e", "cpu-clock",
                              "sh", "-c", f"echo; read go; exec {WAITER} work")
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGSTOP)
        recorder.stdin.write("\n")
        recorder.stdin.flush()
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGCONT)
        self.assertIn("were lost", recorder.communicate(timeout=PATIENCE_S)[1])
        if tuple(map(int, os.uname().release.split(".")[:1])) >= (6,):
            self.assertGreater(json.loads((self.folder / "run.json").read_text())["capture"]["lost_samples"], 200)
        self.assertIn("lost", " ".join(self.report()["warnings"]))

    def test_names_outlast_a_rebuild(self):
        for flags, kept in (["-N"], False), ([], True):
            shutil.copy(WAITER, self.folder / "app")
            self.record(*flags, "./app", "work")
            shutil.copy("/bin/true", self.folder / "app")
            self.assertEqual("grind" in self.hottest_stack(), kept)


class Harm(Case):
    def test_output_and_status_pass_through(self):
        done = self.attempt("sh", "-c", "cat; echo err >&2; exit 7", stdin=None, input="in")
        self.assertEqual((done.returncode, done.stdout, done.stderr[:10]), (7, "in", "err\nWrote "))
        self.assertEqual(self.attempt("sh", "-c", "kill -TERM $$").returncode, -signal.SIGTERM)
        state = ["sh", "-c", "ls /proc/$$/fd; ulimit -n; grep -E 'Sig(Ign|Blk)' /proc/self/status"]
        self.assertEqual(self.attempt("-o", "/dev/null", *state).stdout, self.output(*state))
        self.assertTrue(Path("/dev/null").is_char_device())

    def test_the_old_file_is_kept_once_the_new_one_has_started(self):
        self.data.write_text("first")
        self.assert_refused(["no-such-command"], 127, "command not found")
        self.assert_refused(["-e", "gremlins", "echo", "ran"], 125, "gremlins")
        self.assertEqual([(path.name, path.read_text()) for path in self.folder.iterdir()], [("perf.data", "first")])
        self.assertEqual(self.record("true")["capture"]["old_file"], "perf.data.old")
        self.assertEqual((self.folder / "perf.data.old").read_text(), "first")
        self.assertEqual(self.data.stat().st_mode & 0o777, 0o600)

    def test_an_old_file_that_cannot_be_kept_stays(self):
        self.data.write_text("first")
        (self.folder / "perf.data.old").mkdir()
        self.assert_refused(["true"], 125, "cannot be kept as")
        self.assertEqual(self.data.read_text(), "first")

    def test_misuse_starts_nothing(self):
        for words, message in ((["-o", "absent/x"], "cannot write absent/x"), (["-o", "/dev/full"], "No space left"),
                               (["-F", "0"], "above 0"), (["-F", "9", "-c", "9"], "not both"),
                               (["--call-graph", "guess"], "not fp, dwarf or lbr"),
                               (["--call-graph", "dwarf,70000"], "at most"), (["-p", "2147483647"], "no process"),
                               (["-e", "duration_time"], "not one of the kernel's"),
                               (["--save", "./perf.data"], "would overwrite the recording")):
            self.assert_refused([*words, "echo", "ran"], 125, message)
        self.assert_refused([], 125, "give a command")
        self.assertEqual(list(self.folder.iterdir()), [])
        for end in (ends := pty.openpty()):
            self.addCleanup(os.close, end)
        self.assert_refused(["-o", "-", "true"], 125, "is a terminal", stdout=ends[1])

    def test_a_full_disk(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))
        done = self.attempt("sh", "-c", f"{WAITER} work work work; echo finished", preexec_fn=limit)
        self.assertEqual((done.returncode, done.stdout.split()[1]), (125, "finished"))
        self.assertIn("perf.data is cut short", done.stderr)
        self.assertTrue(self.report()["warnings"])

    def test_a_closed_pipe(self):
        recorder = self.start(*self.prefix, CPUWHY, "record", "-o", "-", "sh", "-c",
                              f"read go; {WAITER} work; echo finished")
        self.assertEqual(os.read(recorder.stdout.fileno(), 8), b"PERFILE2")
        recorder.stdout.close()
        recorder.stdin.close()
        self.assertRegex(recorder.stderr.read(), "finished\n.*Broken pipe")
        self.assertEqual(recorder.wait(), 125)

    def interrupt(self, send):
        recorder = self.start(*self.prefix, CPUWHY, "record", "-g", "sh", "-c", f"{WAITER} work work; read never")
        recorder.stdout.readline()
        wait_until(lambda: self.data.exists() and self.data.stat().st_size > 8000)
        send(recorder)
        recorder.wait(PATIENCE_S)
        self.assertIn("main;work;grind ", self.hottest_stack())
        return recorder.returncode, self.report()["warnings"]

    def test_ctrl_c_leaves_a_whole_file(self):
        self.assertEqual(self.interrupt(lambda recorder: os.killpg(recorder.pid, signal.SIGINT)), (-signal.SIGINT, []))

    def test_a_killed_recorder_leaves_what_was_whole(self):
        self.assertTrue(self.interrupt(lambda recorder: recorder.kill())[1])


class HarmByPtrace(Harm):
    ptrace_alone = True


class Waits(Sampled, Case):
    def serve(self, close_after_s):
        """A server on loopback, which says nothing, and closes each connection after that long or else never."""
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.options["env"]["PORT"] = str(server.getsockname()[1])

        def answer():
            with server.accept()[0]:
                time.sleep(close_after_s)
        if close_after_s:
            threading.Thread(target=answer, daemon=True).start()
        return "127.0.0.1:" + self.options["env"]["PORT"]

    def off_cpu(self, *ways):
        self.record("--off-cpu", WAITER, *ways)
        return self.report("--off-cpu")["off_cpu"]

    def wait_at(self, off_cpu, mark):
        return next(wait for wait in off_cpu["waits"]
                    if wait["kind"] != "run-queue" and wait["where"] and wait["where"]["line"] == marked(mark))

    def test_kinds_and_lines(self):
        off_cpu = self.off_cpu("nap", "lock", "pipe")
        for mark, kind in ("nap", "sleep"), ("lock", "lock"), ("pipe", "pipe"):
            self.assertEqual(self.wait_at(off_cpu, mark)["kind"], kind)
        self.assertEqual(self.wait_at(off_cpu, "lock")["target"], "door")
        self.assertIn("main", " ".join(self.wait_at(off_cpu, "nap")["stack"]))
        self.assertEqual(off_cpu["thread_count"], 3)

    def test_it_adds_up_to_the_wall_time(self):
        run = self.record("--off-cpu", WAITER, "nap", "work", "nap")
        spent = self.report("--off-cpu")["off_cpu"]["threads"][0]["time"]
        self.assertAlmostEqual(spent["on_cpu_s"] + sum(kind["seconds"] for kind in spent["kinds"]), spent["wall_s"], 4)
        self.assertGreater(spent["on_cpu_s"], 0.05)
        if host.has("perf_events") and not self.ptrace_alone:
            self.assertTrue(float(self.printed) <= spent["wall_s"] <= run["elapsed_s"], (self.printed, spent, run))

    def test_a_peer_that_has_closed(self):
        for way in "receive", "epoll":
            peer = self.serve(close_after_s=1)
            off_cpu = self.off_cpu(way, *["nap"] * 4)
            wait = self.wait_at(off_cpu, way)
            self.assertEqual((wait["kind"], wait["target"], wait["state"]), ("socket", peer, "ESTABLISHED"))
            self.assertEqual([(one["peer"], one["state"]) for one in off_cpu["stuck_sockets"]], [(peer, "CLOSE_WAIT")])
        self.assertIn("the program has not closed its end", self.output(CPUWHY, "report", "--off-cpu"))

    def test_a_peer_that_does_not_close(self):
        peer = self.serve(close_after_s=None)
        off_cpu = self.off_cpu("hang-up", *["nap"] * 4)
        self.assertEqual(self.wait_at(off_cpu, "poll")["target"], peer)
        self.assertEqual([(one["peer"], one["state"]) for one in off_cpu["stuck_sockets"]], [(peer, "FIN_WAIT2")])

    def test_a_named_pipe_is_no_disk(self):
        os.mkfifo(self.folder / "fifo")
        (self.folder / "fifo").chmod(0o666)
        self.record("--off-cpu", "sh", "-c", "(sleep 0.3; sleep 0.3 >fifo) & cat fifo")
        waits = self.report("--off-cpu")["off_cpu"]["waits"]
        self.assertEqual({wait["kind"] for wait in waits if (wait["target"] or "").endswith("fifo")}, {"pipe"})
        self.assertIn(("other", "openat"), [(wait["kind"], wait["call"]) for wait in waits])

    def test_a_thread_alone_leaves_out_its_children(self):
        process = self.start("sh", "-c", "while sleep 0.05; do :; done")
        self.record("--off-cpu", "-t", str(process.pid), "sleep", "0.5")
        self.assertEqual([thread["id"] for thread in self.report("--off-cpu")["off_cpu"]["threads"]], [process.pid])

    def test_a_process_that_was_already_waiting(self):
        host.require("ptrace_of_others")
        process = self.start("cat")
        self.record("--off-cpu", "-p", str(process.pid), "sleep", "0.5")
        self.assertEqual(self.report("--off-cpu")["off_cpu"]["waits"][0]["kind"], "pipe")


class WaitsAsNobody(Waits):
    user = NOBODY


class WaitsByPtrace(Waits):
    ptrace_alone = True
    user = NOBODY if os.getuid() == 0 else None


class Explained(Sampled, Case):
    """`record -g` and then `explain` say what `run` does."""

    def explain(self, *words):
        return json.loads(self.output(CPUWHY, "explain", "--json", *words))

    def both(self, *command):
        self.output(*self.prefix, CPUWHY, "--save", "live.json", "--", *command)
        self.record("-g", *command)
        return json.loads((self.folder / "live.json").read_text()), self.explain("perf.data")

    def assert_slept(self, run, line, seconds):
        """With ptrace alone waits are sampled, and on a loaded machine they take in the stops as well."""
        slept = sum(one["seconds"] for one in run["profile"]["activities"]
                    if one["kind"] == "sleeping" and one["where"] and one["where"]["line"] == line)
        exact = host.has("perf_events") and not self.ptrace_alone
        self.assertTrue(0.5 * seconds < slept <= (1.5 * seconds if exact else run["elapsed_s"]), (slept, run["job"]))

    def test_a_c_program(self):
        for run in self.both(WAITER, "work", "nap", "work", "nap"):
            hottest = run["profile"]["functions"][0]
            self.assertEqual(hottest["where"]["function"], "grind")
            self.assertAlmostEqual(hottest["seconds"], 0.4, delta=0.2)
            self.assert_slept(run, marked("nap"), 0.6)
            self.assertEqual([path["where"]["function"] for path in run["hot_paths"][:2]].count("nap"), 1)
            self.assertIn(("waiting", "nap"), [(one["cause"], (one["where"] or {}).get("function"))
                                               for one in run["findings"]])

    @host.needs_program(PYTHON)
    def test_a_python_program(self):
        (self.folder / "job.py").write_text(SCRIPT)
        for run in self.both(PYTHON, "job.py"):
            self.assertEqual(run["profile"]["lines"][0]["where"]["function"], "crunch")
            self.assert_slept(run, 8, 0.6)
            self.assertIn((8, "time.sleep"), [(path["where"]["line"], path["under"]) for path in run["hot_paths"][:3]])

    def test_the_commands_of_a_script(self):
        for run in self.both("sh", "-c", f"{WAITER} work; sleep 0.1; sleep 0.1; true"):
            counts = {use["command"].split()[0]: use["count"] for use in run["processes"]}
            self.assertEqual((next(iter(counts)), counts["sleep"]), ("waiter", 2))
        self.assertRegex(self.output(CPUWHY, "explain", "perf.data"), r"\nWhere the time goes\n(.*\n)+Processes\n")

    def test_waits_stay_out_of_sight(self):
        name = self.record("-g", WAITER, "work", "nap")["capture"]["events"][0]["name"]
        self.assertEqual([event["name"] for event in self.report()["profile"]["events"]], [name])
        for command in [CPUWHY, "report", "--folded"], [CPUWHY, "script"], *[["perf", "script"]] * HAS_PERF:
            stacks = self.output(*command).splitlines()
            self.assertLess(sum("nap" in line for line in stacks), 20, command)
        if HAS_PERF:
            self.assertEqual(self.output("perf", "evlist").split(), [name])

    def test_the_time_before_a_delay_is_left_out(self):
        whole_s = self.record("-g", "-D", "200", WAITER, *["nap"] * 4)["elapsed_s"]
        run = self.explain("perf.data")
        self.assertTrue(0 < run["profile"]["blocked_s"] <= run["elapsed_s"] < whole_s - 0.1, (whole_s, run["profile"]))

    def test_a_file_that_was_never_finished_has_its_waits(self):
        self.record("-g", WAITER, "nap", "work")
        whole = self.data.read_bytes()
        self.data.write_bytes(whole[:whole.index(b'{"times"')])
        self.assert_slept(self.explain("perf.data"), marked("nap"), 0.3)

    def test_a_diff_blames_a_wait_for_elapsed_time_and_never_for_cpu_time(self):
        self.record("-g", "-o", "a.data", WAITER, "work")
        self.record("-g", "-o", "b.data", WAITER, "work", "work", *["nap"] * 10)
        for flags, waits in ([], True), (["--by", "cpu"], False):
            result = json.loads(self.output(CPUWHY, "diff", "--json", *flags, "a.data", "b.data"))
            self.assertEqual(result["slower"], "b")
            self.assertEqual("waiting" in [finding["cause"] for finding in result["findings"]], waits)

    def test_system_calls_keep_their_files_and_sizes(self):
        self.record("-g", "dd", "if=/dev/zero", "of=/dev/null", "bs=3", "count=1500000")
        self.assertIn(("write", "/dev/null", 3), [(one["name"], one["target"], one["bytes"])
                                                  for one in self.explain("perf.data")["profile"]["activities"]])


class ExplainedAsNobody(Explained):
    user = NOBODY


class ExplainedByPtrace(Explained):
    ptrace_alone = True


@host.needs_program(PYTHON)
class Runtimes(Case):
    def setUp(self):
        super().setUp()
        self.script = self.folder / "my job: 100%.py"
        self.script.write_text(SCRIPT)
        self.record("-g", PYTHON, self.script)

    def own_rows(self):
        rows = self.report("--sort", "line")["report"]["tables"][0]["rows"]
        return [row for row in rows if row["function"] == "crunch" and row["samples"]]

    def test_frames_reach_every_reader(self):
        self.assertIn(";<module>;main;crunch", self.hottest_stack())
        self.assertEqual({(row["file"], row["library"]) for row in self.own_rows()}, {(str(self.script), "[python]")})
        self.assertRegex(self.output(CPUWHY, "script", "-F", "ip,sym"), r" crunch\n.* main\n.* <module>\n")
        self.output(CPUWHY, "export", "speedscope", "-o", "out.speedscope.json")
        self.assertIn('"crunch"', (self.folder / "out.speedscope.json").read_text())
        self.assertIn("it is [python] code", self.call(CPUWHY, "annotate", "crunch").stderr)
        if HAS_PERF:
            done = self.call("perf", "script", "-F", "ip,sym,dso")
            self.assertRegex(done.stdout, r"\(\S+\.py:7:main\)\n")
            self.assertNotIn("stack-frame", done.stderr)

    def test_an_edited_script_shows_no_text(self):
        self.assertIn("total += ", " ".join(row["text"] or "" for row in self.own_rows()))
        os.utime(self.script, (time.time() + 5,) * 2)
        self.assertEqual({row["text"] for row in self.own_rows()}, {None})


class Saved(Case):
    def test_a_recording_of_the_first_format_opens(self):
        off_cpu = self.report("--off-cpu", "-i", TESTS / "formats/off-cpu-1.data")["off_cpu"]
        waits = {wait["kind"]: wait for wait in reversed(off_cpu["waits"])}
        self.assertAlmostEqual(waits["lock"]["seconds"], 0.3, 1)
        self.assertEqual((waits["lock"]["target"], waits["socket"]["state"]), ("door", "ESTABLISHED"))
        self.assertEqual([one["state"] for one in off_cpu["stuck_sockets"]], ["CLOSE_WAIT"])
        self.assertEqual((off_cpu["thread_count"], off_cpu["source"]), (2, "counted"))

    def test_a_recording_with_notes_and_a_script_opens(self):
        run = json.loads(self.output(CPUWHY, "explain", "--json", TESTS / "formats/notes-2.data"))
        asleep = next(path for path in run["hot_paths"] if path["state"] == "sleeping")
        self.assertEqual((asleep["where"]["function"], asleep["where"]["line"]), ("main", 8))
        self.assertAlmostEqual(asleep["waiting_s"], 0.6, delta=0.05)
        self.assertEqual([use["command"] for use in run["processes"]], ["python3 job.py"])

    def test_a_recording_without_waits_says_so(self):
        self.record("true")
        self.assertIn("record --off-cpu", self.call(CPUWHY, "report", "--off-cpu").stderr)


if __name__ == "__main__":
    unittest.main()
