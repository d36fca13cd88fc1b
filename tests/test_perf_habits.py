"""perf's command lines, with cpuwhy in place of perf."""
import json
import re
import shlex
import subprocess
import unittest

import host
from perf_data import HARDWARE, Event
from report_case import CPUWHY, Case, Program

PERF_SUBCOMMANDS = """annotate archive bench buildid-cache buildid-list c2c config daemon data diff evlist ftrace help
inject iostat kallsyms kmem kvm kwork list lock mem probe record report sched script stat test timechart top trace
version""".split()


class Habits(Case):
    def run_line(self, line):
        return self.cpuwhy(*shlex.split(line))

    def output(self, line):
        done = self.run_line(line)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout + (done.stderr if line.startswith("stat") else "")

    def cells(self, line):
        return [row.split() for row in self.output(line).splitlines() if row and not row.startswith("#")]


class Subcommands(Habits):
    def test_none_is_run_as_a_program_without_two_dashes(self):
        for word in PERF_SUBCOMMANDS:
            (self.folder / word).write_text("#!/bin/sh\n: >ran\n")
            (self.folder / word).chmod(0o755)
        self.environment["PATH"] = f"{self.folder}:{self.environment['PATH']}"
        for word in PERF_SUBCOMMANDS:
            self.cpuwhy(word, "--no-such-flag")
            self.assertIn("is a subcommand", self.cpuwhy("-v", word).stderr)
        self.assertFalse((self.folder / "ran").exists())
        self.cpuwhy("--", "trace")
        self.assertTrue((self.folder / "ran").exists())

    def test_what_is_not_offered_names_the_nearest_thing(self):
        for line in ["stat record -o st.data true", "archive", "inject --jit", "trace -s true", "probe -x app -F",
                     "sched latency", "lock report", "bench mem memcpy", "report -D"]:
            done = self.run_line(line)
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, "`cpuwhy [a-z-]")

    def test_version(self):
        self.assertEqual(self.output("version"), self.output("--version"))


class Report(Habits):
    def setUp(self):
        super().setUp()
        self.app = Program(self.folder / "app")
        self.save(self.app.recording((6, "hot parse main"), (2, "cold parse main"), (2, "cold main")))

    def shares(self, line):
        return [(row[0], row[-1]) for row in self.cells(line) if row[0].endswith("%")]

    def test_call_graphs(self):
        tree = [("100.00%", "main"), ("80.00%", "parse"), ("60.00%", "hot"), ("20.00%", "cold"), ("20.00%", "cold")]
        for flags in "-g", "-G --stdio", "-g perf.data", "-g --stdio", "-g graph,0.5,caller":
            self.assertEqual(self.shares(f"report {flags}"), tree)
        self.assertEqual(self.shares("report -g fractal,0.5,caller")[2:4], [("75.00%", "hot"), ("25.00%", "cold")])
        self.assertEqual(self.shares("report --call-graph=graph,50"), tree[:3])
        self.assertEqual(self.shares("report -g callee")[:4],
                         [("60.00%", "hot"), ("60.00%", "parse"), ("60.00%", "main"), ("40.00%", "cold")])

    def test_folded_has_perfs_layout(self):
        self.assertEqual(self.cells("report --stdio --no-children -n -g folded,0,caller,count -s comm"),
                         [["100.00%", "10", "app"], ["6", "main;parse;hot"], ["2", "main;parse;cold"],
                          ["2", "main;cold"]])
        self.assertEqual(self.cells("report -n -g folded,callee")[1], ["60.00%", "hot;parse;main"])

    def test_perfs_columns(self):
        self.assertEqual(self.cells("report -q --stdio")[0], ["100.00%", "0.00%", "app", "app", "[.]", "main"])
        self.assertEqual(self.output("report -q -n -t , --no-children -s sym"), "60.00%,6,[.] hot\n40.00%,4,[.] cold\n")
        self.assertIn("# Overhead\tSymbol\n", self.output(r"report -t '\t' --no-children -s sym"))
        self.assertEqual(self.shares("report --hierarchy"),
                         [("100.00%", "app"), ("100.00%", "app"), ("60.00%", "hot"), ("40.00%", "cold")])

    def test_filters_keep_shares_of_the_whole(self):
        self.assertEqual(self.shares("report --dsos app --comm app -S cold"), [("40.00%", "cold")])
        self.assertEqual(self.shares("report -S cold --percentage relative"), [("100.00%", "cold")])
        self.assertIn("leave none", self.output("report --dsos ap"))

    def test_inlined_functions(self):
        source = """volatile int sink;
                    static inline __attribute__((always_inline)) void step(void) { sink++; }
                    void hot(void) { step(); }"""
        self.save(Program(self.folder / "inlining", source).recording((1, "hot")))
        self.assertRegex(self.output("report --inline"), r"100.00% .* step \(inlined in hot\)")
        self.assertNotIn("step", self.output("report"))

    def test_descriptions(self):
        self.assertRegex(self.output("report --header-only"), r"(?s)\A# ====.*name = cpu-clock.*#\n\Z")
        self.assertTrue(self.output("report --header --stdio -f").endswith(self.output("report")))
        self.assertEqual(self.output("evlist -v"), self.output("report --events -v"))
        self.assertIn("--html", self.output("report --tui"))
        recording = self.app.recording()
        recording.list_build_id("/bin/x", b"\xab" * 20)
        self.assertEqual(self.output(f"buildid-list -i {self.save(recording)}"), f"{'ab' * 20} /bin/x\n")

    def test_annotate(self):
        self.app.at["cold"] -= 1
        self.save(self.app.recording((6, "hot"), (2, "cold"), event=Event(HARDWARE, precise=2)))
        for line in "annotate --stdio -s cold", "annotate --stdio2 cold":
            self.assertEqual(self.output(line), self.output("annotate cold"))
        self.assertRegex(self.output("annotate -l --stdio cold"), r"100.0% +app.c:4 +void cold")

    def test_diff_takes_the_last_two_recordings(self):
        self.save(self.app.recording((100, "hot main")), "perf.data.old")
        self.save(self.app.recording((300, "hot main")))
        for line in "diff", "diff -c ratio perf.data.old perf.data":
            self.assertRegex(self.output(line), r"3.00x +hot")


@host.needs("perf_events")
class Record(Habits):
    SPIN = "timeout 0.3 sh -c 'while :; do :; done'"

    def record(self, flags, command=SPIN):
        done = self.run_line(f"record {flags} {command}")
        self.assertIn(done.returncode, (0, 124), done.stderr)
        return done.stderr

    def test_flags_that_need_nothing_more(self):
        for flags in "-k mono -g", "-k 1 -m 512", "--aio -z --call-graph dwarf --sample-cpu -m 8M", "-s -T":
            self.assertEqual(self.record(f"-q {flags}"), "")
            self.assertGreater(len(self.cells("script -G -F cpu,time")), 0)
        for flags, message in ("-k realtime", "monotonic"), ("-m lots", "pages"), ("-m 9G", "up to 1G"):
            self.assertIn(message, self.run_line(f"record {flags} true").stderr)

    def test_a_delay_leaves_out_the_start(self):
        self.record("-D 3600000")
        self.assertEqual(self.cells("script"), [])
        self.record("-D 20", "timeout 1 sh -c 'while :; do :; done'")
        self.assertIn(["sh"], self.cells("script -F comm"))

    def test_one_privilege_level(self):
        self.record("--all-user", "dd if=/dev/zero of=/dev/null bs=1 count=500000")
        self.assertNotIn("[kernel", self.output("script"))
        self.assertIn("exclude_kernel: 1", self.output("evlist -v"))

    @host.needs("perf_tool")
    def test_perf_sees_the_switches(self):
        for flags, wanted in ("--switch-events", True), ("", False):
            self.record(flags, "sleep 0.05")
            shown = subprocess.run(["perf", "script", "-i", "perf.data", "--show-switch-events"], cwd=self.folder,
                                   env=self.environment, capture_output=True, text=True).stdout
            self.assertEqual("PERF_RECORD_SWITCH OUT" in shown, wanted)

    def test_c2c(self):
        self.assertIn(self.run_line(f"c2c record {self.SPIN}").returncode, (0, 124))
        self.assertEqual(self.output("c2c report --stdio"), self.output("report --c2c"))


class Counting(Habits):
    def test_list_takes_kinds_and_patterns(self):
        def listed(words):
            return {item["name"]: item["kind"]
                    for item in json.loads(self.output(f"list --json {words}"))["counting"]["countables"]}
        self.assertEqual(set(listed("sw").values()), {"software"})
        self.assertEqual(set(listed("'m??or-f*' 'task-c*'")), {"major-faults", "minor-faults", "task-clock"})

    def test_hooks_go_around_each_run(self):
        done = self.run_line("stat --repeat 2 --pre 'printf \\<' --post 'printf \\>' printf x")
        self.assertEqual(done.stdout, "<x><x>")
        self.assertEqual(self.run_line("stat --pre false printf x").stdout, "")

    def test_each_run_is_listed(self):
        self.assertEqual(len(re.findall(r"\d\.\d{6} +[-+]", self.output("stat --null --table -r 3 true"))), 3)

    def test_the_report_goes_to_a_descriptor(self):
        done = self.run_line("stat --log-fd 1 -B true")
        self.assertEqual(("true ran for" in done.stdout, done.stderr), (True, ""))
        self.assertIn("not open", subprocess.run([CPUWHY, "stat", "--log-fd", "99", "true"], capture_output=True,
                                                 text=True).stderr)

    @host.needs("perf_events")
    def test_layouts(self):
        touch = "dd if=/dev/zero of=/dev/null bs=16M count=1 conv=swab status=none"
        self.assertRegex(self.output(f"stat --no-big-num -e faults {touch}"), r"\n +\d{3,} +faults")
        self.assertNotRegex(self.output(f"stat --no-big-num -e faults {touch}"), r"\d,\d{3}")
        names, values = (line.split(",") for line in self.output("stat --metric-only -x, true").splitlines())
        self.assertGreater(float(dict(zip(names, values, strict=True))["cpus_used"]), 0)
        self.assertRegex(self.output("stat -I 10 -e faults sleep 0.05"),
                         r"\A# +time +counts.*\n +0\.\d{9} +\S+( counted>)? +faults")

    @host.needs("kernel_samples")
    def test_one_privilege_level_for_all(self):
        faults = "-x, -e faults dd if=/dev/zero of=/dev/null bs=16M count=1 status=none"
        user, kernel, both = (int(self.output(f"stat {flag} {faults}").split(",")[0])
                              for flag in ("--all-user", "--all-kernel", ""))
        self.assertGreater(min(user, kernel), 0)
        self.assertAlmostEqual(user + kernel, both, delta=min(user, kernel) / 2 + 10)


if __name__ == "__main__":
    unittest.main()
