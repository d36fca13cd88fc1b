"""Diagnosis of stored Runs: the examples as recorded on a Zen 3 guest, and variations for what that cannot show."""
import configparser
import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import host
from example_programs import SOURCES, WITH_HEALTHY_FORM, marked_lines, prepare
from stored_runs import CPUWHY, RUNS, accesses, diagnosed, explain, findings, first, hot_loop, set_pace, shares, stored
from walks_case import Sampled

ROOT = RUNS.parent.parent
OTHER_NAMES = {"indirect-branch": "branch-mispredict", "spin-lock": "lock-contention"}
NOT_FIRST_HERE = {"4k-aliasing", "remote-memory", "denormals"}


class HandWritten(unittest.TestCase):
    """The hot loop of a stored Run, with other source."""

    def causes(self, header, body, growth=None, **fields):
        run = stored("quadratic")
        path = run["hot_paths"][0]
        path["loop"] |= {"header": header, "body": body, "growth": growth or {}}
        path["where"]["text"] = path["loop"]["where"]["text"] = header
        path |= {"growth": {}} | fields
        if "same_call" in fields:
            path["same_call_at"] = path["caller"]
        return {cause for cause, share in shares(run).items() if share > 0.5}

    def test_the_same_call_is_repeated_work_only_if_it_changes_nothing(self):
        self.assertIn("repeated-work", self.causes("for (e of all) {", "total += e.size;", same_call="sum(all)"))
        for body in "e.size += 1;", "total += next(e);", "all[i] = total;":
            self.assertNotIn("repeated-work", self.causes("for (e of all) {", body, same_call="sum(all)"), body)

    def test_a_shell_search_compares_with_a_variable(self):
        header = 'for other in "${kept[@]}"; do'
        self.assertIn("quadratic", self.causes(header, '[[ $other == "$1" ]] && return'))
        self.assertNotIn("quadratic", self.causes(header, '[[ $other == "end" ]] && return'))

    def test_a_table_of_distances_that_warms_up_is_no_search(self):
        body = "row[j] = Math.min(row[j] + 1, a[i] === b[j] ? 0 : 1);"
        self.assertNotIn("quadratic", self.causes("for (let j = 1; j < n; j++) {", body, {"beside": 3.5}))

    def test_a_comparison_of_neighbours_is_no_search(self):
        header = "for (int i = 1; i < n; i++) {"
        self.assertIn("quadratic", self.causes(header, "x = a[i];\nif (x != key) n++;"))
        for body in "if (a[i] != last) n++;\nlast = a[i];", "if (a[i] == a[i - 1]) n++;":
            self.assertNotIn("quadratic", self.causes(header, body), body)

    def test_a_list_that_is_written_out_cannot_grow(self):
        for header, found in (("for next in [row - 1, row, row + 1] {", False), ("for x in (a, b):", False),
                              ("for (int x : {a, b}) {", False), ("for (const x of [a, b]) {", False),
                              ("for x in [a, *rest]:", True), ("for (const x of [a, ...rest]) {", True),
                              ("for x in [f, g for f, g in all]:", True), ("for x in zip(a, b):", True)):
            self.assertEqual("quadratic" in self.causes(header, "if (x == key) n++;"), found, header)

    def test_a_call_within_a_search_is_not_said_to_do_the_searching(self):
        run = stored("quadratic")
        search = run["hot_paths"][0]
        search["loop"] |= {"growth": {"scan": 3, "pace": 0.3}, "header": "for (x : all) {", "body": "if (x == key)"}
        call = search | {"under": "push", "growth": {}, "where": search["where"] | {"line": 999}}
        run["hot_paths"] = [call, search | {"seconds": search["seconds"] / 20}]
        self.assertRegex(findings(run)["quadratic"]["evidence"][0], "the loop at line .* to find a match")

    def test_a_body_on_the_line_of_its_loop_is_no_bound(self):
        run = stored("quadratic")
        path = run["hot_paths"][0]
        path["growth"] = path["loop"]["growth"] = {}
        path["loop"] |= {"outer": ["for (int x = 0; x < n; x++)"], "body": ""}
        for bound, found in ("x", True), ("size(a)", False):
            path["where"]["text"] = path["loop"]["header"] = f"for (int y = 0; y < {bound}; y++) b[y] = min(y, x);"
            self.assertEqual("quadratic" in shares(run), found)

    def test_a_loop_that_indexes_a_table_is_no_scan(self):
        run = stored("quadratic")
        for path in run["hot_paths"]:
            path["growth"] = {}
            (path.get("loop") or {}).update(growth={}, header="for (i = 0; i < n; i++) {", body="n += t[h(i)] == k[i];")
        for scattered, found in (0, True), (2, False):
            hot_loop(run).update(searches=False, scattered=scattered, sequential=1, branches=1)
            self.assertEqual("quadratic" in shares(run), found)

    def test_a_call_in_a_loop_that_reads_nothing_is_no_rescan(self):
        run = stored("quadratic")
        run["hot_paths"] = run["hot_paths"][:1]
        run["hot_paths"][0] |= {"under": "std::fma", "growth": {"scan": 2, "beside": 0.5},
                                "seconds": 0.6 * hot_loop(run)["seconds"]}
        for loads, found in (1, True), (0, False):
            hot_loop(run).update(sequential=loads, scattered=0)
            self.assertEqual("quadratic" in shares(run), found)

    def test_going_through_a_container_is_no_test_of_membership(self):
        self.assertIn("quadratic", self.causes("for (n = 0; n < most && seen.has(name); n++) {", "name = next(n);"))
        for header in "for (const key in all) {", "for (key, value) in all:", "for [a, b] in all {":
            self.assertNotIn("quadratic", self.causes(header, "use(key);"), header)

    def test_a_sort_that_spends_its_time_moving_elements(self):
        for moving, found in (0.8, True), (0.1, False):
            seconds = moving * stored("quadratic")["hot_paths"][0]["seconds"]
            callees = [{"name": "memcpy", "seconds": seconds, "own_s": seconds}]
            causes = self.causes("std::sort(all.begin(), all.end());", "", under="std::sort", callees=callees)
            self.assertEqual("copying" in causes, found)

    def test_a_copy_by_recursion(self):
        line = "for (const key in value) result[key] = count_by_searching(value[key]);"
        self.assertIn("copying", self.causes(line, ""))
        self.assertNotIn("copying", self.causes(line.replace("count_by_searching", "scale"), ""))


class Examples(unittest.TestCase):
    def test_threads_that_share_a_cpu_are_starved_however_busy_cpuwhy_was(self):
        run = stored("cpu-starved")
        profile = run["profile"]
        window_s = profile["window_s"]
        run["machine"]["threads"] = run["machine"]["allowed_threads"] = 2
        profile |= dict.fromkeys(["own_s", "ready_s", "parallel_s"], window_s)
        profile |= {"kernel_s": 0, "blocked_s": 0, "held_s": 0, "observer_s": 0.6 * window_s}
        self.assertAlmostEqual(shares(run)["cpu-starved"], 0.5, delta=0.03)

    def test_each_gets_its_cause_and_line(self):
        self.assertGreater(len(SOURCES), 40)
        for name in sorted(SOURCES.keys() - NOT_FIRST_HERE):
            with self.subTest(name):
                finding = first(stored(name))
                self.assertEqual(finding["cause"], OTHER_NAMES.get(name, name))
                self.assertTrue(finding["evidence"] and finding["advice"])
                if name != "cpu-starved":
                    self.assertLessEqual(min(abs(n - finding["where"]["line"]) for n in marked_lines(name)), 1)

    def test_no_look_alike_is_blamed_for_what_it_does(self):
        self.assertEqual(len(WITH_HEALTHY_FORM), 15)
        for name in WITH_HEALTHY_FORM:
            with self.subTest(name):
                blamed = {cause for cause, share in shares(stored(f"{name}.healthy")).items() if share >= 0.1}
                self.assertFalse(blamed & set(WITH_HEALTHY_FORM))

    def test_a_gain_is_a_bound_that_allows_for_the_whole_share(self):
        for name in ("branch-mispredict", "allocator", "serial-phase"):
            with self.subTest(name):
                run = stored(name)
                run["profile"]["own_s"] *= 1 if name == "serial-phase" else 2
                finding = first(run)
                self.assertIsNone(finding["gain_low"])
                self.assertGreaterEqual(finding["gain_high"], 1 / (1 - finding["share"]) - 0.001)
                self.assertIn(f"at most {finding['gain_high']:.1f} times as fast", " ".join(explain(run).split()))

    def test_waits_and_needless_work_have_no_bound(self):
        for name in "waiting", "disk-sync", "round-trips", "copying", "quadratic":
            run = stored(name)
            run["profile"]["own_s"] += run["profile"]["window_s"]
            self.assertIsNone(findings(run)[name]["gain_high"])

    def test_every_cause_has_a_row_in_the_manual(self):
        causes = configparser.ConfigParser(interpolation=None)
        causes.read(ROOT / "data/causes.ini")
        rows = re.findall(r"^\| `([\w-]+)` \|", (ROOT / "docs/causes.md").read_text(), re.M)
        self.assertCountEqual(rows, [*causes.sections(), "shown", "likely", "possible"])

    def test_the_fix_removes_the_cause(self):
        fixed = sorted(RUNS.glob("*.fixed.json"))
        self.assertGreater(len(fixed), 3)
        for path in fixed:
            with self.subTest(path.name):
                self.assertLess(shares(stored(path.stem)).get(path.name.split(".")[0], 0), 0.25)

    def test_shares_never_exceed_the_run(self):
        for path in RUNS.glob("*.json"):
            with self.subTest(path.name):
                self.assertLessEqual(sum(shares(stored(path.stem)).values()), 1.02)

    def test_diagnosing_again_changes_nothing(self):
        once = diagnosed(stored("memory-latency"))
        self.assertEqual(diagnosed(once), once)

    def test_evidence_is_in_numbers(self):
        self.assertIn("4,096 bytes", first(stored("cache-conflict"))["evidence"][0])
        self.assertRegex(first(stored("false-sharing"))["evidence"][0], r"thread \d+ writes .* offset \d+ while thread")
        self.assertIn("ledger_lock", first(stored("lock-contention"))["evidence"][0])


class Traps(unittest.TestCase):
    def test_a_pattern_of_misses_needs_samples_behind_it(self):
        run = stored("memory-latency")
        for site in hot_loop(run)["sites"]:
            site["held_s"] = 0
        self.assertLess(shares(run).get("memory-latency", 0), 0.1)

    def test_a_loop_that_runs_at_full_speed_has_no_stall(self):
        for name in ("cache-conflict", "branch-mispredict", "sparse-access", "divider", "dependency-chain"):
            with self.subTest(name):
                run = stored(name)
                set_pace(run, hot_loop(run)["model"]["issue"])
                self.assertLess(shares(run).get(name, 0), 0.1)

    def test_a_flipping_branch_needs_samples_after_it(self):
        run = stored("branch-mispredict")
        set_pace(run, None)
        for site in hot_loop(run)["sites"]:
            site.get("branch", {}).update(landing_s=0.08 * hot_loop(run)["seconds"])
        self.assertLess(shares(run).get("branch-mispredict", 0), 0.2)

    def test_data_that_fits_l2_is_not_blamed_on_dram(self):
        run = stored("memory-latency")
        for access in accesses(run):
            access.update(footprint_bytes=100000, common_bytes=100000, pages=25, reach_bytes=None)
        self.assertNotIn("DRAM", explain(run, "-v"))

    def test_huge_pages_rule_out_the_tlb(self):
        run = stored("tlb-miss")
        for access in accesses(run):
            access["huge_share"] = 1
        self.assertNotIn("tlb-miss", shares(run))

    def test_a_short_run_blames_nothing(self):
        run = stored("cache-conflict")
        run["profile"]["window_s"] = 0.05
        self.assertEqual(shares(run), {})
        self.assertIn("too short", diagnosed(run)["warnings"][0])


class OtherMachines(unittest.TestCase):
    """The evidence is changed to what an Intel core, a second node or a container would leave."""

    def test_aliasing_costs_only_where_the_core_suffers_from_it(self):
        run = stored("4k-aliasing")
        self.assertNotIn("4k-aliasing", shares(run))
        aliased = sum(site["per_iteration"] * site.get("access", {}).get("aliased", 0)
                      for site in hot_loop(run)["sites"])
        self.assertGreater(aliased, 0.5)
        model = hot_loop(run)["model"]
        run["profile"]["costs"]["alias"] = 5
        model["hazards"] = model["mispredicts"] = model["divider"] + 5 * aliased
        set_pace(run, model["hazards"])
        self.assertEqual((first(run)["cause"], first(run)["confidence"]), ("4k-aliasing", "likely"))
        set_pace(run, None)
        self.assertEqual(first(run)["confidence"], "possible")
        self.assertIn("alias_pki", first(run)["settle"])

    def test_denormals_come_first_with_a_microcode_assist(self):
        run = stored("denormals")
        self.assertGreater(shares(run)["denormals"], 0.1)
        model = hot_loop(run)["model"]
        run["profile"]["costs"]["denormal_divide"] = 150
        model["hazards"] = model["mispredicts"] = model["divider"] + 150
        set_pace(run, model["hazards"])
        self.assertEqual(first(run)["cause"], "denormals")

    def test_pages_on_another_node(self):
        run = stored("remote-memory")
        self.assertNotIn("remote-memory", shares(run))
        for access in accesses(run):
            access["remote_share"] = 1
        self.assertGreater(shares(run)["remote-memory"], 0.15)

    def test_a_quota(self):
        run = stored("divider")
        busy_s = run["profile"]["window_s"]
        run["profile"]["window_s"] = run["elapsed_s"] = 4 * busy_s
        run["machine"]["cpu_quota"] = 0.25
        run["machine"]["during"]["throttled_s"] = 3 * busy_s
        self.assertEqual(first(run)["cause"], "cpu-starved")
        self.assertAlmostEqual(first(run)["share"], 0.75, delta=0.03)
        self.assertIn("cgroup", first(run)["evidence"][0])

    def test_steal(self):
        run = stored("divider")
        run["machine"]["during"]["steal_share"] = 0.6
        self.assertEqual(first(run)["cause"], "cpu-starved")
        self.assertIn("other guests", first(run)["evidence"][0])

    def test_queueing_behind_its_own_threads_on_a_full_machine_is_no_cause(self):
        run = stored("divider")
        run["machine"]["threads"] = 1
        run["profile"]["ready_s"] = 10
        self.assertEqual(first(run)["cause"], "divider")

    def test_kernel_locks(self):
        run = stored("syscalls")
        run["profile"]["activities"][0].update(kind="kernel-lock", target="a spin lock")
        self.assertEqual(first(run)["cause"], "lock-contention")
        self.assertIn("a spin lock of the kernel's", first(run)["evidence"][0])


class WholePrograms(unittest.TestCase):
    def test_two_causes_in_turn_are_phases(self):
        run, other = stored("divider"), stored("cache-conflict")
        loops = [hot_loop(run), hot_loop(other)]
        for loop, timeline in zip(loops, ([0.1] * 10 + [0] * 10, [0] * 10 + [0.1] * 10)):
            loop.update(seconds=1, traced_s=1, timeline=timeline)
        run["profile"].update(loops=loops, own_s=2, window_s=2, bucket_s=0.1, activities=[])
        phases = diagnosed(run)["profile"]["phases"]
        self.assertEqual([(phase["cause"], phase["start_s"]) for phase in phases],
                         [("divider", 0), ("cache-conflict", 1)])

    def test_one_cause_adds_up_over_its_places(self):
        run = stored("divider")
        twin = json.loads(json.dumps(hot_loop(run)))
        for site in twin["sites"]:
            site["where"]["line"] = 999
        run["profile"]["loops"].append(twin)
        alone = first(stored("divider"))["share"]
        run["profile"]["own_s"] *= 2
        self.assertAlmostEqual(first(run)["share"], alone, delta=0.02)
        self.assertIn(999, [part["where"]["line"] for part in first(run)["places"]])

    def test_line_numbers_are_asked_for_only_of_the_users_own_program(self):
        run = stored("divider")
        for change, asked in (({}, False), ({"has_lines": False}, True), ({"path": "/usr/bin/xz"}, False)):
            run["profile"]["modules"][0].update(change)
            self.assertEqual("with -g" in " ".join(diagnosed(run)["profile"]["observations"]), asked, change)

    def test_advice_for_an_installed_program_changes_no_code(self):
        run = stored("divider")
        self.assertNotIn("not yours to change", first(run)["advice"])
        for site in hot_loop(run)["sites"]:
            site["where"] = {"function": "lookup", "module": "/usr/bin/xz"}
        self.assertRegex(first(run)["advice"], "inside xz, whose code is not yours to change")
        self.assertIsNone(first(run)["gain_high"])

    def test_threads_that_fight_for_a_lock_in_the_kernel_are_not_out_of_balance(self):
        run = stored("load-imbalance")
        run["profile"]["activities"] = [{"kind": "locking", "seconds": 0.3 * run["profile"]["own_s"]}]
        self.assertNotIn("load-imbalance", shares(run))

    def test_threads_that_fight_for_a_line_are_not_out_of_balance(self):
        run, loop = stored("load-imbalance"), hot_loop(stored("false-sharing"))
        where = max(run["hot_paths"], key=lambda path: path["alone_s"])["where"]
        run["profile"]["loops"] = [loop | {"where": where}]
        self.assertNotIn("load-imbalance", shares(run))

    def test_setting_up_is_no_part_of_an_imbalance(self):
        run = stored("load-imbalance")
        before = shares(run)["load-imbalance"]
        lonely = max(run["hot_paths"], key=lambda path: path["alone_s"])
        run["hot_paths"].append(lonely | {"where": lonely["where"] | {"function": "set_up", "line": 999}, "twin_s": 0,
                                          "on_worker": False, "alone_s": lonely["alone_s"] / 2, "seconds": 1e-3})
        self.assertEqual(shares(run)["load-imbalance"], before)

    def test_a_serial_phase_of_which_another_cause_owns_a_part_has_no_bound(self):
        run = stored("serial-phase")
        self.assertGreater(findings(run)["serial-phase"]["gain_high"], 1)
        lonely = max(run["hot_paths"], key=lambda path: path["alone_s"])
        lonely.update(seconds=lonely["seconds"] / 2, alone_s=lonely["alone_s"] / 2)
        run["hot_paths"].append(stored("regex")["hot_paths"][0] | {key: lonely[key] for key in ("seconds", "alone_s")})
        self.assertIsNone(findings(run)["serial-phase"]["gain_high"])

    def test_uneven_threads_and_the_serial_part(self):
        run = stored("divider")
        window_s = run["profile"]["window_s"]
        run["profile"].update(parallel_s=0.4 * window_s, serial_s=0.6 * window_s, threads=[
            {"process": 1, "id": 1, "cpu_s": window_s}, {"process": 1, "id": 2, "cpu_s": 0.4 * window_s}])
        observations = " ".join(diagnosed(run)["profile"]["observations"])
        self.assertIn("For 60% of the run only one thread worked", observations)
        self.assertIn("The work is uneven", observations)

    def test_absurd_figures_are_survived(self):
        def replaced(value, number):
            if isinstance(value, dict):
                return {key: replaced(item, number) for key, item in value.items()}
            if isinstance(value, list):
                return [replaced(item, number) for item in value]
            return number if isinstance(value, float) else value
        for name in ("cache-conflict", "false-sharing", "branch-mispredict", "syscalls", "divider", "frontend"):
            for number in (0, -1.5, 1e300):
                with self.subTest(name=name, number=number):
                    run = stored(name)
                    run["profile"]["loops"] = replaced(run["profile"]["loops"], number)
                    self.assertIn("ran for", explain(run, "-v"))


class Ownership(unittest.TestCase):
    """A higher level owns the time at its place."""

    def test_a_stall_in_an_unoptimised_build_is_only_evidence(self):
        run = stored("store-forwarding")
        own_s = run["profile"]["own_s"]
        run["hot_paths"] = [{"seconds": own_s, "where": first(run)["where"]}]
        self.assertEqual(first(run)["cause"], "store-forwarding")
        run["profile"]["modules"][0]["unoptimised_s"] = own_s
        self.assertEqual(first(run)["cause"], "unoptimised-build")
        self.assertNotIn("store-forwarding", shares(run))
        self.assertIn("A lesser cause at the same place: Failed store forwarding", first(run)["evidence"][-1])

    def test_a_loop_is_owned_whichever_of_its_lines_has_the_samples(self):
        run = stored("quadratic")
        for line in marked_lines("quadratic"):
            hot_loop(run)["where"]["line"] = line
            self.assertEqual(list(shares(run)), ["quadratic"])

    def test_a_stall_at_another_place_keeps_its_finding(self):
        run = stored("divider")
        other = stored("copying")["hot_paths"][0]
        run["hot_paths"] = [other]
        run["profile"]["own_s"] += other["seconds"]
        self.assertLessEqual({"copying", "divider"}, shares(run).keys())

    def test_a_kind_of_waiting_is_not_counted_again_as_waiting(self):
        for name in ("disk-sync", "nagle", "round-trips"):
            with self.subTest(name):
                found = shares(stored(name))
                self.assertGreater(found[name], 0.5)
                self.assertLess(found.get("waiting", 0), 0.25)

    def test_a_few_syncs_are_plain_waiting(self):
        run = stored("disk-sync")
        for activity in run["profile"]["activities"]:
            activity["waits"] = min(activity.get("waits", 0), 3)
        self.assertNotIn("disk-sync", shares(run))
        self.assertIn("waiting", shares(run))


class Patterns(unittest.TestCase):
    """The same time in matching, with other patterns on the line."""
    RISKY = {
        "a group that itself repeats": [r"^(a+)+$", r"^(\w+\s?)*$", r"^([a-z]+\.?)+@", r"^(?:\d*)*x",
                                        r"^(.*,?){9}X", r"^(/.+)+x", r"^(.\w+)+x", r"^(-[a-z-]+)*$"],
        "alternatives that can match the same text": [r"^(a|aa)+$", r"^(\w|\d)*!", r"^(?:.|\s)*end"],
        "several .*": [r"^id.*=.*;.*end"],
        "no anchor": [r"\s+$", r"[a-z]+\d$", r".*error", r"[^,]*,x"]}
    HARMLESS = [r"^\w+$", r"^\d{4}-\d\d-\d\d$", r"^(GET|POST) (\S+)", r"^(?:ab)+$", r"^(\d+)\.(\d+)$", r"error: (.*)",
                r"^(\w+,)*\w+$", r"^(cat|dog)+$", r"^(\+)+\d", r"^[a-z]+(-[a-z]+)*$", r"^\d+(\.\d+)*$",
                r"^(/\w+)+$", r"^(/[^/]+)+$"]

    def evidence(self, text, *definitions):
        run = stored("regex")
        run["hot_paths"][0]["where"]["text"] = text
        run["hot_paths"][0]["definitions"] = definitions
        return " ".join(line for finding in diagnosed(run)["findings"] if finding["cause"] == "regex"
                        for line in finding["evidence"])

    def test_risky_ones_are_blamed_for_their_flaw(self):
        for flaw, patterns in self.RISKY.items():
            for pattern in patterns:
                with self.subTest(pattern):
                    self.assertIn(flaw, self.evidence(f're.search(r"{pattern}", line)'))

    def test_harmless_ones_are_not(self):
        for pattern in self.HARMLESS:
            with self.subTest(pattern):
                self.assertEqual(self.evidence(f're.search(r"{pattern}", line)'), "")

    def test_as_other_languages_write_them(self):
        for text in (r'line.matches("^(\\w+\\s?)*$")', r"/^(\w+\s?)*$/.test(line)", r"line.replace(/\s+$/, '')"):
            with self.subTest(text):
                self.assertIn("The pattern", self.evidence(text))

    def test_one_that_is_defined_elsewhere_is_quoted(self):
        definition = 'NAME = re.compile(r"^(a+)+$")'
        self.assertIn(definition, self.evidence("NAME.match(line)", definition))


@host.needs("sampling")
class Live(Sampled, unittest.TestCase):
    """Only causes that do not need free CPUs, or any one model of CPU."""

    def run_example(self, name, form, *options):
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            done = subprocess.run([CPUWHY, "--save", "run.json", *options, "--", *prepare(name, form, folder)],
                                  cwd=folder, capture_output=True, text=True)
            found = json.loads(Path(folder, "run.json").read_text())["findings"]
        return done, [finding["cause"] for finding in found]

    def test_the_cause_is_among_the_findings(self):
        for name in ("repeated-work", "unoptimised-build", "regex", "copying", "process-spawning"):
            with self.subTest(name):
                done, causes = self.run_example(name, "slow")
                self.assertIn(name, causes, done.stderr)

    def test_a_gate_on_a_cause_fails_for_its_kinds_too(self):
        for gate, status in (("waiting", 1), ("nagle", 1), ("disk-sync", 0)):
            with self.subTest(gate):
                done, causes = self.run_example("nagle", "slow", "--focus", "put", "--fail-on", gate)
                self.assertIn("nagle", causes, done.stderr)
                self.assertEqual(done.returncode, status, done.stderr)

    @host.needs("syncs_that_wait")
    def test_a_gate_on_waiting_fails_for_syncs(self):
        done, causes = self.run_example("disk-sync", "slow", "--focus", "append", "--fail-on", "waiting")
        self.assertIn("disk-sync", causes, done.stderr)
        self.assertEqual(done.returncode, 1, done.stderr)


class SavedFormats(unittest.TestCase):
    def test_format_1_opens_whole(self):
        saved = json.loads((RUNS.parent / "formats" / "run-1.json").read_text())
        again = diagnosed(saved)
        self.assertEqual(again["findings"][0]["cause"], "cache-conflict")

        def assert_kept(old, new, path):
            if isinstance(old, dict):
                for key in old:
                    assert_kept(old[key], new[key], f"{path}.{key}")
            elif isinstance(old, list):
                self.assertEqual(len(old), len(new), path)
                for index, item in enumerate(old):
                    assert_kept(item, new[index], f"{path}[{index}]")
            else:
                self.assertEqual(old, new, path)
        for conclusion in ("findings", "warnings", "metrics"):
            del saved[conclusion]
        del saved["profile"]["phases"], saved["profile"]["observations"]
        assert_kept(saved, again, "")


unittest.main()
