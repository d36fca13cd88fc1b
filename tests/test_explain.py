"""cpuwhy explain: perf stat text in its many forms, the diagnosis from counts, and the glossary."""
import configparser
import json
import os
import re
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

CPUWHY = os.environ["CPUWHY"]
ROOT = Path(__file__).resolve().parent.parent

PASTE = """
 Performance counter stats for './app --fast':

          2,001.25 msec task-clock                #    0.998 CPUs utilized
             1,204      page-faults               #  601.624 /sec
     6,003,750,000      cycles                    #    3.000 GHz                      (80.00%)
    12,007,500,000      instructions              #    2.00  insn per cycle
                                                  #    0.10  stalled cycles per insn  (75.00%)
           250,100      branch-misses             #    0.01% of all branches
   <not supported>      LLC-loads

       2.005000000 seconds time elapsed

       1.990000000 seconds user
       0.010000000 seconds sys
"""
COUNTS = {"task-clock": 2001.25, "page-faults": 1204, "cycles": 6003750000, "instructions": 12007500000,
          "branch-misses": 250100, "llc-loads": None}


def explain(*words, text=""):
    data = text if isinstance(text, bytes) else text.encode()
    done = subprocess.run([CPUWHY, "explain", *words], input=data, capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def read(text, *words):
    code, output, error = explain("-", "--json", *words, text=text)
    assert code == 0, error
    return json.loads(output)


def counts(run):
    return {name.lower(): count["value"] for name, count in run["counts"].items()}


def rows(elapsed=1.0, **events):
    """A paste of these events, whose names have _ for -. Clocks, user and sys are in seconds."""
    times = "".join(f"{events.pop(kind):.9f} seconds {kind}\n" for kind in ("user", "sys") if kind in events)
    clock = f"{1000 * events.pop('task_clock'):.2f} msec task-clock\n" if "task_clock" in events else ""
    body = "".join(f"{int(value):,}      {name.replace('_', '-')}\n" for name, value in events.items())
    return f"{clock}{body}{elapsed:.9f} seconds time elapsed\n{times}"


def each_line(change):
    return "\n".join(map(change, PASTE.splitlines()))


def in_locale(separator, mark):
    return re.sub(r"(?<=\d)[,.](?=\d)", lambda found: separator if found[0] == "," else mark, PASTE)


class Forms(unittest.TestCase):
    def test_every_copy_of_a_paste_reads_alike(self):
        collapsed = each_line(lambda line: " ".join(line.split()))
        forms = {
            "plain": PASTE,
            "crlf": PASTE.replace("\n", "\r\n"),
            "cr": PASTE.replace("\n", "\r"),
            "byte order mark": "\ufeff" + PASTE.lstrip(),
            "powershell": PASTE.replace("\n", "\r\n").encode("utf-16"),
            "utf-16, big end first": ("\ufeff" + PASTE).encode("utf-16-be"),
            "utf-16, a pair across two reads": ("x" + "\U0001f422" * 20000 + PASTE).encode("utf-16"),
            "upper case": PASTE.upper(),
            "double spaced": PASTE.replace("\n", "\n\n"),
            "collapsed": collapsed,
            "tabs": re.sub("  +", "\t", PASTE),
            "no-break spaces": PASTE.replace(" ", "\u00a0"),
            "one line": " ".join(PASTE.split()),
            "mail": each_line(lambda line: "> > " + line),
            "tight mail": "\n".join(">>" + line for line in collapsed.splitlines()),
            "comment": each_line(lambda line: "// " + line),
            "commented out": each_line(lambda line: "# " + line),
            "patch": each_line(lambda line: "+" + line),
            "ci log": each_line(lambda line: "2024-05-01T10:00:00.1234567Z " + line),
            "pdsh": each_line(lambda line: "node7: " + line),
            "html": "<pre>" + PASTE.replace("<", "&lt;").replace(">", "&gt;") + "</pre>",
            "coloured": PASTE.replace("2.00", "\033[32m2.00\033[m").replace("1,204", "\033[1m1,204\033[0m"),
            "annotated": PASTE.replace("branch-misses   ", "branch-misses  <-- look here"),
            "title and prose": f"My 2 runs\n3 cycles per item\n500 cycles\n```\n{PASTE}```\nI get 12 instructions.\n",
            "no title": PASTE.replace("Performance counter stats for './app --fast':", ""),
            "german": in_locale(".", ","),
            "french": in_locale("\u202f", ","),
            "french, retyped": in_locale(" ", ","),
            "swiss": in_locale("\u2019", "."),
            "ungrouped": in_locale("", "."),
            "indian": PASTE.replace("6,003,750,000", "6,00,37,50,000").replace("250,100", "2,50,100"),
            "old": PASTE.replace("2,001.25 msec task-clock", "2001.250000 task-clock (msec)"),
            "nanoseconds": PASTE.replace("2,001.25 msec", "2,001,250,000"),
        }
        for width in range(24, 80, 3):
            forms[f"wrapped at {width}"] = each_line(lambda line: textwrap.fill(line, width, break_on_hyphens=False))
            forms[f"reflowed at {width}"] = textwrap.fill(" ".join(PASTE.split()), width, break_on_hyphens=False)
        for name, text in forms.items():
            with self.subTest(name):
                run = read(text)
                self.assertEqual(counts(run), COUNTS)
                self.assertEqual((run["elapsed_s"], run["user_s"], run["kernel_s"]), (2.005, 1.99, 0.01))
                self.assertEqual(run["metrics"]["ipc"]["value"], 2)
                self.assertEqual(run["warnings"], [])

    def test_multiplexing_is_kept_even_from_the_next_line(self):
        found = read(PASTE)["counts"]
        self.assertEqual([found[name]["coverage"] for name in ("cycles", "instructions", "page-faults")], [.8, .75, 1])
        self.assertEqual(found["cycles"]["source"], "scaled")

    def test_csv_and_json(self):
        csv = ("12.50,msec,task-clock,12500000,100.00,0.9,CPUs utilized\n4000,,cycles,6250000,50.00,,\n"
               "<not counted>,,branches,0,0.00,,\n77,,cpu/event=0x3c,umask=0x1/,12500000,100.00,,\n")
        line = '{{"counter-value" : "{}", "unit" : "{}", "event" : "{}", "pcnt-running" : 100.00, "metric-value" : nan'
        forms = {
            "commas": csv,
            "decimal commas too": csv.replace(".", ","),
            "a damaged share": csv.replace("100.00,0.9", "n/a,0.9"),
            "a heading": "value,unit,event,time,share\n" + csv,
            "json": "\n".join(line.format(*row) for row in [
                ("12.500000", "msec", "task-clock"), ("4000.000000", "", "cycles"), ("<not counted>", "", "branches"),
                ("77.000000", "", "cpu/event=0x3c,umask=0x1/")]),
        }
        for separator in ";\t| :@":
            forms[separator] = re.sub(",(?!umask)", separator, csv)
        for name, text in forms.items():
            with self.subTest(name):
                self.assertEqual(counts(read(text)), {"task-clock": 12.5, "cycles": 4000, "branches": None,
                                                      "cpu/event=0x3c,umask=0x1/": 77})

    def test_colons_both_separate_fields_and_mark_modifiers(self):
        run = read("1.5:CPU0:4000::cycles:u:625:50.00::\n1.5:CPU0:7::sched:sched_switch:625:100.00::\n"
                   "1.5:CPU0::::::27.5:%  tma_retiring\n")
        self.assertEqual(counts(run), {"cycles:u": 4000, "sched:sched_switch": 7})
        self.assertEqual((run["counts"]["cycles:u"]["coverage"], run["metrics"]["retiring"]["value"]), (0.5, 0.275))

    def test_the_lost_end_of_a_long_line_is_reported(self):
        run = read(" ".join(f"CPU{cpu} 1,000 cycles # 1.0 GHz" for cpu in range(500)))
        self.assertIn("Line 1 is too long", run["warnings"][0])

    def test_breakdowns_are_summed(self):
        forms = {
            "cpus": "CPU0  1,000      cycles\nCPU1  234      cycles\n",
            "cores": "S0-D0-C0 2 1 000 cycles\nS0-D0-C1 2 234 cycles\n",
            "nodes": "N0,4,1000,,cycles,5,100.00,,\nN1,4,234,,cycles,5,100.00,,\n",
            "threads": "  Web Content-41    1,000      cycles\n  kworker/0:1-7    234      cycles\n",
            "cgroups": "1,000      cycles     /a\n234      cycles     /b\n",
            "intervals": "# time counts unit events\n1.000100000 1,000 cycles\n[ 1.5] eth0: up\n2.000200000 234 cycles",
            "intervals of cpus": "1.0001,CPU0,600,,cycles,5,100.00\n1.0001,CPU1,400,,cycles,5,100.00\n"
                                 "2.0002,CPU0,234,,cycles,5,100.00\n2.0002,CPU1,<not counted>,,cycles,0,0.00\n",
            "an event in two groups": "1.000100000 1,000 cycles (50%)\n1.000100000 990 cycles (50%)\n"
                                      "2.000200000 234 cycles (50%)\n2.000200000 230 cycles (50%)\n",
            "json": '{"interval" : 1.0, "cpu" : "0", "counter-value" : "1000.000000", "event" : "cycles"}\n'
                    '{"interval" : 1.0, "cpu" : "1", "counter-value" : "234.000000", "event" : "cycles"}\n',
        }
        for name, text in forms.items():
            with self.subTest(name):
                self.assertEqual(counts(read(text)), {"cycles": 1234})

    def test_topdown(self):
        forms = {
            "table": "   retiring   bad speculation   frontend bound   backend bound\n"
                     "S0-C0 2  20.0%  10.0%  10.0%  60.0%\nS0-C1 2  40.0%  10.0%  10.0%  40.0%\n",
            "newer table": " %  tma_retiring %  tma_backend_bound %  tma_frontend_bound\n  30,0   50,0   10,0\n",
            "comments": "1,000 slots # 50.0 % tma_backend_bound\n # 30.0 % tma_retiring\n # 9.0 % tma_backend_bound\n",
        }
        for name, text in forms.items():
            with self.subTest(name):
                metrics = read(text)["metrics"]
                self.assertEqual([metrics[name]["value"] for name in ("retiring", "backend_bound")], [0.3, 0.5])
        run = read(forms["table"].replace("20.0%", "190.0%") + "1.0 seconds time elapsed")
        self.assertEqual(run["metrics"], {})
        self.assertIn("190%", run["warnings"][0])

    def test_several_runs(self):
        second = in_locale(".", ",").replace("1.204", "5.000")
        bare = "1,204      page-faults\n9,000,000      cycles\n"
        for text in (PASTE + "After:\n" + second, bare + bare.replace("1,204", "5,000")):
            self.assertEqual(counts(read(text))["page-faults"], 1204)
            self.assertIn("first of 2 runs", read(text)["warnings"][0])
            self.assertEqual(counts(read(text, "--run", "2"))["page-faults"], 5000)
            self.assertIn("Run 2 of 2", explain("-", text=text)[1])
            self.assertEqual(explain("-", "--run", "3", text=text)[0], 2)

    def test_a_summary_is_not_another_run(self):
        run = read("1.0,600,,cycles,5,100.00\n2.0,400,,cycles,5,100.00\nsummary,1000,,cycles,10,100.00\n")
        self.assertEqual((counts(run), run["elapsed_s"], run["warnings"]), ({"cycles": 1000}, 2, []))

    def test_times_counted_as_events(self):
        self.assertEqual(read("1500000000,ns,duration_time,1500000000,100.00,,\n")["elapsed_s"], 1.5)

    def test_a_line_may_straddle_two_reads(self):
        text = "".join(f"{second}.000000000      1,000      cycles\n" for second in range(1, 20001))
        run = read(text)
        self.assertEqual((counts(run), run["elapsed_s"]), ({"cycles": 20000000}, 20000))


class BadInput(unittest.TestCase):
    def test_refusals_name_the_cause(self):
        for text, message in [("", "empty"), ("hello\n1 apple\n", "no counts"), ("1,ann,30,40\n", "no counts"),
                              (b"a\n\x7fELF\0\0", "line 2.*binary"), (b"\xff\xfe\0\xdcab", "UTF-16"),
                              ("\n1,234 msec task-clock\n", "line 2.*ambiguous"),
                              ("1,234,567      cycles\n1.234      branches\n", "line 2.*ambiguous"),
                              ("12,34,5      cycles\n", "line 1.*not a number"), ('{"format": 1, ', "cut short")]:
            with self.subTest(message):
                code, output, error = explain("-", text=text)
                self.assertEqual((code, output), (2, ""))
                self.assertRegex(error, message)

    def test_a_damaged_row_is_reported(self):
        for value in ("6.0B", "n/a", "6,003,75"):
            run = read(PASTE.replace("6,003,750,000", value))
            self.assertIsNone(counts(run)["cycles"])
            self.assertIn("line 6", run["warnings"][0])

    def test_an_oversized_file_is_not_read(self):
        with tempfile.NamedTemporaryFile() as file:
            file.truncate(513 << 20)
            self.assertIn("at most 512 MiB", explain(file.name)[2])

    def test_input_cannot_drive_the_terminal_or_a_shell(self):
        text = rows(cycles=3e9, instructions=1e9, **{"x\033]0;y\a": 5})
        output = explain("-", "-v", text=f"Performance counter stats for 'a\033c; rm x':\n{text}")[1]
        self.assertNotRegex(output, "[\0-\x09\x0b-\x1f]")
        self.assertEqual(output.count("rm x"), 1)


class Diagnosis(unittest.TestCase):
    def causes(self, **events):
        return [(finding["cause"], finding["confidence"]) for finding in read(rows(**events))["findings"]]

    def test_counts_that_pay_for_the_time(self):
        core = {"task_clock": 1, "cycles": 3e9, "instructions": 2e9}
        for events, cause in [({**core, "branch_misses": 1e8}, "branch-mispredict"),
                              ({**core, "LLC_load_misses": 2e7}, "cache-miss"),
                              ({**core, "dTLB_load_misses": 8e7}, "tlb-miss"),
                              ({**core, "L1_icache_load_misses": 2e8}, "frontend"),
                              ({"task_clock": 1, "user": .3, "sys": .7, "page_faults": 5e5}, "page-faults"),
                              ({"task_clock": 1, "user": .3, "sys": .7, "page_faults": 90}, "syscalls"),
                              ({"task_clock": .05}, "waiting")]:
            with self.subTest(cause):
                self.assertEqual(self.causes(**events)[0], (cause, "likely"))

    def test_healthy_and_short_runs_are_not_blamed(self):
        self.assertEqual(read(PASTE)["findings"], [])
        self.assertEqual(self.causes(cycles=3e9, instructions=9e9, cache_references=2000, cache_misses=1900), [])
        self.assertEqual(self.causes(elapsed=.01, cycles=3e7, instructions=1e7, branch_misses=1e6), [])

    def test_a_stall_without_misses_lists_hazards(self):
        findings = read(rows(cycles=3e9, instructions=8e9, stalled_cycles_backend=1.5e9,
                             L1_dcache_load_misses=1e4))["findings"]
        causes = {finding["cause"] for finding in findings}
        self.assertLessEqual({"store-forwarding", "4k-aliasing"}, causes)
        self.assertNotIn("cache-miss", causes)
        for finding in findings:
            self.assertEqual(finding["confidence"], "possible")
            self.assertIn("cpuwhy", finding["settle"])

    def test_warnings(self):
        dead = read(rows(cycles=0, instructions=0, page_faults=0))
        self.assertEqual(counts(dead), {"cycles": None, "instructions": None, "page-faults": 0})
        self.assertIn("read 0", dead["warnings"][0])
        self.assertIn("multiplexing", read(PASTE.replace("80.00%", "20.00%"))["warnings"][0])
        self.assertIn("no miss rate", read(rows(iTLB_loads=100, iTLB_load_misses=300))["warnings"][0])

    def test_a_hybrid_cpu_is_judged_by_the_cores_that_it_used(self):
        run = read("9,000,000,000 cpu_atom/cycles/ (0.07%)\n3,000,000,000 cpu_core/cycles/ (99.93%)\n"
                   "900,000,000 cpu_atom/instructions/ (0.07%)\n9,000,000,000 cpu_core/instructions/ (99.93%)\n"
                   "TopdownL1 (cpu_core) # 5.0 % tma_backend_bound\n # 90.0 % tma_backend_bound (0.07%)\n")
        self.assertEqual(run["findings"], [])
        self.assertEqual(["two kinds of core" in warning for warning in run["warnings"]], [True])

    def test_a_profiled_run_is_diagnosed_again(self):
        with tempfile.NamedTemporaryFile("r") as file:
            subprocess.run([CPUWHY, "--save", file.name, "--", "sleep", "0.2"], capture_output=True, check=True)
            run = json.loads(Path(file.name).read_text())
        again = read(json.dumps({**run, "findings": [{"cause": "divider"}]}))
        self.assertEqual(*([finding["cause"] for finding in each["findings"]] for each in (again, run)))

    def test_a_pasted_document_may_have_text_around_it(self):
        saved = explain("-", "--json", text=PASTE)[1]
        for text in f"My run:\n```json\n{saved}```\nWhy?\n", saved.replace('"repeats": 0', '"repeats": 0.0'):
            self.assertNotEqual(text, saved)
            self.assertEqual(read(text), json.loads(saved))

    def test_a_saved_explanation_explains_the_same(self):
        run = read(rows(cycles=3e9, instructions=2e9, branch_misses=1e8))
        self.assertEqual(read(json.dumps(run)), run)


class Glossary(unittest.TestCase):
    def names(self, *words):
        return [term["name"] for term in json.loads(explain("--json", *words)[1])["terms"]]

    def test_any_spelling(self):
        self.assertEqual(self.names("FALSE", "sharing"), ["False Sharing", "false-sharing"])
        self.assertEqual(self.names("reorder-buffers"), ["ROB"])
        self.assertEqual(self.names("tma_backend_bound"), ["backend_bound"])
        self.assertIn("Formula: instructions / cycles", explain("ipc")[1])

    def test_near_matches(self):
        for typed, meant in [("hyperthraed", "Hyperthread"), ("ticket", "Ticket Spinlock")]:
            code, _, error = explain(typed)
            self.assertEqual(code, 2)
            self.assertIn(f"did you mean {meant}?", error)

    def test_every_cause_has_its_words(self):
        causes = configparser.ConfigParser(interpolation=None)
        causes.read(ROOT / "data/causes.ini")
        for name in causes.sections():
            self.assertLessEqual({"title", "text", "advice", "settle"}, set(causes[name]), name)

    def test_the_page_is_current(self):
        self.assertEqual(explain("--glossary")[1], (ROOT / "docs/glossary.md").read_text(),
                         "run: build/cpuwhy explain --glossary > docs/glossary.md")


if __name__ == "__main__":
    unittest.main()
