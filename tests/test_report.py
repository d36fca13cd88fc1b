"""The views of cpuwhy report, and explain and diff on recordings."""
import copy
import json
import subprocess
import unittest
from pathlib import Path

import host
from perf_data import (BRANCH_STACK, CALL_STACK, CALLCHAIN, CPU, HARDWARE, IN_USER, Event, Recording, build_id)
from report_case import BASE, SOURCE, Case, Program, rows

STACKS = [(500, "hot parse main"), (200, "hot main"), (200, "cold parse parse main"), (100, "parse main")]


def outline(tree):
    return [(node["depth"], node["function"], round(node["total"], 3)) for node in tree["nodes"]]


class WithProgram(Case):
    def setUp(self):
        super().setUp()
        self.program = Program(self.folder / "app")
        self.save(self.program.recording(*STACKS))


class Views(WithProgram):
    def test_self_and_children(self):
        run = self.report("perf.data")
        self.assertEqual(rows(run), {"hot": 700, "cold": 200, "parse": 100})
        self.assertEqual(rows(run, figure="children_period"), {"hot": 7e8, "cold": 2e8, "parse": 8e8, "main": 10e8})
        self.assertRegex(self.text("report", "--stdio"), r"\n +70.00% +70.00% +700 +app +hot\n")
        self.assertRegex(self.text("report", "--no-children", "-g", "none"), r"\n +70.00% +700 +app +hot\n")
        self.assertRegex(self.text("report", "--children"), r"function\n +0.00% +100.00% +0 +app +main\n")
        self.assertNotIn("cold", self.text("report", "--percent-limit", "25"))

    def test_a_recording_is_never_saved_over(self):
        before = (self.folder / "perf.data").read_bytes()
        for words in ["report", "--save"], ["annotate", "--html"], ["explain", "perf.data", "--save"]:
            done = self.cpuwhy(*words, "./perf.data")
            self.assertEqual(done.returncode, 2)
            self.assertIn("would overwrite", done.stderr)
        self.assertEqual((self.folder / "perf.data").read_bytes(), before)

    def test_lines(self):
        run = self.report("perf.data", "--sort", "srcline")
        self.assertEqual(rows(run, "line"), {3: 700, 4: 200, 5: 100})
        self.assertEqual(run["report"]["tables"][0]["rows"][0]["text"], SOURCE.splitlines()[2])

    def test_threads_and_cpus(self):
        recording = self.program.recording()
        recording.name(1, "worker", tid=2)
        for tid, cpu in (1, 0), (2, 0), (2, 5), (2, 5), (2, 0):
            recording.sample(BASE, tid=tid, cpu=cpu)
        self.assertEqual(rows(self.report(recording, "-s", "thread"), "command"), {"worker": 4, "app": 1})
        self.assertEqual(rows(self.report(recording, "-s", "process"), "command"), {"app": 5})
        self.assertEqual(rows(self.report(recording, "-s", "CPU"), "cpu"), {0: 3, 5: 2})
        self.assertIn("--sample-cpu", self.refusal(self.program.recording((1, "hot"), event=Event()), "-s", "cpu"))

    def test_callers_and_callees(self):
        report = self.report("perf.data", "--callers", "hot", "--callees", "parse")["report"]
        self.assertEqual(outline(report["callers"]),
                         [(0, "hot", .7), (1, "main", .2), (1, "parse", .5), (2, "main", .5)])
        self.assertEqual(outline(report["callees"]), [(0, "parse", .8), (1, "cold", .2), (1, "hot", .5)])
        self.assertRegex(self.text("report", "--callers", "hot"), r"70.00%  app +hot\n +50.00%  app +parse\n")
        self.assertRegex(self.text("report", "--tree"), r"100.00%  app +main\n +80.00%  app +parse\n")
        self.assertIn("did you mean parse?", self.cpuwhy("report", "--callers", "prase").stderr)
        self.assertIn("record with -g", self.refusal(self.program.recording((1, "hot"), event=Event()), "--tree"))

    def test_folded(self):
        self.assertEqual(self.text("report", "--folded").splitlines(), [
            "app;main;parse;hot 500", "app;main;hot 200", "app;main;parse;parse;cold 200", "app;main;parse 100"])

    def test_folded_by_period_where_periods_vary(self):
        recording = self.program.recording((2, "hot"))
        recording.sample(self.program.at["cold"], period=7, time=10**12)
        self.assertEqual(self.text("report", "--folded", self.save(recording)), "app;hot 2000000\napp;cold 7\n")

    def test_a_pipe_that_is_passed_over(self):
        self.assertIn("-i - reads that", self.cpuwhy("report", piped=b"PERFILE2").stderr)

    def test_names_stay_text(self):
        recording = self.program.recording((1, "hot"))
        recording.name(1, "a;b\n\x1b[2J")
        self.assertRegex(self.text("report", "--folded", self.save(recording)), r"^a:b [^\x1b;]*;hot 1\n$")
        self.assertNotIn("\x1b", self.text("report", "--sort", "comm"))

    def test_time(self):
        for spelling in "0.7s,0.8995s", "700ms-899.5ms", "100.7,100.8995", "70%-90%":
            self.assertEqual(rows(self.report("perf.data", "--time", spelling)), {"cold": 200}, spelling)
        for spelling in "0.9s,", "10%/10":
            self.assertEqual(rows(self.report("perf.data", "--time", spelling)), {"parse": 100}, spelling)
        self.assertWarns(self.report("perf.data", "--time", "1,2"), "none of the samples, which run from 100.000000")
        for spelling in "5s,2s", "soon", "50%-200%", "10%/0":
            self.assertEqual(self.cpuwhy("report", "--time", spelling).returncode, 2)

    def test_calls_from_the_lbr(self):
        at = self.program.at
        recording = self.program.recording(event=Event(fields=CALLCHAIN | BRANCH_STACK, branches=CALL_STACK))
        recording.sample(at["hot"], chain=[IN_USER, at["hot"], at["cold"]],
                         branches=[(at["parse"], at["hot"], 0), (at["main"], at["parse"], 0)])
        self.assertEqual(self.text("report", "--folded", self.save(recording)), "app;main;parse;hot 1\n")

    def test_one_of_several_events(self):
        recording = Recording(Event(HARDWARE, 3, CPU), Event(HARDWARE, 0, CPU))
        recording.map(1, BASE, 1 << 20, self.program.path, build_id(self.program.path))
        recording.sample(self.program.at["cold"], event=0)
        recording.sample(self.program.at["hot"], event=1)
        self.assertEqual(self.report(recording)["report"]["main_event"], "cycles")
        self.assertEqual(rows(self.report(recording, "-e", "cache-misses")), {"cold": 1})
        self.assertIn("it has samples of cache-misses, cycles", self.refusal(recording, "-e", "faults"))

    def test_a_saved_report_is_shown_as_it_was(self):
        for view in [], ["-s", "line"], ["--callers", "hot"], ["--events"]:
            self.assertEqual(self.text("report", "--save", "run.json", *view), self.text("explain", "run.json"))


class Judging(WithProgram):
    def diff(self, a, b):
        return json.loads(self.text("diff", "--json", self.save(a, "a.data"), self.save(b, "b.data")))

    def test_explain_finds_the_allocator(self):
        self.assertIn("No cause found", self.text("explain", "perf.data"))
        source = "void *malloc(unsigned long size) { return 0; }\n"
        library = Program(self.folder / "libc.so.6", source)
        recording = self.program.recording((100, "hot main"))
        recording.map(1, 2 * BASE // 3 >> 20 << 20, 1 << 20, library.path, build_id(library.path))
        inside = library.at["malloc"] - BASE + (2 * BASE // 3 >> 20 << 20)
        for i in range(300):
            recording.sample(inside, chain=[IN_USER, inside, self.program.at["parse"]], time=10**11 + i * 10**6)
        finding = json.loads(self.text("explain", "--json", self.save(recording)))["findings"][0]
        self.assertEqual((finding["cause"], finding["share"], finding["where"]["line"]), ("allocator", .75, 5))

    def test_diff_matches_functions_across_builds(self):
        other = Program(self.folder / "new", "int pad(int x) { return x * x; }\n" + SOURCE)
        run = self.diff(self.program.recording((500, "hot main"), (500, "cold main")),
                        other.recording((1500, "hot main"), (500, "cold main")))
        self.assertEqual((run["slower"], run["comparison"]["ratio"], run["warnings"]), ("b", 2, []))
        for kind in "functions", "lines":
            self.assertEqual([(shift["where"]["function"], shift["a_s"], shift["b_s"])
                              for shift in run["comparison"][kind]], [("hot", .5, 1.5)])
        self.assertIn(("hot", .5, 1.5),
                      [(node["function"], node["before"], node["total"]) for node in run["call_tree"]["nodes"]])

    def test_diff_shows_shifts_when_the_totals_agree(self):
        run = self.diff(self.program.recording((800, "hot"), (200, "cold")),
                        self.program.recording((200, "hot"), (800, "cold")))
        self.assertEqual((run["slower"], len(run["comparison"]["functions"])), (None, 2))

    def test_diff_of_a_counter(self):
        misses = Event(HARDWARE, 3, period=1000)
        run = self.diff(self.program.recording((500, "hot"), event=misses),
                        self.program.recording((900, "hot"), event=misses))
        shift = run["comparison"]["functions"][0]
        self.assertEqual((run["comparison"]["measure"], shift["a_s"], shift["b_events"]), ("cache-misses", None, 9e5))
        self.assertIn("no event or CPU time in common", self.cpuwhy("diff", "a.data", "perf.data").stderr)

    def test_diff_warns_of_what_it_cannot_see(self):
        before = self.program.recording((50, "hot"))
        after = Program(self.program.path, SOURCE + "int more;").recording((1000, "hot"))
        run = self.diff(before, after)
        self.assertWarns(run, "a has too few samples")
        self.assertWarns(run, "a has no symbols for 100% of its samples")
        self.assertEqual([(shift["where"]["function"], shift["a_s"]) for shift in run["comparison"]["functions"]],
                         [(None, .05)])


class SavedRuns(Case):
    def test_what_was_tried_is_kept(self):
        run = json.loads(self.text("explain", "--json", Path(__file__).resolve().parent / "runs/tlb-miss.json"))
        tried = "Tried huge pages (GLIBC_TUNABLES=glibc.malloc.hugetlb=1): 2.00x as fast."
        run["findings"][0].update(confidence="shown", evidence=[tried])
        run["warnings"].append("--try stopped: interrupted")
        as_first_released = copy.deepcopy(run)
        del as_first_released["try_problem"], as_first_released["findings"][0]["tried"]
        run["try_problem"], run["findings"][0]["tried"] = run["warnings"][-1], True
        for saved in run, as_first_released:
            (self.folder / "run.json").write_text(json.dumps(saved))
            again = json.loads(self.text("explain", "--json", "run.json"))
            self.assertEqual((again["findings"], again["warnings"]), (run["findings"], run["warnings"]))

    def test_a_targets_name_does_not_say_what_it_is(self):
        def sees_cpu_time(**counting):
            run = {"format": 1, "job": "stat", "elapsed_s": 10, "counts": {"task-clock": {"value": 100}},
                   "counting": counting}
            (self.folder / "run.json").write_text(json.dumps(run))
            return bool(json.loads(self.text("explain", "--json", "run.json"))["findings"])
        self.assertTrue(sees_cpu_time(target="cgroup system.slice/cpu", whole_cpus=False))
        self.assertFalse(sees_cpu_time(target="everything", whole_cpus=True))
        self.assertEqual([sees_cpu_time(target=name) for name in ("cgroup system.slice/x", "all CPUs", "CPU(s) 1")],
                         [True, False, False])

    def test_as_their_commands_showed_them(self):
        for command in ["list", "clock"], ["machine"], ["stat", "true"]:
            done = self.cpuwhy(command[0], "--save", "run.json", *command[1:])
            self.assertIn((done.stdout or done.stderr).splitlines()[-1], self.text("explain", "run.json"))


class BesidePerf(Case):
    WORK = """volatile long sink;
    void spin(long n) { while (n--) sink += n; }
    void three(void) { for (long n = 0; n < 90000000; n++) sink += n; }
    void outer(void) { three(); spin(30000000); sink++; }
    int main(void) { outer(); sink++; }"""

    def perf(self, *words):
        return subprocess.run(["perf", *words], cwd=self.folder, env=self.environment, capture_output=True, text=True)

    @host.needs("perf_tool")
    def test_counts_agree(self):
        (self.folder / "work.c").write_text(self.WORK)
        subprocess.run(["gcc", "-g", "-O1", "-fno-inline", "work.c", "-o", "work"], cwd=self.folder, check=True)
        for number, options in enumerate([["--call-graph", "dwarf,1024"], ["-z", "--buildid-mmap"], ["--threads"]]):
            name = f"{number}.data"
            recorded = self.perf("record", "--no-bpf-event", "-e", "cpu-clock:u", "-o", name, *options, "./work")
            self.assertEqual(recorded.returncode, 0, recorded.stderr)
            table = self.perf("report", "-i", name, "--no-children", "-g", "none", "-F", "sample,sym", "-q").stdout
            theirs = {line.split()[-1]: int(line.split()[0]) for line in table.splitlines() if line.strip()}
            ours = rows(self.report(name))
            self.assertEqual((ours["three"], ours["spin"], sum(ours.values())),
                             (theirs["three"], theirs["spin"], sum(theirs.values())))
        self.assertIn(";main;outer;three ", self.text("report", "--folded", "0.data"))


if __name__ == "__main__":
    unittest.main()
