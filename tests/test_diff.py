"""cpuwhy diff: of pastes, saved Runs, many hosts and commands. Nothing here depends on how long a run takes."""
import copy
import csv
import html
import json
import math
import os
import random
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import host
from test_explain import rows

CPUWHY = os.path.abspath(os.environ["CPUWHY"])

CORE = {"task_clock": 1, "cycles": 3e9, "instructions": 6e9}
HALVED = {"elapsed": 2, "task_clock": 2, "cycles": 6e9, "instructions": 6e9}


def server(seconds, ipc=None, limit="2000000000", libc="2.28", **machine):
    """A saved Run on a server with SMT, whose idle CPUs poll if the latency limit is under 2 us."""
    counts = {"instructions": 27e9, "cycles": round(27e9 / ipc), "branch-misses": 3e7} if ipc else {}
    return {
        "format": 1, "job": "run", "elapsed_s": seconds, "user_s": seconds, "kernel_s": 0,
        "counts": {name: {"value": value, "source": "counted"} for name, value in counts.items()},
        "machine": {
            "model_name": "Xeon", "cores": 20, "threads": 40, "kernel": "5.10", "libc": libc,
            "idle_states": [{"name": "POLL", "exit_latency_us": 0}, {"name": "C1", "exit_latency_us": 2}],
            "settings": {"latency-limit": {"value": limit}, "governor": {"value": "performance"}}, **machine}}


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def diff(self, *words):
        return subprocess.run([CPUWHY, "diff", *words], cwd=self.folder, capture_output=True, text=True,
                              stdin=subprocess.DEVNULL)

    def save(self, *sides):
        for number, side in enumerate(sides):
            (self.folder / f"{number}.run").write_text(side if isinstance(side, str) else json.dumps(side))
        return [f"{number}.run" for number in range(len(sides))]

    def document(self, *words):
        done = self.diff("--json", *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def compare(self, *sides):
        return self.document(*self.save(*sides))


def causes(run):
    return [(finding["cause"], finding["confidence"]) for finding in run["findings"]]


def bearings(holder):
    return {difference["name"]: difference["bearing"] for difference in holder["differences"]}


class Pastes(Case):
    def test_the_factor_that_moved_is_named_from_either_side(self):
        pairs = [
            ("more-instructions", "shown", CORE, {**HALVED, "instructions": 12e9}),
            ("frequency", "shown", CORE, {**HALVED, "cycles": 3e9}),
            ("branch-mispredict", "likely", {**CORE, "branch_misses": 1e6}, {**HALVED, "branch_misses": 2e8}),
            ("cache-miss", "likely", {**CORE, "LLC_load_misses": 1e4}, {**HALVED, "LLC_load_misses": 3e7}),
            ("cache-miss", "possible", {**CORE, "L1_dcache_load_misses": 1}, {**HALVED, "L1_dcache_load_misses": 7e7}),
            ("tlb-miss", "likely", {**CORE, "dTLB_load_misses": 10}, {**HALVED, "dTLB_load_misses": 1e8}),
            ("smt-contention", "possible", {**CORE, "branch_misses": 1e6}, {**HALVED, "branch_misses": 1e6}),
            ("false-sharing", "possible", {**CORE, "elapsed": .25}, {**HALVED, "elapsed": .5}),
            ("waiting", "possible", CORE, {**CORE, "elapsed": 3}),
            ("less-parallelism", "shown", {**CORE, "elapsed": .25}, CORE),
            ("page-faults", "likely", {"user": 1, "sys": 0, "faults": 90},
             {"elapsed": 2, "user": 1, "sys": 1, "faults": 6e5}),
            ("syscalls", "likely", {"user": 1, "sys": 0, "faults": 90},
             {"elapsed": 2, "user": 1, "sys": 1, "faults": 90}),
        ]
        for cause, confidence, fast, slow in pairs:
            for slower, sides in (("b", (fast, slow)), ("a", (slow, fast))):
                with self.subTest(cause, slower=slower):
                    run = self.compare(*(rows(**side) for side in sides))
                    self.assertEqual((run["slower"], causes(run)[0]), (slower, (cause, confidence)))
                    factors = run["comparison"]["factors"]
                    self.assertAlmostEqual(math.prod(f["ratio"] for f in factors), run["comparison"]["ratio"], 3)
                    self.assertAlmostEqual(sum(f["share"] for f in factors), 1, 3)

    def test_misses_too_few_to_pay_are_ruled_out(self):
        run = self.compare(rows(**CORE, dTLB_load_misses=1e3), rows(**HALVED, dTLB_load_misses=1e5))
        self.assertEqual(bearings(run["comparison"]), {"dTLB misses": "ruled out"})
        self.assertNotIn("tlb-miss", dict(causes(run)))

    def test_misses_that_come_with_more_work_are_not_blamed(self):
        run = self.compare(rows(**CORE, branch_misses=1e8), rows(**{**HALVED, "instructions": 12e9}, branch_misses=2e8))
        self.assertEqual(causes(run), [("more-instructions", "shown")])

    def test_a_sibling_cannot_take_nine_tenths(self):
        run = self.compare(rows(**CORE), rows(elapsed=10, task_clock=10, cycles=3e10, instructions=6e9))
        self.assertEqual(causes(run)[0], ("cache-miss", "possible"))
        self.assertNotIn("smt-contention", dict(causes(run)))

    def test_noise_is_no_difference(self):
        for sides in [(rows(**CORE), rows(**CORE)), (rows(1), rows(1.02)),
                      ("1.0 +- 0.1 seconds time elapsed", "1.2 +- 0.1 seconds time elapsed")]:
            run = self.compare(*sides)
            self.assertEqual((run["slower"], run["findings"]), (None, []))

    def test_two_runs_in_one_file(self):
        self.assertEqual(self.compare(rows(**CORE) + "then\n" + rows(**HALVED))["slower"], "b")

    def test_gate(self):
        files = self.save(rows(1), rows(1.2))
        self.assertEqual([self.diff("--fail-if-slower", limit, *words).returncode for limit, words in
                          [("5%", files), ("25%", files), ("5%", files[::-1]), ("five", files)]], [1, 0, 0, 2])

    def test_a_gate_without_evidence_does_not_pass(self):
        for sides in [("1.0 +- 0.3 seconds time elapsed", "1.62 +- 0.4 seconds time elapsed"), (rows(1), rows(1.04)),
                      (server(2), {**server(.1), "exit_code": 1})]:
            done = self.diff("--fail-if-slower", "5%", *self.save(*sides))
            self.assertEqual(done.returncode, 3)
            self.assertIn("Undecided", done.stdout)
            self.assertNotIn("Passed", done.stdout)

    def test_the_measure_can_be_chosen(self):
        files = self.save(rows(**CORE), rows(elapsed=2, task_clock=.5, cycles=1.5e9, instructions=6.12e9))
        self.assertEqual([self.diff("--fail-if-slower", "1%", "--by", by, *files).returncode
                          for by in ("elapsed", "cpu", "instructions", "memory")], [1, 0, 1, 2])

    def test_misuse_is_explained_and_runs_nothing(self):
        self.save(rows(1), "hello\n", "1,000      branches\n")
        for words, message in [(["0.run"], "needs two"), (["0.run", "touch made"], "only files"),
                               (["0.run", "gone.json"], "cannot read gone.json"), (["0.run", "1.run"], "no counts"),
                               (["0.run", "2.run"], "in common"), (["touch", "made", "too"], "in quotes"),
                               (["-r", "3", "0.run", "0.run"], "apply to files")]:
            done = self.diff(*words)
            self.assertEqual(done.returncode, 2)
            self.assertIn(message, done.stderr)
        self.assertFalse((self.folder / "made").exists())


class Runs(Case):
    def test_polling_siblings_with_and_without_counters(self):
        for fast, slow in [(2.1, 1.1), (None, None)]:
            run = self.compare(server(5.4, fast), server(10.3, slow, limit="1", libc="2.17"))
            first = run["findings"][0]
            self.assertEqual(causes(run), [("smt-contention", "likely")])
            self.assertIn("/dev/cpu_dma_latency", first["evidence"][0])
            self.assertIn("ask for 2 us", first["advice"])
            self.assertIn("Latency limit", run["comparison"]["differences"][0]["name"])
            self.assertEqual(bearings(run["comparison"])["libc"], "ruled out" if fast else "unknown")

    def test_polling_is_innocent_when_ipc_did_not_move(self):
        slow = server(10.8, 2.1, limit="1")
        slow["machine"]["settings"]["governor"]["value"] = "powersave"
        run = self.compare(server(5.4, 2.1), slow)
        self.assertEqual(causes(run), [("frequency", "shown")])
        self.assertEqual(bearings(run["comparison"])["Frequency governor"], "fits")

    def test_a_finding_on_one_side_only(self):
        fast, slow = server(1), server(3)
        fast["findings"] = [{"cause": "divider", "share": .9, "confidence": "likely"}]
        slow["findings"] = [{"cause": "cache-conflict", "share": .66, "confidence": "likely",
                             "where": {"function": "copy", "file": "a.c", "line": 5}},
                            {"cause": "divider", "share": .3, "confidence": "likely"}]
        run = self.compare(fast, slow)
        self.assertEqual(causes(run), [("cache-conflict", "likely")])
        self.assertEqual(run["findings"][0]["where"]["line"], 5)
        self.assertAlmostEqual(run["findings"][0]["share"], .99)

    def test_a_cause_has_its_own_time_and_not_the_rest_of_its_line(self):
        where = {"function": "emit", "file": "a.c", "line": 8}
        slow = {**server(2), "profile": {"own_s": 1.2, "kernel_s": .8, "lines": [{"where": where, "seconds": 2}]},
                "findings": [{"cause": "allocator", "share": .2, "confidence": "shown", "where": where}]}
        found = {finding["cause"]: finding["share"] for finding in self.compare(server(.4), slow)["findings"]}
        self.assertAlmostEqual(found["allocator"], .4 / 1.6)

    def test_the_line_that_grew_is_named_with_what_it_does(self):
        def loading(seconds, share, line, text):
            where = {"function": "load", "file": "app.py", "line": line, "text": text}
            path = {"where": where, "share": share, "seconds": share * seconds, "loop": {"header": "for", "body": text},
                    "callees": [{"name": "re._compiler.compile", "seconds": share * seconds}]}
            return {**server(seconds), "hot_paths": [path]}
        slow = loading(2, .7, 41, "re.match(rule, row)")
        slow["findings"] = [{"cause": "repeated-work", "share": .7, "confidence": "likely",
                             "where": slow["hot_paths"][0]["where"]}]
        for text in ("re.match(rule, row)", "rule.match(row)"):
            self.assertEqual(self.compare(loading(.8, .25, 38, text), slow)["findings"][0]["evidence"][0],
                             "b spends 1.2 s more in load  app.py:41, which compiles a regular expression each time "
                             "round a loop.")
        self.assertNotIn("more in", self.compare(server(.8), slow)["findings"][0]["evidence"][0])

    def test_needless_work_is_not_excused_by_the_instructions_that_it_takes(self):
        fast, slow = server(1, ipc=2), server(4, ipc=2)
        for count in ("instructions", "cycles"):
            slow["counts"][count]["value"] *= 4
        for side in (fast, slow):
            side["findings"] = [{"cause": "quadratic", "share": .9, "confidence": "likely"}]
        self.assertEqual(causes(self.compare(fast, slow))[0], ("quadratic", "likely"))

    def test_code_is_matched_by_name_across_builds(self):
        def profiled(libc, line, **seconds):
            total = sum(seconds.values())
            hot = [{"where": {"function": name.replace("_clone", ".isra.0"), "file": f"/{libc}/a.c", "line": line,
                              "text": name[:4], "module": libc}, "seconds": time} for name, time in seconds.items()]
            modules = [{"path": "/lib/libz.so", "build_id": libc, "seconds": .01}]
            return {**server(total, libc=libc), "profile": {
                "own_s": total, "events": [{"name": "cpu-clock", "samples": round(1000 * total)}],
                "functions": hot, "lines": hot, "modules": modules}}
        run = self.compare(profiled("old", 5, parse=1, sort=1), profiled("new", 9, parse_clone=3, sort=1.05))
        for shifts in (run["comparison"]["functions"], run["comparison"]["lines"]):
            self.assertEqual([(shift["a_s"], shift["b_s"]) for shift in shifts], [(1, 3)])
            self.assertAlmostEqual(shifts[0]["error_s"], 1.96 * math.sqrt(4000) / 1000, 3)
        self.assertEqual(causes(run), [("more-instructions", "possible")])
        self.assertEqual(run["findings"][0]["where"]["line"], 9)
        self.assertEqual(bearings(run["comparison"]), {"libc": "ruled out", "Build of libz.so": "ruled out"})

    def test_machines_show_only_what_differs(self):
        here = {"format": 1, "machine": server(1)["machine"]}
        there = copy.deepcopy(here)
        there["machine"]["kernel"] = "6.1"
        self.assertEqual(list(bearings(self.compare(here, there)["comparison"])), ["Kernel"])
        self.assertIn("alike", self.diff(*self.save(here, here)).stdout)
        groups = self.compare(here, there, here)["comparison"]["groups"]
        self.assertEqual([group["members"] for group in groups], [["0.run", "2.run"], ["1.run"]])

    def test_traces_of_many_hosts_are_passed_over(self):
        trace = {"loops": [{"text": 'a[i]] = "\\";', "loops": [[1], []]}], "own_s": 1, "lines": []}
        hosts = [{"profile": trace, "command": ['"loops": [', "loops"], **server(time)} for time in (1, 1, 3)]
        self.assertEqual([group["value"] for group in self.compare(*hosts)["comparison"]["groups"]], [1, 3])
        cut = json.dumps(hosts[0])[:30]
        self.assertIn("cut short", self.diff(*self.save(*hosts, cut)).stderr)

    def test_odd_hosts_are_found_among_noisy_ones(self):
        noise = random.Random(1)
        odd = {7, 30, 31, 90}
        run = self.compare(*(server(noise.gauss(1, .025) * (10.3 if host in odd else 5.4), 1.1 if host in odd else 2.1,
                                    limit="1" if host in odd else "100", kernel=f"5.{host}") for host in range(100)))
        usual, slow = run["comparison"]["groups"]
        self.assertEqual((len(usual["members"]), set(slow["members"])), (96, {f"{host}.run" for host in odd}))
        self.assertEqual(causes(slow)[0][0], "smt-contention")
        self.assertNotIn("Kernel", bearings(slow))
        self.assertEqual(run["findings"], slow["findings"])


class Commands(Case):
    def figures(self, a, b, *words):
        return self.document("--time-only", "--metric", r"took (\S+)", *words, a, b)

    def test_a_printed_figure(self):
        run = self.figures("echo took 9; echo took 1,000.0ns", "echo took 1.5e3 >&2")
        self.assertEqual((run["slower"], run["comparison"]["ratio"], run["comparison"]["pairs"]), ("b", 1.5, 10))
        self.assertEqual(self.figures("echo took 2", "echo took 3", "--higher-is-better")["slower"], "a")
        self.assertIsNone(self.figures("echo took 2", "echo took 2")["slower"])

    def test_runs_come_in_pairs_after_a_warm_up(self):
        self.figures("echo took 1; printf a >>log", "echo took 2; printf b >>log")
        log = (self.folder / "log").read_text()
        self.assertEqual([sorted(log[at:at + 2]) for at in range(0, len(log), 2)], [["a", "b"]] * 11)

    def test_a_difference_is_diagnosed_in_one_more_silent_run(self):
        done = self.diff("--json", "--metric", r"\d+", "echo 1; printf a >>log", "echo 2 >&2; printf b >>log")
        self.assertEqual((json.loads(done.stdout)["slower"], done.stderr), ("b", ""))
        self.assertEqual(len((self.folder / "log").read_text()), 2 * 12)

    def test_elapsed_time_is_kept_and_output_is_not(self):
        done = self.diff("--json", "--time-only", "--budget", "1ms", "echo noise; sleep 0.02", "cat; echo noise >&2")
        comparison = json.loads(done.stdout)["comparison"]
        self.assertEqual((done.stderr, comparison["pairs"]), ("", 3))
        self.assertGreaterEqual(min(comparison["a"]["values"]), 0.02)

    def test_a_failure_stops_it(self):
        for words, message in [(["true", "echo oh no >&2; exit 3"], "status 3:\noh no"),
                               (["kill $$", "true"], "signal"),
                               (["--metric", "x(.)", "echo y", "echo y"], "nothing that --metric matches"),
                               (["--metric", "(", "true", "true"], "--metric")]:
            done = self.diff(*words)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(message, done.stderr)

    def test_a_program_file_is_a_command(self):
        for name, figure in (("old", 1), ("new", 2)):
            (self.folder / name).write_text(f"#!/bin/sh\necho took {figure}\n")
            (self.folder / name).chmod(0o755)
        self.assertEqual(self.figures("./old", "./new")["slower"], "b")

    def test_markdown_keeps_text_as_text(self):
        text = self.diff("--markdown", "--time-only", "--metric", r"\d+", "echo 1 | cat", "echo 2 # <b>```").stdout
        summary, report = text.split("<details>")
        self.assertIn("**b is slower", summary)
        self.assertNotRegex(summary, r"<b>|`|1 \| cat")
        self.assertIn("\n``````text\n", report)


class Benchmarks(Case):
    """The commands print their own cost."""

    def bench(self, *words):
        return self.diff("--time-only", "--metric", r"[\d.e+]+$", *words)

    def result(self, *words):
        return self.document("--time-only", "--metric", r"[\d.e+]+$", *words)["comparison"]

    def log(self):
        return (self.folder / "log").read_text()

    def test_runs_and_warm_ups_are_counted(self):
        for words, timed, untimed in [("-r 2 -w 0", 2, 0), ("--runs=13 --warmup=2", 13, 2), ("-M 4", 4, 1),
                                      ("-m 12 --budget 1ms", 12, 1)]:
            (self.folder / "log").write_text("")
            self.assertEqual(self.result(*words.split(), "printf a >>log; echo 1", "echo 2")["pairs"], timed)
            self.assertEqual(self.log(), "a" * (timed + untimed))

    def test_shared_setup_runs_once_around_the_turns(self):
        self.result("-r", "2", "-w", "0", "-s", "printf S >>log", "-c", "printf C >>log", "-p", "printf p >>log", "-p",
                    "printf q >>log", "--conclude", "printf . >>log",
                    "printf a >>log; echo 1", "printf b >>log; echo 1")
        self.assertRegex(self.log(), r"^S(pa\.qb\.|qb\.pa\.){2}C$")

    def test_a_setup_of_its_own_is_not_undone_by_the_next(self):
        commands = self.result("-r", "3", "-L", "n", "5,7", "--setup", "echo {n} >built", "--cleanup", "rm built",
                               "cat built")["commands"]
        self.assertEqual([(side["name"], side["values"]) for side in commands],
                         [("cat built (n = 5)", [5] * 3), ("cat built (n = 7)", [7] * 3)])

    def test_cleanup_follows_a_failure(self):
        self.assertEqual(self.diff("-c", "printf C >>log", "true", "false").returncode, 2)
        self.assertEqual(self.log(), "C")
        self.assertIn("exit 4", self.diff("-p", "exit 4", "true", "true").stderr)
        run = self.document("-i", "-r", "3", "--time-only", "true", "false")
        self.assertEqual([side["failures"] for side in run["comparison"]["commands"]], [0, 3])

    def test_many_are_held_against_the_best(self):
        words = ["-n", "old", "-n", "new", "echo 6", "echo 2", "echo 8"]
        comparison = self.result(*words)
        self.assertEqual([(side["name"], side["ratio"]) for side in comparison["commands"]],
                         [("old", 3), ("new", 1), ("echo 8", 4)])
        self.assertEqual((comparison["a"]["name"], comparison["b"]["name"]), ("new", "echo 8"))
        self.assertIn("'new' is the best of 3", self.bench(*words).stdout)
        self.assertIn("'echo 8' is the best", self.bench("--higher-is-better", *words).stdout)

    def test_one_command(self):
        self.assertIn("'echo 6': 6", self.bench("echo 6").stdout)
        self.assertEqual(self.bench("--fail-if-slower", "5%", "echo 6").returncode, 2)

    def test_a_gate_passes_fails_or_says_that_it_cannot_tell(self):
        erratic = "printf x >>log; echo $((1 + $(wc -c <log) % 3 * 2))"
        for words, status, verdict in [(["echo 100", "echo 104"], 0, "Passed"), (["echo 100", "echo 106"], 1, "Failed"),
                                       (["-r", "3", "echo 2", erratic], 3, "Undecided"),
                                       (["-r", "1", "echo 2", "echo 1"], 3, "Undecided"),
                                       (["echo 4", "echo 1", "echo 4"], 0, "Passed"),
                                       (["echo 4", "echo 5", "echo 1"], 1, "Failed"),
                                       (["-L", "n", "1,9", "echo {n}", "echo {n}.01"], 0, "Passed")]:
            for style in ([], ["--markdown"]):
                done = self.bench("--fail-if-slower", "5%", *style, *words)
                self.assertEqual((done.returncode, set(re.findall("Passed|Failed|Undecided", done.stdout))),
                                 (status, {verdict}), words)

    def test_scans_are_spelt_out(self):
        def names(*words):
            return [side["name"] for side in self.result("-r", "1", "-w", "0", *words)["commands"]]
        self.assertEqual(names("-P", "d", "0.1", "0.3", "-D", "0.1", "echo {d}"), ["echo 0.1", "echo 0.2", "echo 0.3"])
        self.assertEqual(names("echo {n} 1", "-n", "at {n}", "-P", "n", "-1", "0"), ["at -1", "at 0"])
        self.assertEqual(names("-L", "a", r"x\,y,{b}", "-L", "b", "1,2", "echo {a} {b}"),
                         ["echo x,y 1", "echo {b} 1", "echo x,y 2", "echo {b} 2"])
        for words, message in [("-P n 1 1e9", "plain number"), ("-P n 1 999999999", "limit is 500"),
                               ("-P n 5 1", "goes up"), ("-L n 1 -L n 2", "two parameters"), ("-L n", "VAR VALUES"),
                               ("-p a -p b -p c", "once for each"), ("-r 2 -m 3", "cannot go"), ("-D 2", "needs -P")]:
            done = self.diff("touch made", "true", *words.split())
            self.assertEqual(done.returncode, 2)
            self.assertIn(message, done.stderr)
        self.assertFalse((self.folder / "made").exists())

    def test_growth_is_found_beneath_a_fixed_cost(self):
        for cost, sizes, said in [("900 + n * n", "10,20,40,80", r"grows as n\^2.0 \(quadratic\)"),
                                  ("5000 + 70 * n", "80,10,20,40", r"grows as n\^1.0 \(about linear\)"),
                                  ("100 + 840 / n", "1,2,4,8", r"falls as n\^-1.0"),
                                  ("7", "1,10,100", "hardly changes"),
                                  ("100 + (1 << n)", "8,10,12,14,16", "doubles when n rises by 1"),
                                  ("10 + n % 2 * 50", "1,2,3,4,5", "show no law")]:
            done = self.bench("-r", "3", "-L", "n", sizes, f"n={{n}}; echo $(({cost}))")
            self.assertRegex(" ".join(done.stdout.split()), said)

    def test_each_command_has_its_own_growth(self):
        growth = self.result("-r", "3", "-L", "k", "a,b", "-L", "n", "2,4,8", "echo {n}", "echo $(({n}*{n}))")["growth"]
        self.assertEqual([(law["command"][-7:], round(law["exponent"], 1)) for law in growth],
                         [("(k = a)", 1), ("(k = a)", 2), ("(k = b)", 1), ("(k = b)", 2)])

    def test_tables_keep_text_as_text(self):
        names = ["=1+1", 'a,"b"\nc', "<b>|`x`\x1b[2J"]
        self.result("-r", "3", *(f"-n{name}" for name in names), "--export-csv", "t.csv", "--export-markdown", "t.md",
                    "--export-json", "t.json", "echo 1", "echo 2", "echo 4")
        with open(self.folder / "t.csv") as file:
            table = list(csv.DictReader(file))
        self.assertEqual([(row["command"], row["median"], row["relative"]) for row in table],
                         [("'=1+1", "1", "1"), (names[1], "2", "2"), ("<b>|`x`?[2J", "4", "4")])
        lines = (self.folder / "t.md").read_text().splitlines()
        self.assertEqual([line.count("|") for line in lines], [6] * 5)
        self.assertEqual(html.unescape(re.search("<code>([^<`]*)</code>", lines[4])[1]), "<b>|`x`?[2J")
        results = json.loads((self.folder / "t.json").read_text())["results"]
        self.assertEqual([(result["command"], result["times"]) for result in results],
                         [(name, [value] * 3) for name, value in zip(names, (1, 2, 4))])

    @host.needs_program("hyperfine")
    def test_the_columns_are_hyperfines(self):
        words = ["-N", "-r", "2", "-u", "millisecond", "-L", "n", "1,2", "echo {n}", "--export-csv", "t.csv",
                 "--export-markdown", "t.md"]
        headings = []
        for tool in (["hyperfine"], [CPUWHY, "diff", "--time-only"]):
            subprocess.run([*tool, *words], cwd=self.folder, check=True, capture_output=True)
            headings.append([(self.folder / name).read_text().splitlines()[0] for name in ("t.csv", "t.md")])
        for theirs, ours in zip(*headings):
            self.assertEqual(ours[:len(theirs)], theirs)

    def test_streams_and_shells(self):
        (self.folder / "in").write_text("7\n")
        self.assertEqual(self.result("-r", "3", "--input", "in", "cat", "echo 1")["a"]["values"], [7] * 3)
        self.assertEqual(self.result("-r", "1", "-N", "echo '$0' ; 3")["a"]["value"], 3)
        self.assertEqual(self.result("-r", "1", "-S", "bash --norc", "echo $((2**3))")["a"]["value"], 8)
        done = self.diff("-r", "1", "-w", "0", "--show-output", "--export-csv", "-", "echo hello")
        self.assertEqual((done.stderr, len(done.stdout.splitlines())), ("hello\n", 2))

    def test_peak_memory(self):
        commands = [f"dd if=/dev/zero bs={size}M count=1" for size in (100, 200)]
        run = self.document("--by", "memory", "-r", "3", *commands)
        a, b = (run["comparison"][side]["value"] / 2 ** 20 for side in "ab")
        self.assertAlmostEqual(b - a, 100, delta=3)
        self.assertEqual(run["slower"], "b")

    def test_cpu_time_leaves_out_waiting(self):
        side = self.document("--by", "cpu", "-r", "1", "-w", "0", "sleep 0.3")["comparison"]["a"]
        self.assertAlmostEqual(side["value"], side["user_s"] + side["kernel_s"], 5)
        self.assertGreaterEqual(side["elapsed_s"], .3)

    @host.needs_program("valgrind")
    def test_instructions(self):
        loops = [f"i=0; while [ $i -lt {count} ]; do i=$((i+1)); done" for count in (1000, 1100)]
        done = self.diff("--by", "instructions", "-w", "0", "--fail-if-slower", "2%", "--json", *loops)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertAlmostEqual(json.loads(done.stdout)["comparison"]["ratio"], 1.1, delta=.03)


if __name__ == "__main__":
    unittest.main()
