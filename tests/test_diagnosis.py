"""Diagnosis of stored Runs: the examples as recorded on a Zen 3 guest, and variations for what that cannot show."""
import json
import os
import subprocess
import unittest
from pathlib import Path

CPUWHY = os.environ["CPUWHY"]
RUNS = Path(__file__).resolve().parent / "runs"
EXAMPLES = RUNS.parent.parent / "examples"
OTHER_NAMES = {"indirect-branch": "branch-mispredict", "spin-lock": "lock-contention"}
NOT_FIRST_HERE = {"4k-aliasing", "remote-memory", "denormals"}


def stored(name):
    return json.loads((RUNS / f"{name}.json").read_text())


def explain(run, *options):
    done = subprocess.run([CPUWHY, "explain", "-", *options], input=json.dumps(run), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def diagnosed(run):
    return json.loads(explain(run, "--json"))


def shares(run):
    return {finding["cause"]: finding["share"] for finding in diagnosed(run)["findings"]}


def first(run):
    return diagnosed(run)["findings"][0]


def hot_loop(run):
    return run["profile"]["loops"][0]


def accesses(run):
    return [site["access"] for site in hot_loop(run)["sites"] if "access" in site]


def set_pace(run, cycles):
    hot_loop(run).update(cycles=cycles, fewest_cycles=cycles)


class Examples(unittest.TestCase):
    def test_each_gets_its_cause_and_line(self):
        sources = [source for source in sorted(EXAMPLES.glob("*.c")) if source.stem not in NOT_FIRST_HERE]
        self.assertGreater(len(sources), 20)
        for source in sources:
            with self.subTest(source.stem):
                finding = first(stored(source.stem))
                self.assertEqual(finding["cause"], OTHER_NAMES.get(source.stem, source.stem))
                self.assertTrue(finding["evidence"] and finding["advice"])
                self.assertTrue(1 < finding["gain_low"] < finding["gain_high"])
                marked = [n for n, line in enumerate(source.read_text().splitlines(), 1) if "HERE" in line]
                if source.stem != "cpu-starved":
                    self.assertLessEqual(min(abs(n - finding["where"]["line"]) for n in marked), 1)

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
        self.assertIn("address_alias", first(run)["settle"])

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

    def test_builds_and_interpreters_are_pointed_out(self):
        changes = {"without optimisation": {"unoptimised_s": 100}, "with -g": {"has_lines": False},
                   "interpreter itself": {"path": "/usr/bin/python3.11"}}
        for words, change in changes.items():
            with self.subTest(words):
                run = stored("divider")
                self.assertNotIn(words, " ".join(diagnosed(run)["profile"]["observations"]))
                run["profile"]["modules"][0].update(change)
                self.assertIn(words, " ".join(diagnosed(run)["profile"]["observations"]))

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
