"""cpuwhy stat and list as a user runs them, on this kernel's software events."""
import csv
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import host

CPUWHY = os.environ["CPUWHY"]
COUNTED = str(Path(os.environ["G_TEST_BUILDDIR"]) / "counted")
ENCODINGS = Path(__file__).parent.parent / "benchmarks/stat/encodings.py"


def cpuwhy(*words, **options):
    return subprocess.run([CPUWHY, *map(str, words)], capture_output=True, text=True, timeout=60, **options)


def rows(*words):
    result = cpuwhy("stat", "-x,", *words)
    assert result.returncode == 0, result.stderr
    return list(csv.reader(result.stderr.splitlines()))


class Case(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def document(self, *words):
        result = cpuwhy("stat", "--save", self.directory / "run.json", *words)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads((self.directory / "run.json").read_text())

    def start(self, *words, **options):
        process = subprocess.Popen(words, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process


class Program(Case):
    def test_output_and_status_are_its_own(self):
        result = cpuwhy("stat", "sh", "-c", "cat; exit 3", input="words")
        self.assertEqual((result.stdout, result.returncode), ("words", 3))
        self.assertEqual(cpuwhy("stat", "sh", "-c", "kill -TERM $$").returncode, -signal.SIGTERM)
        self.assertEqual(cpuwhy("stat", "no-such-program").returncode, 127)

    def test_every_repeat_inherits_the_same_limit_and_descriptors(self):
        def lower():
            resource.setrlimit(resource.RLIMIT_NOFILE, (200, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
        script = ["sh", "-c", "ulimit -n; ls /proc/self/fd"]
        alone = subprocess.run(script, capture_output=True, text=True, preexec_fn=lower).stdout
        result = cpuwhy("stat", "-r2", "--append", "-o", self.directory / "log", *script, preexec_fn=lower)
        self.assertEqual(result.stdout, alone * 2)

    def test_bad_usage_runs_nothing(self):
        for words, message in [
            (["-e", "cyles"], "nearest: cycles"), (["-e", "cycles:x"], "modifiers"), (["-e", "{cs"], "'}'"),
            (["-e", "nopmu/event=1/"], "no PMU named"), (["-e", ""], "empty"), (["-M", "ipcc"], "nearest: ipc"),
            (["-A"], "need -a"), (["--per-thread"], "needs -p"), (["-C", "9999"], "online CPUs"),
            (["-r", "x"], "number"),
            (["-C", "0x"], "online CPUs"), (["-p", "2147483647"], "no process"), (["-G", "no/such"], "cgroup"),
            (["-x,", "-j"], "-j"), (["-o", "/no/such/file"], "/no/such"), (["--tables", "/no/such"], "/no/such"),
            (["-e", f"uprobe:{COUNTED}:absent"], "no symbol 'absent'"),
        ]:
            with self.subTest(words):
                result = cpuwhy("stat", *words, "echo", "ran")
                self.assertEqual((result.returncode, result.stdout), (125, ""))
                self.assertIn(message, result.stderr)

    def test_output_file(self):
        log = self.directory / "log"
        log.write_text("old\n")
        cpuwhy("stat", "-o", log, "no-such-program")
        self.assertEqual(log.read_text(), "old\n")
        for extra in [], ["--append"]:
            self.assertEqual(cpuwhy("stat", "-o", log, *extra, "true").stderr, "")
        self.assertEqual(log.read_text().count("# started on"), 2)
        self.assertNotIn("old", log.read_text())
        self.assertEqual(cpuwhy("stat", "--append", "-o", "/dev/full", "true").returncode, 125)


@host.needs("perf_events")
class Counts(Case):
    def faults(self, *words):
        return float(rows("-e", "page-faults", *words)[0][0])

    def test_known_page_faults(self):
        self.assertAlmostEqual(self.faults(COUNTED, 20000, 0), 40000, delta=200)
        self.assertAlmostEqual(self.faults("-i", COUNTED, 20000, 0), 20000, delta=200)
        self.assertAlmostEqual(self.faults("-r3", COUNTED, 5000, 0), 10000, delta=200)

    def test_document(self):
        run = self.document("-r2", "-e", "task-clock:u,faults:u,faults:u,duration_time", "true")
        self.assertEqual(list(run["counts"]), ["task-clock:u", "faults:u", "faults:u#2", "duration_time"])
        self.assertEqual(run["counts"]["faults:u"]["value"], run["counts"]["faults:u#2"]["value"])
        self.assertEqual(run["counting"]["repeats"], 2)
        self.assertAlmostEqual(run["metrics"]["cpus_used"]["value"],
                               run["counts"]["task-clock:u"]["value"] / 1000 / run["elapsed_s"], places=3)

    def test_counting_that_never_began_is_not_zero(self):
        self.assertEqual(rows("-D", 50000, "-e", "faults", "true")[0][0], "<not counted>")

    def test_intervals_add_up(self):
        saved = self.directory / "run.json"
        intervals = rows("-I", 10, "--save", saved, "-e", "faults:u", "sh", "-c", f"sleep 0.05; {COUNTED} 9000 0")
        self.assertGreater(len(intervals), 1)
        total = sum(float(row[1]) for row in intervals if row[1] != "<not counted>")
        self.assertEqual(total, json.loads(saved.read_text())["counts"]["faults:u"]["value"])
        self.assertEqual(len(rows("-I", 10, "--interval-count", 3, "-e", "faults", "sleep", 50)), 3)

    def test_attaching_follows_a_process_to_its_end(self):
        shell = self.start("sh", "-c", f"read go; exec {COUNTED} 9000 0", stdin=subprocess.PIPE)
        watcher = self.start(CPUWHY, "stat", "-x,", "-I", "10", "--per-thread", "-e", "faults", "-p", str(shell.pid),
                             stderr=subprocess.PIPE, text=True)
        watcher.stderr.readline()
        os.write(shell.stdin.fileno(), b"\n")
        intervals = list(csv.reader(watcher.stderr))
        self.assertEqual({row[1] for row in intervals}, {f"sh-{shell.pid}"})
        self.assertAlmostEqual(sum(int(row[2]) for row in intervals if row[2].isdigit()), 18000, delta=300)
        self.assertEqual(watcher.wait(), 0)

    def test_an_interrupt_ends_watching_with_a_report(self):
        sleeper = self.start("sleep", "50")
        watcher = self.start(CPUWHY, "stat", "-I", "10", "-t", str(sleeper.pid), stderr=subprocess.PIPE, text=True)
        watcher.stderr.readline()
        watcher.send_signal(signal.SIGTERM)
        self.assertIn(f"Counted thread {sleeper.pid}", watcher.stderr.read())
        self.assertEqual((watcher.wait(), sleeper.poll()), (0, None))

    def test_names_stay_text(self):
        event = "software/config=2,period=1/"
        self.assertTrue(rows("-e", event, "true")[0][2].startswith(event))
        self.assertTrue(rows("-e", "software/config=2,name==cmd/", "true")[0][2].startswith("'=cmd"))
        line = cpuwhy("stat", "-j", "-e", 'software/config=2,name=a"\x1b/', "true").stderr
        self.assertTrue(json.loads(line)["event"].startswith('a"\x1b'))

    def test_a_metric_that_was_asked_for_gets_a_row(self):
        table = rows("-M", "page_fault_rate", "-e", "task-clock", "true")
        self.assertEqual({len(row) for row in table}, {7})
        self.assertEqual(table[-1][6], "page_fault_rate")

    @host.needs("uprobes")
    def test_uprobe_counts_calls_and_lets_the_program_fork(self):
        probes = f"uprobe:{COUNTED}:probed_function,uretprobe:{COUNTED}:probed_function"
        self.assertEqual([row[0] for row in rows("-e", probes, COUNTED, 0, 123)], ["123", "123"])

    @host.needs("cpu_wide_events")
    def test_parts_add_up(self):
        for flag in "-A", "--per-core", "--per-socket":
            run = self.document("-a", flag, "-e", "cs", "true")
            parts = run["counting"]["parts"]
            self.assertEqual(sum(part["cpus"] for part in parts), os.sysconf("SC_NPROCESSORS_ONLN"))
            self.assertEqual(sum(part["counts"]["cs"]["value"] for part in parts), run["counts"]["cs"]["value"])


@host.needs_program("perf")
@host.needs("perf_tool")
class BesidePerf(Case):
    def both(self, *words):
        theirs = subprocess.run(["perf", "stat", *words], capture_output=True, text=True,
                                env={**os.environ, "LC_ALL": "C"})
        self.assertEqual(theirs.returncode, 0, theirs.stderr)
        return cpuwhy("stat", *words).stderr.splitlines(), theirs.stderr.splitlines()

    def test_same_columns(self):
        wide = [["-a", "-A"], ["-a", "--per-core", "-I", "1000"], ["-a", "--per-socket"]]
        for flags in [[], ["-r2"], ["-I", "1000"], *wide * host.has("cpu_wide_events")]:
            with self.subTest(flags):
                # With -I, perf prints nothing for a command that ends before it first looks.
                words = [*flags, "-e", "task-clock,faults", "sleep", "0.2"]
                ours, theirs = self.both("-x;", *words)
                shapes = [[(line.count(";"), "faults" in line and line.split("faults")[0].count(";")) for line in lines]
                          for lines in (ours, theirs)]
                self.assertEqual(*shapes)
                ours, theirs = self.both("-j", *words)
                self.assertEqual(list(json.loads(ours[0])), list(json.loads(theirs[0])))

    def test_same_encodings(self):
        result = subprocess.run([sys.executable, ENCODINGS, CPUWHY], capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)


class List(Case):
    def test_word(self):
        result = cpuwhy("list", "branch_mpki")
        self.assertIn("1000 * branch-misses / instructions", result.stdout)
        self.assertIn("Normal: up to 5", result.stdout)
        self.assertEqual(cpuwhy("list", "no-such-word").returncode, 2)
        self.assertRegex(cpuwhy("list", "sched:*").stdout, "sched:sched_switch|tracefs")

    def test_whatever_does_not_work_says_why(self):
        items = json.loads(cpuwhy("list", "--json").stdout)["counting"]["countables"]
        self.assertGreater(len(items), 80)
        self.assertEqual([item["name"] for item in items if item["works"] == bool(item["reason"])], [])


class RefusedEvents(Case):
    def counts(self, *before, **options):
        self.directory.chmod(0o777)
        subprocess.run([*before, shutil.copy(CPUWHY, self.directory), "stat", "--save", "run.json", "sh", "-c",
                        "for i in 1 2 3 4 5 6 7 8 9 10; do sleep 0.01; done"], stderr=subprocess.DEVNULL,
                       cwd=self.directory, check=True, **options)
        run = json.loads((self.directory / "run.json").read_text())
        self.assertIn("rusage", " ".join(run["warnings"]))
        self.assertGreaterEqual(run["counts"]["context-switches"]["value"], 10)
        self.assertIsNone(run["counts"]["cpu-migrations"]["value"])
        self.assertTrue(run["counts"]["cpu-migrations"]["reason"])
        return run["counts"]

    def test_in_a_container(self):
        refuser = self.directory / "without-perf"
        subprocess.run(["cc", Path(__file__).parent / "stress/without-perf.c", "-o", refuser], check=True)
        counts = self.counts(refuser)
        self.assertGreater(counts["page-faults"]["value"], 10)
        self.assertGreater(counts["task-clock"]["value"], 0)

    @host.needs("another_user", "kernel_kept_from_users")
    def test_without_the_right_to_count_the_kernel(self):
        self.counts(user=65534, group=65534, extra_groups=[])

    def test_switches_in_user_space_are_not_zero(self):
        count = self.document("-e", "cs:u", "true")["counts"]["cs:u"]
        self.assertEqual((count["value"], "only in the kernel" in count["reason"]), (None, True))


class Estimate(unittest.TestCase):
    def stat(self, *words):
        return subprocess.run([os.environ["CPUWHY"], "stat", "--estimate", *words], capture_output=True, text=True)

    def test_it_covers_one_run(self):
        done = self.stat("-r", "2", "true")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("--estimate covers one whole run", done.stderr)


if __name__ == "__main__":
    unittest.main()
