"""Counts as people really paste them: trimmed, labelled, in tables, and from other tools. The figures are made up."""
import re
import subprocess
import unittest

from test_diff import Case
from test_explain import CPUWHY, counts, explain, read, rows


def causes(run):
    return [finding["cause"] for finding in run["findings"]]


def metrics(run):
    return {name: metric["value"] for name, metric in run["metrics"].items()}


def every_run(text):
    warning = re.search(r"first of (\d+) runs", " ".join(read(text)["warnings"]))
    return [read(text, "--run", str(number + 1)) for number in range(int(warning[1]) if warning else 1)]


def column(text, event):
    return [counts(run).get(event) for run in every_run(text)]


def labels(text):
    return [run["counting"]["label"] for run in every_run(text)]


class Trimmed(Case):
    def test_elapsed_time_from_the_cpus_utilized(self):
        forms = {
            "aligned": "9,000.00 msec task-clock  #  0.250 CPUs utilized\n",
            "nanoseconds": "9,000,000,000      task-clock  #  0.250 CPUs utilized\n",
            "german": "9.000,00 msec task-clock  #  0,250 CPUs utilized\n",
            "csv": "9000.00,msec,task-clock,9000000000,100.00,0.250,CPUs utilized\n",
            "json": '{"counter-value" : "9000.0", "unit" : "msec", "event" : "task-clock", "metric-value" : "0.250000",'
                    ' "metric-unit" : "CPUs utilized"}\n',
            "threads": "a-1 3,600.00 msec task-clock # 0.100 CPUs utilized\n"
                       "b-2 5,400.00 msec task-clock # 0.150 CPUs utilized\n",
        }
        for name, text in forms.items():
            with self.subTest(name):
                run = read(text)
                self.assertAlmostEqual(run["elapsed_s"], 36)
                self.assertIn("worked out", run["warnings"][0])
                self.assertEqual(causes(run)[0], "waiting")

    def test_one_digit_gives_no_elapsed_time(self):
        run = read("900.00 msec task-clock  #  0.002 CPUs utilized\n")
        self.assertEqual((run["elapsed_s"], causes(run)), (None, ["waiting"]))

    def test_cpu_time_from_a_clock_or_a_rate(self):
        for row in "3,000,000,000  cycles  #  3.000 GHz", "5,000  page-faults  #  5.000 K/sec":
            run = read(f"{row}\n10.0 seconds time elapsed\n")
            self.assertIn("on a CPU for 1 s of the 10 s", run["findings"][0]["evidence"][0])

    def test_counts_overrule_what_is_printed(self):
        run = read("1,000.00 msec task-clock\n2,000,000,000 cycles # 4.000 GHz\n"
                   "2,000,000,000 instructions # 3.00 insn per cycle\n")
        self.assertEqual((metrics(run)["clock_ghz"], metrics(run)["ipc"]), (2, 1))

    def test_a_ratio_over_intervals_is_not_a_mean_of_ratios(self):
        run = read("1.000000000  1,000  instructions # 1.00 insn per cycle\n"
                   "2.000000000  9,000  instructions # 3.00 insn per cycle\n")
        self.assertEqual(metrics(run)["ipc"], 2.5)

    def test_one_interval(self):
        run = read("17.001000000  2,000.00 msec cpu-clock # 2.000 CPUs utilized\n"
                   "17.001000000  5,000,000,000      cycles # 2.500 GHz\n")
        self.assertEqual((run["elapsed_s"], metrics(run)["clock_ghz"]), (1, 2.5))

    def test_prose_gives_no_metric(self):
        self.assertNotIn("clock_ghz", metrics(read("My CPU runs at 3.5 GHz\n" + rows(cycles=3e9))))

    def test_the_clock_survives_grep(self):
        side = "9,000,000,000  cycles  # {:.3f} GHz\n{:.6f} seconds time elapsed\n"
        self.assertEqual(causes(self.compare(side.format(3, 3) + side.format(2, 4.5))), ["frequency"])

    def test_cycles_from_the_printed_ipc(self):
        side = "8,000,000,000  instructions  # {} insn per cycle\n{}  branch-misses # x\n{} seconds time elapsed\n"
        run = self.compare(side.format("2.00", "1,000,000", 1.3), side.format("1.00", "220,000,000", 2.6))
        self.assertEqual(causes(run), ["branch-mispredict"])

    def test_a_metric_named_as_an_event_is_no_count(self):
        run = read("5,000      cycles  # 4.1 GHz  cycles_frequency\n  #  3.0 instructions  insn_per_cycle\n")
        self.assertEqual((counts(run), metrics(run)), ({"cycles": 5000}, {"clock_ghz": 4.1, "ipc": 3}))

    def test_the_default_events_of_whole_cpus_are_known_without_their_title(self):
        run = read("8,000.00 msec cpu-clock\n40      context-switches\n5,000,000,000      cycles # 0.625 GHz\n"
                   "2,000,000,000      instructions\n")
        self.assertEqual((run["counting"]["target"], run["findings"]), ("system wide", []))
        self.assertIn("idle time", run["warnings"][0])

    def test_a_time_written_under_a_run(self):
        text = rows(cycles=9e9) + "After:\n6,000,000,000      cycles\nElapsed: 2.9s\n"
        self.assertEqual([run["elapsed_s"] for run in every_run(text)], [1, 2.9])

    def test_the_shells_times_stand_in(self):
        run = read("4,000,000,000      cycles\n\nreal\t1m2.500s\nuser\t0m1.000s\nsys\t0m0.250s\n")
        self.assertEqual((run["elapsed_s"], run["user_s"], run["kernel_s"]), (62.5, 1, 0.25))
        self.assertEqual(read(rows(cycles=4e9) + "real 0m9.0s\nuser 0m1.0s\n")["elapsed_s"], 1)


class SeveralRuns(Case):
    def test_rows_of_different_runs_are_never_merged(self):
        forms = {
            "a label on the first row": "old 1  10,,cycles,5,50.00,,\n       1,,branches,5,50.00,,\n"
                                        "new 2  20,,cycles,5,50.00,,\n       2,,branches,5,50.00,,\n",
            "grep -H": "a.txt:   10      cycles (50%)\na.txt:   1      branches\n"
                       "b.txt:   2      branches\nb.txt:   20      cycles (50%)\n",
            "grep -Hn of csv": "a.csv:3:10,,cycles,5,50.00\na.csv:4:1,,branches,5,50.00\n"
                               "b.csv:3:20,,cycles,5,50.00\nb.csv:4:2,,branches,5,50.00\n",
            "one grep for each event": "a:  10      cycles\nb:  20      cycles\na: 1.0 seconds time elapsed\n"
                                       "b: 2.0 seconds time elapsed\na:  1      branches\nb:  2      branches\n",
            "pdsh": "n1: Performance counter stats for 'x':\nn2: Performance counter stats for 'x':\n"
                    "n1:  10      cycles\nn2:  20      cycles\nn2:  2      branches\nn1:  1      branches\n",
            "a patch": "-   10      cycles\n+   20      cycles\n-   1      branches\n+   2      branches\n",
            "side by side": "10      cycles      20      cycles\n1      branches      2      branches\n",
            "a blank line": "10,,cycles,5,50.00\n1,,branches,5,50.00\n\n20,,cycles,5,50.00\n2,,branches,5,50.00\n",
            "the time first": "1.0 seconds time elapsed\n10      cycles\n1      branches\n"
                              "2.0 seconds time elapsed\n20      cycles\n2      branches\n",
        }
        for name, text in forms.items():
            with self.subTest(name):
                self.assertEqual([counts(run) for run in every_run(text)],
                                 [{"cycles": 10, "branches": 1}, {"cycles": 20, "branches": 2}])

    def test_hybrid_runs_that_start_with_an_idle_core(self):
        run = "<not counted>,,cpu_atom/cycles/,0,0.00,,\n{},,cpu_core/cycles/,9,100.00,,\n"
        self.assertEqual(column(run.format(10) + run.format(20), "cpu_core/cycles/"), [10, 20])

    def test_a_timestamp_is_no_label(self):
        text = "".join(f"job 10:00:0{second} {value}      {event}  (50%)\n" for second, (value, event) in
                       enumerate([(10, "cycles"), (1, "branches"), (10, "cycles"), (5, "instructions")]))
        self.assertEqual(len(every_run(text)), 1)

    def test_runs_go_by_their_headings(self):
        text = "**Before:**\n```\n" + rows(cycles=3e9) + "```\n## After\n" + rows(elapsed=2, cycles=6e9)
        self.assertEqual(labels(text), ["Before", "After"])
        self.assertEqual(self.compare(text)["comparison"]["b"]["name"], "0.run#2 (After)")


class Fields(unittest.TestCase):
    CSV = [["12.50", "msec", "task-clock", "12500000", "100.00", "0.500", "CPUs utilized"],
           ["4000", "", "L1-dcache-loads:u", "6250000", "50.00", "", ""],
           ["7", "", "ld_blocks.store_forward", "6250000", "50.00", "", ""],
           ["<not counted>", "", "branches", "0", "0.00", "", ""]]

    def test_any_separator(self):
        for separator in [*"#$%&*+-./:=?@\\^_`~!<>'x", "::", ", ", " | ", " ; ", "--", "<|>", "\u00a7", "SEP", "\x1f"]:
            with self.subTest(separator):
                run = read("".join(separator.join(row) + "\n" for row in self.CSV))
                self.assertEqual(counts(run), {"task-clock": 12.5, "l1-dcache-loads:u": 4000,
                                               "ld_blocks.store_forward": 7, "branches": None})
                self.assertEqual(run["counts"]["L1-dcache-loads:u"]["coverage"], 0.5)

    def test_a_cell_with_no_value_is_reported(self):
        for value in "", "n/a", "N/A", "-", "#N/A", "NaN", "null", "?":
            for row, event in enumerate(["task-clock", "L1-dcache-loads:u", "ld_blocks.store_forward"]):
                for lead in "", "1.000100200,":
                    with self.subTest(value=value, event=event, lead=lead):
                        cells = [[value, *line[1:]] if number == row else line for number, line in enumerate(self.CSV)]
                        run = read("".join(lead + ",".join(line) + "\n" for line in cells))
                        self.assertIsNone(run["counts"][event]["value"])
                        self.assertRegex(run["warnings"][0], f"{event} .*line {row + 1}")


class Tables(Case):
    def test_every_layout_reads_alike(self):
        forms = {
            "markdown": "| Metric | old | new |\n|---|--:|--:|\n| page-faults | 31,000 | 610,000 |\n"
                        "| seconds elapsed | 2.10 | 2.95 |\n",
            "no outer bars": "x | old | new\n--- | --- | ---\n`page-faults` | 31000 | **610000**\n"
                             "wall time | 2.1s | 2.95s\n",
            "scaled, with changes": "| | old | new | change | x |\n|-|-|-|-|-|\n"
                                    "| Page faults | 31 K | 0.61M (+1868%) | +579,000 | 19.7x |\n"
                                    "| Time (ms) | 2,100 | 2,950 | 40% | 1.4x |\n| RSS (MB) | 1 | 2 | | |\n",
            "runs in rows": "| build | Elapsed (s) | page-faults |\n|---|---|---|\n| old | 2.10 | 31,000 |\n"
                            "| new | 2.95 | 610,000 |\n| delta | 0.85 | 579,000 |\n",
            "two tables": "| | old | new |\n|-|-|-|\n| elapsed | 2.10 \u00b1 0.01 s | 2.95 \u00b1 0.02 s |\n\nAnd:\n\n"
                          "| counter | old | new |\n|-|-|-|\n| page-faults | 3.1e4 | 6.1e5 |\n",
            "aligned, in a mail": ">                 old        new\n> page-faults   31,000    610,000\n"
                                  "> elapsed         2.10       2.95\n",
            "csv": "build,elapsed_s,page-faults\nold,2.10,31000\nnew,2.95,610000\n",
            "a german spreadsheet": "Wert;old;new\npage-faults;31.000;610.000\nelapsed;2,10;2,95\n",
            "padded csv": 'Metric       , old   , new\npage-faults  ,"31,000","610,000"\nelapsed      , 2.10  , 2.95\n',
            "names last": "| old | new | what |\n|-|-|-|\n| 31,000 | 610,000 | page-faults |\n"
                          "| 2.10 | 2.95 | seconds elapsed |\n",
            "a total": "build,elapsed,faults\nold,2.10,31000\nnew,2.95,610000\nTotal,5.05,641000\n",
            "tabs": "\told\tnew\npage-faults\t31 000\t610 000\nelapsed\t2.10\t2.95\n",
            "drawn": "\u250c\u2500\u2500\u2510\n\u2502 event \u2502 old \u2502 new \u2502\n\u251c\u2500\u2500\u2524\n"
                     "\u2502 faults \u2502 31,000 \u2502 610,000 \u2502\n\u2502 real \u2502 2.10 \u2502 2.95 \u2502\n",
            "pairs": "old: page-faults=31,000 time=2.10s\nnew: page-faults: 610,000, time: 2.95 s\n",
            "some time or other": "| | old | new |\n|-|-|-|\n| faults | 31000 | 610000 |\n"
                                  "| total access time | 2.1 sec | 2.95 sec |\n",
            "names and values": "old:\n- page-faults: 31,000\n- elapsed: 2.10 s\n\nnew:\n- page-faults: 610,000\n"
                                "- elapsed: 2.95 s\n",
        }
        for name, text in forms.items():
            with self.subTest(name):
                self.assertEqual([(run["counting"]["label"], run["elapsed_s"], *counts(run).values())
                                  for run in every_run(text)], [("old", 2.1, 31000), ("new", 2.95, 610000)])
                self.assertEqual(causes(self.compare(text))[0], "page-faults")

    def test_a_percentage_is_not_a_count(self):
        run = read("| | a |\n|-|-|\n| cycles | 9 G |\n| branch-misses | 4.1% |\n| Cache misses (%) | 30 |\n"
                   "| cycles per item | 12 |\n| LLC-loads | 3 M/sec |\n")
        self.assertEqual(counts(run), {"cycles": 9e9})

    def test_an_empty_cell_is_reported(self):
        run = every_run("| | 1 | 8 |\n|-|-|-|\n| cycles | 10 | 20 |\n| branches | 5 | n/a |\n")[1]
        self.assertEqual((run["counting"]["label"], counts(run)), ("8", {"cycles": 20, "branches": None}))
        self.assertIn("line 4", run["warnings"][0])
        self.assertRegex(read("build,elapsed,cycles\nold,#DIV/0!,10\n")["warnings"][0], "elapsed .*line 2")

    def test_columns_headed_by_versions_are_no_wrapped_row(self):
        text = ("        5.10    5.15\ntask-clock (msec)  20.5  31.5\ncycles   600  930\n"
                "seconds time elapsed  1.0  2.0\n")
        self.assertEqual([(run["counting"]["label"], run["elapsed_s"], counts(run)) for run in every_run(text)],
                         [("5.10", 1, {"task-clock": 20.5, "cycles": 600}),
                          ("5.15", 2, {"task-clock": 31.5, "cycles": 930})])

    def test_ipc_alone_is_a_factor(self):
        run = self.compare("| | a | b |\n|-|-|-|\n| time | 1.0 s | 2.0 s |\n| IPC | 2.0 | 1.0 |\n")
        self.assertAlmostEqual({each["name"]: each["share"] for each in run["comparison"]["factors"]}["IPC"], 1)

    def test_a_tools_own_output_comes_first(self):
        run = read(rows(cycles=3e9) + "\n| | a | b |\n|-|-|-|\n| cycles | 1 | 2 |\n")
        self.assertEqual(counts(run), {"cycles": 3e9})
        self.assertIn("table at line 6", run["warnings"][0])

    def test_other_tables_are_refused(self):
        for text in "| name | age |\n|-|-|\n| ann.b | 30 |\n", "time: 3 s\n", "| event | means |\n| cycles | ticks |\n":
            self.assertEqual(explain("-", text=text)[0], 2, text)


class OtherTools(Case):
    def test_simpleperf(self):
        forms = {
            "text": "Performance counter statistics:\n\n#  count  event_name  # count / runtime\n"
                    "  4,000,000,000  raw-cpu-cycles  # 2.000 G/sec\n  6,000,000,000  instructions  # 3.000 G/sec\n"
                    "  2000.500000(ms)  task-clock  # 0.800 cpus used\n\nTotal test time: 2.500625 seconds.\n",
            "csv": "Performance counter statistics,\n4000000000,cpu-cycles,2.000000,GHz,\n"
                   "6000000000,instructions,0.666667,cycles per instruction,(100%),\n"
                   "2000.500000(ms),task-clock,0.800000,cpus used,\nTotal test time,2.500625,seconds,\n",
            "threads": "Performance counter statistics:\n  main 7 7  3,000,000,000  cpu-cycles # 2.0 GHz\n"
                       "  pool 7 8  1,000,000,000  cpu-cycles # 2.0 GHz\n  main 7 7  6,000,000,000  instructions #\n"
                       "  main 7 7  2000.500000(ms)  task-clock #\nTotal test time: 2.500625 seconds.\n",
        }
        for name, text in forms.items():
            with self.subTest(name):
                run = read(text)
                self.assertEqual((run["elapsed_s"], counts(run)["task-clock"], metrics(run)["ipc"], run["warnings"]),
                                 (2.500625, 2000.5, 1.5, []))

    def test_simpleperf_neither_scales_nor_always_gives_the_clock(self):
        run = read("Performance counter statistics:\n 1,000,000,000  cpu-cycles  # 0.100000 GHz  (40%)\n"
                   "Total test time: 10.000000 seconds.\n")
        self.assertEqual((run["counts"]["cpu-cycles"]["source"], metrics(run)), ("imported", {}))
        self.assertIn("does not scale", run["warnings"][0])

    def test_toplev(self):
        forms = {
            "new": "# 4.8-full-perf on a CPU [skx]\nC0  BE  Backend_Bound  % Slots  70.0  [ 8.0%]\n"
                   "C0  BE/Mem  Backend_Bound.Memory_Bound  % Slots  60.0  [ 8.0%]<==\nC0-T0 MUX  %  8.00\n",
            "old": "S0-C0 BE  Backend_Bound:  70.00%\n\tThis category reflects slots.\n"
                   "S0-C0 BE/Mem Backend_Bound.Memory_Bound: 60.00 % Slots <==\n",
            "no core": "BE  Backend_Bound  % Slots  70.0 +- 0.1\nBE/Mem  Backend_Bound.Memory_Bound  % Slots  60.0\n",
            "two cores": "".join(f"S0-C{core}  BE  Backend_Bound  % Slots  {share + 10}\n"
                                 f"S0-C{core}  BE/Mem  Backend_Bound.Memory_Bound  % Slots  {share}\n"
                                 for core, share in enumerate([50.0, 70.0])),
            "csv": "".join(f"0.{time}00100000,C0,Backend_Bound,{share + 10},% Slots,,,0.0,100.0,\n"
                           f"0.{time}00100000,C0,Backend_Bound.Memory_Bound,{share},% Slots,,,0.0,100.0,<==\n"
                           for time, share in [(1, 50.0), (2, 70.0)]),
        }
        for name, text in forms.items():
            with self.subTest(name):
                self.assertEqual([metrics(run) for run in every_run(text)], [{"backend_bound": .7, "memory_bound": .6}])

    def test_toplevs_deep_nodes_name_the_cause(self):
        path = "BE/Mem  Backend_Bound.Memory_Bound"
        for node, cause in [("DRAM_Bound.MEM_Bandwidth", "memory-bandwidth"), ("L1_Bound.4K_Aliasing", "4k-aliasing"),
                            ("L1_Bound.DTLB_Load", "tlb-miss"), ("DRAM_Bound", "cache-miss")]:
            run = read(f"BE  Backend_Bound  % Slots  70.0\n{path}  % Slots  60.0\n{path}.{node}  % Clocks  90.0 <==\n"
                       "Info.System  Time  Seconds  2.50\n")
            self.assertEqual((run["elapsed_s"], causes(run), run["findings"][0]["share"]), (2.5, [cause], 0.7))

    def test_perfs_tables_of_metrics(self):
        run = read("core,cpus,retiring,bad speculation,frontend bound,backend bound,\n"
                   "S0-C0,2,20.0,5.0,5.0,70.0,\nS0-C1,2,40.0,5.0,5.0,50.0,\n")
        self.assertEqual((metrics(run)["backend_bound"], run["warnings"]), (0.6, []))
        run = read("Performance counter stats for 'a':\nGHz    insn per cycle    branch-misses of all branches\n"
                   "3.1    0.50    2.50%\n1.0 seconds time elapsed\n")
        self.assertEqual(metrics(run), {"clock_ghz": 3.1, "ipc": 0.5, "branch_miss_rate": 0.025})

    LIKWID = """Region {}, Group 1: CLOCK
+-----+-----+
| Region Info | HWThread 0 | HWThread 1 |
| RDTSC Runtime [s] | 2.000000 | 1.500000 |
| call count | 1 | 1 |

| Event | Counter | HWThread 0 | HWThread 1 |
+-----+-----+
| INSTR_RETIRED_ANY | FIXC0 | 1000000000 | 1.000000e+09 |
| CPU_CLK_UNHALTED_CORE | FIXC1 | 5000000000 | 3000000000 |
| CAS_COUNT_RD | MBOX0C0 | 5 | - |
| CAS_COUNT_RD | MBOX1C0 | 6 | 0 |
+-----+-----+

| Event | Counter | Sum | Min | Max | Avg |
| INSTR_RETIRED_ANY STAT | FIXC0 | 2000000000 | 1000000000 | 1000000000 | 1000000000 |
| CPU_CLK_UNHALTED_CORE STAT | FIXC1 | 8000000000 | 3000000000 | 5000000000 | 4000000000 |
| CAS_COUNT_RD STAT | MBOX0C0 | 11 | 0 | 5 | 2.5 |

| Metric | Sum | Min | Max | Avg |
| Runtime (RDTSC) [s] STAT | 3.5000 | 1.5000 | 2.0000 | 1.7500 |
| Runtime unhalted [s] STAT | 3.2 | 1.2 | 2.0 | 1.6 |
| Clock [MHz] STAT | 5000.0000 | 2500.0000 | 2500.0000 | 2500.0000 |
"""

    def test_likwid(self):
        text = self.LIKWID.format("copy")
        csv = re.sub(r"(?m)^\| | \|$|^\+.*\n", "", text).replace(" | ", ",")
        for form in text, csv, text[text.index("| Event | Counter | Sum"):]:
            run = read(form)
            self.assertEqual((run["elapsed_s"], metrics(run)["ipc"], metrics(run)["clock_ghz"], run["warnings"]),
                             (2, 0.25, 2.5, []))
            self.assertEqual(counts(run)["cas_count_rd"], 11)
        self.assertEqual(labels(text + self.LIKWID.format("scale")), ["Region copy", "Region scale"])
        wrapped = read(text.replace("1.000000e+09", "1.844674e+19"))
        self.assertIsNone(counts(wrapped)["instr_retired_any"])

    def test_cpuwhys_own_text(self):
        work = ["sh", "-c", "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; sleep 0.15"]
        for options in [], ["-r", "2"], ["-I", "100"], ["-v"]:
            with self.subTest(options):
                path = self.folder / "run.json"
                text = subprocess.run([CPUWHY, "stat", *options, "--save", path, "--", *work], capture_output=True,
                                      text=True, check=True).stderr
                saved, (run,) = read(path.read_text()), every_run(text)
                self.assertAlmostEqual(run["elapsed_s"] / saved["elapsed_s"], 1, delta=0.006)
                self.assertAlmostEqual(run["user_s"], saved["user_s"], delta=0.006 * saved["user_s"])
                known = {name: value for name, value in counts(saved).items() if value is not None}
                self.assertEqual(set(counts(run)), set(known))
                for name, value in known.items():
                    self.assertAlmostEqual(counts(run)[name], value, delta=1)

    def test_cpuwhys_text_with_counters(self):
        run = read("Counted all CPUs for 2 s +- 1.00%.\n\n  CPU0   4        cycles\n  CPU1   5        cycles\n\n"
                   "  In all:\n\n  9        cycles\n  8        ld_blocks.no_sr  +- 2.00%  scaled from 50.0% of the time"
                   "\n\n  2  ipc  instructions per cycle\n  60.0%  backend_bound  <- high\n")
        self.assertEqual((counts(run), metrics(run)), ({"cycles": 9, "ld_blocks.no_sr": 8}, {"backend_bound": 0.6}))
        self.assertEqual((run["counts"]["ld_blocks.no_sr"]["coverage"], run["counting"]["target"]), (0.5, "all CPUs"))


def named(elapsed, **events):
    """As rows, for events whose names have __ for a dot."""
    return "".join(f"{int(value):,}      {name.replace('__', '.')}\n" for name, value in events.items()) + (
        f"{elapsed:.6f} seconds time elapsed\n")


class Reasoning(Case):
    def test_no_counter_is_cited_that_the_text_lacks(self):
        run = read(rows(elapsed=20, task_clock=20, cycles=6e10, instructions=1e10))
        self.assertIn("cache-miss", causes(run))
        self.assertNotRegex(str([finding["evidence"] for finding in run["findings"]]), r"(?i)counters show|\d L1d")

    def test_a_vendors_event_names_its_cause(self):
        for event, count, cause in [("ld_blocks__address_alias", 5e8, "4k-aliasing"),
                                    ("LD_BLOCKS_STORE_FORWARD", 2e8, "store-forwarding"),
                                    ("ls_bad_status2__stli_other", 2e8, "store-forwarding"),
                                    ("dtlb_store_misses__walk_completed", 1e8, "tlb-miss"),
                                    ("arith__divider_active", 2.5e9, "divider"),
                                    ("fp_assist__any", 2e7, "denormals"),
                                    ("mem_load_l3_hit_retired__xsnp_hitm", 3e7, "false-sharing")]:
            with self.subTest(event):
                slow = named(2, **{event: count})
                self.assertEqual(causes(self.compare(slow, named(1, **{event: 1000})))[0], cause)
                self.assertEqual(causes(read(slow))[0], cause)

    def test_an_event_that_no_rule_knows_is_a_candidate(self):
        run = self.compare(named(1, odd__replays=1e5), named(2, odd__replays=3e7))
        self.assertEqual((causes(run), run["findings"][0]["confidence"]), (["other-event"], "possible"))
        self.assertIn("30 million odd.replays against 100,000", run["findings"][0]["evidence"][0])
        few = self.compare(named(1, odd__replays=10), named(2, odd__replays=3000))
        self.assertEqual((causes(few), few["comparison"]["differences"][0]["bearing"]), ([], "ruled out"))

    def test_a_symptom_is_no_cause(self):
        run = self.compare(*(named(s, cycles=3e9 * s, instructions=3e9, cycle_activity__stalls_total=stalls)
                             for s, stalls in [(1, 1e8), (2, 3e9)]))
        self.assertNotIn("other-event", causes(run))

    def test_vastly_more_misses_are_a_candidate_even_if_dear(self):
        run = self.compare(rows(dTLB_load_misses=4e4), rows(elapsed=2, dTLB_load_misses=6e6))
        self.assertEqual(causes(run), ["tlb-miss"])

    def test_parallelism_is_told_from_speed(self):
        wide = {"cycles": 3e10, "instructions": 3e10}
        for fast, slow in [(rows(task_clock=10, **wide), rows(elapsed=5, task_clock=10, **wide)),
                           (rows(**wide), rows(elapsed=5, **wide))]:
            self.assertEqual(causes(self.compare(fast, slow))[0], "less-parallelism")
            self.assertNotRegex(self.diff(*self.save(fast, slow)).stdout, r"\b(30|6)\.00 GHz")
        slower = self.compare(rows(**wide), rows(elapsed=2, cycles=6e10, instructions=3e10))
        self.assertNotIn("less-parallelism", causes(slower))

    def test_an_impossible_clock_is_not_printed(self):
        fast, slow = rows(task_clock=1, cycles=3e10), rows(elapsed=2, task_clock=2, cycles=3e10)
        self.assertIsNone(metrics(read(fast))["clock_ghz"])
        self.assertNotIn("clock_ghz", metrics(read("30,000,000,000  cycles # 30.000 GHz\n")))
        self.assertNotIn("GHz", self.diff(*self.save(fast, slow)).stdout)

    def test_too_few_cycles_are_waiting(self):
        self.assertEqual(causes(read(rows(elapsed=60, cycles=3e8, instructions=1e8))), ["waiting"])

    def test_hybrid_counts_get_a_true_total(self):
        text = "4,000  cpu_atom/cycles/u  (25.00%)\n8,000  cpu_core/cycles/u  (75.00%)\n"
        self.assertEqual(counts(read(text))["cycles:u"], 7000)
        self.assertEqual(counts(read(text.replace("25.00", "12.50").replace("75.00", "37.50")))["cycles:u"], 7000)
        self.assertEqual(counts(read("4,000      cpu_atom/cycles/\n8,000      cpu_core/cycles/\n"))["cycles"], 12000)
        self.assertEqual(counts(read("Performance counter stats for 'system wide':\n" + text))["cycles:u"], 12000)

    def test_arms_first_level_refills_are_not_priced_as_walks(self):
        common = "1,000.00 msec task-clock\n2,600,000,000      cycles\n5,200,000,000      instructions\n"
        refills = "45,000,000      dTLB-load-misses\n45,000,000      iTLB-load-misses\n"
        self.assertIn("tlb-miss", causes(read(common + refills)))
        for arm in "2,000      dtlb_walk\n", "5      l1d_cache_refill\n", "5      armv8_pmuv3_0/bus_access/\n":
            self.assertEqual(causes(read(common + refills + arm)), [], arm)
        self.assertIn("tlb-miss", causes(read(common + "45,000,000      dtlb_walk\n")))


if __name__ == "__main__":
    unittest.main()
