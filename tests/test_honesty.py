"""A report says only what its evidence shows. Stored Runs are changed to hold what once made it say more."""
import re
import unittest

from stored_runs import RUNS, accesses, diagnosed, explain, findings, first, hot_loop, said, set_pace, stored


class Confidence(unittest.TestCase):
    def check(self, name, change, reason):
        run = stored(name)
        self.assertIn(findings(run)[name]["confidence"], ("likely", "shown"))
        change(run)
        finding = findings(run)[name]
        self.assertEqual(finding["confidence"], "possible")
        self.assertIn(reason, said(finding))
        self.assertTrue(finding["settle"])

    def test_few_samples(self):
        for name in "cache-conflict", "allocator":
            self.check(name, lambda run: run["profile"]["events"][0].update(samples=3), "This rests on only about")

    def test_one_replay(self):
        self.check("cache-conflict", lambda run: run["profile"].update(replays=1), "only 1 instruction trace")

    def test_an_unknown_cpu(self):
        self.check("divider", lambda run: run["profile"]["costs"].update(generic=True), "generic core")

    def test_a_model_that_is_far_from_the_measured_time(self):
        for cycles in 3, 90:
            self.check("divider", lambda run: set_pace(run, cycles), "fits badly")

    def test_an_unknown_cpu_that_was_measured(self):
        run = stored("divider")
        run["profile"]["costs"].update(generic=True, calibrated=["mispredict", "dram_ns"])
        self.assertEqual(first(run)["confidence"], "likely")

    def test_misses_that_take_far_less_than_they_must(self):
        self.check("memory-latency", lambda run: set_pace(run, 8), "fits badly")

    def test_a_wait_needs_no_samples_and_no_costs(self):
        run = stored("waiting")
        run["profile"]["events"][0]["samples"] = 1
        run["profile"]["costs"]["generic"] = True
        self.assertEqual(first(run)["confidence"], "shown")


class Invariants(unittest.TestCase):
    def test_a_callee_was_sampled(self):
        run = stored("call-overhead")
        run["profile"]["functions"] = [{"where": {"function": "price_at"}, "seconds": 0.5}]
        self.assertIn("price_at", said(first(run)))
        hot_loop(run)["callee"] = "__assert_fail"
        self.assertNotIn("__assert_fail", explain(run, "-v"))

    def test_data_fits_the_machine(self):
        run = stored("memory-latency")
        run["machine"]["memory_bytes"] = 8 << 30
        for access in accesses(run):
            access.update(footprint_bytes=49 << 40, reach_bytes=49 << 40)
        self.assertNotIn("TiB", explain(run, "-v"))
        self.assertIn("left out", explain(run))

    def test_no_stored_run_breaks_one(self):
        for path in RUNS.glob("*.json"):
            self.assertNotIn("left out", " ".join(diagnosed(stored(path.stem))["warnings"]), path.name)

    def test_a_lock_that_only_slept_did_not_spin(self):
        run = stored("lock-contention")
        run["profile"]["loops"] = []
        self.assertIn(" and 0 s spinning", said(findings(run)["lock-contention"]))

    def test_a_line_that_partly_waits_is_not_said_to_wait(self):
        run = stored("quadratic")
        path = run["hot_paths"][0]
        for part, words in (0.55, "  mostly waiting"), (1, "  waiting"):
            path.update(waiting_s=part * path["seconds"], under=None, call=None, state=None)
            self.assertIn(words, explain(run))

    def test_unsampled_time_is_given_its_own_reason(self):
        for processes, kernel_s, reason in ((1, 1, "many system calls"), (9, 1, "too short-lived"),
                                            (1, 0, "sampled: it could not be followed")):
            run = stored("syscalls")
            run["profile"].update(method="ptrace", unseen_s=0.5, kernel_s=kernel_s, process_count=processes)
            self.assertIn(reason, " ".join(diagnosed(run)["warnings"]))

    def test_a_call_on_many_files_is_given_all_its_time_and_none_of_their_names(self):
        run = stored("syscalls")
        call = run["profile"]["activities"][0] | {"name": "read", "bytes": None}
        for times, words in (([0.1, 0.1, 0.1], "300 ms go to read."), ([0.3], "300 ms go to read on /0."),
                             ([0.2, 0.1], "300 ms go to read, mostly on /0.")):
            run["profile"]["activities"] = [call | {"target": f"/{i}", "seconds": s} for i, s in enumerate(times)]
            self.assertEqual(first(run)["evidence"][0], words)

    def test_no_part_is_above_the_whole(self):
        run = stored("branch-mispredict")
        for site in hot_loop(run)["sites"]:
            site.get("branch", {}).update(landing_s=1.45 * run["profile"]["own_s"])
        self.assertNotRegex(explain(run, "-v"), r"(?!100)\d{3}% of")

    def test_a_figure_that_is_missing_or_impossible_is_not_printed(self):
        for name, change in (("store-throughput", lambda run: hot_loop(run).update(stores=None)),
                             ("memory-bandwidth", lambda run: set_pace(run, 0)),
                             ("memory-latency", lambda run: accesses(run)[0].update(first_touches=10))):
            run = stored(name)
            change(run)
            self.assertNotRegex(" ".join(map(said, findings(run).values())), r"\b(nan|inf|1000%)", name)

    def test_shares_add_up(self):
        run = stored("divider")
        run["profile"]["loops"].append(hot_loop(stored("cache-conflict")))
        self.assertTrue(0.5 < sum(finding["share"] for finding in findings(run).values()) <= 1.02)

    def test_a_loop_has_one_unhindered_pace(self):
        run = stored("divider")
        hot_loop(run)["model"].update(chain=20, divider=40, hazards=40, mispredicts=40)
        set_pace(run, 40)
        paces = re.findall(r"about (\S+) would do", " ".join(map(said, findings(run).values())))
        self.assertEqual(paces, ["1", "1"])

    def test_running_totals_never_fall(self):
        run = stored("divider")
        hot_loop(run)["model"] = {"issue": 3, "chain": 0, "divider": 9, "hazards": 8, "mispredicts": 10}
        self.assertRegex(explain(run, "-v"), r"% +\S+ +3 +3 +9 +9 +10 ")

    def test_a_string_instruction_has_no_ipc(self):
        run = stored("divider")
        self.assertIn("IPC", explain(run, "-v"))
        set_pace(run, 50000)
        hot_loop(run)["bulk_s"] = hot_loop(run)["seconds"]
        self.assertNotIn("IPC 0", explain(run, "-v"))


class Machine(unittest.TestCase):
    def test_a_mask_is_blamed_only_if_it_is_full(self):
        run = stored("cpu-starved")
        run["machine"].update(threads=8, allowed_threads=4)
        run["machine"]["during"]["other_cpus"] = 0
        self.assertNotIn("affinity", said(first(run)))
        run["machine"]["allowed_threads"] = 1
        self.assertIn("affinity", said(first(run)))

    def test_a_sibling_is_mentioned_only_where_it_matters(self):
        for name, mentioned in ("divider.fixed", True), ("memory-latency", False), ("waiting", False):
            with self.subTest(name):
                run = stored(name)
                run["machine"].update(issue_width=6, cores=2, threads=2, architecture="x86_64")
                run["machine"]["during"].update(nops_per_cycle=3, seconds=1)
                if mentioned:
                    hot_loop(run)["sequential"] = 0
                self.assertEqual("sibling" in " ".join(diagnosed(run)["warnings"]), mentioned)


class Kinds(unittest.TestCase):
    def test_a_conflict_within_l2(self):
        run = stored("cache-conflict")
        for access in accesses(run):
            access.update(stride=1024, reuse_bytes=48 << 10, crowded_bytes=384 << 10, footprint_bytes=24 << 10)
        self.assertEqual(first(run)["cause"], "cache-conflict")

    def test_aliasing_that_follows_from_a_conflict(self):
        run = stored("cache-conflict")
        run["profile"]["costs"]["alias"] = 5
        hot_loop(run)["model"].update(hazards=30, mispredicts=30)
        for access in accesses(run):
            access["aliased"] = 1
        self.assertEqual(list(findings(run)), ["cache-conflict"])

    def test_a_sum_down_columns(self):
        run = stored("dependency-chain")
        for site in hot_loop(run)["sites"]:
            site["operation"] = "float-add"
        self.assertEqual(first(run)["cause"], "dependency-chain")
        column = next(site for site in hot_loop(stored("sparse-access"))["sites"] if site.get("access"))
        column["access"].update(stride=1600, bytes=4, first_touches=0.06, repeats=0, used_bytes=60)
        hot_loop(run)["sites"].append({**column, "held_s": 0, "chain_cycles": 0})
        self.assertEqual(first(run)["cause"], "sparse-access")
        self.assertIn("swap the loops", first(run)["advice"])

    def test_a_library_call_for_each_byte(self):
        for function, found in ("fread", True), ("std::istream::get", True), ("sin", False):
            run = stored("call-overhead")
            loop = hot_loop(run)
            loop["instructions"] = 140
            run["hot_paths"] = [{"seconds": loop["seconds"], "kernel_s": 0, "waiting_s": 0, "brief_s": 0,
                                 "where": loop["call"], "under": function}]
            self.assertEqual("call-overhead" in findings(run), found, function)

    def test_a_string_function_for_each_byte(self):
        for instructions, found in (35, True), (400, False):
            run = stored("call-overhead")
            loop = hot_loop(run)
            loop.update(instructions=instructions * loop["calls"], verified=0)
            run["hot_paths"] = [{"seconds": loop["seconds"], "kernel_s": 0, "waiting_s": 0, "brief_s": 0,
                                 "where": loop["call"], "under": "strchr"}]
            self.assertEqual(findings(run).get("call-overhead", {}).get("confidence"), "likely" if found else None)

    def test_a_branch_on_unknown_values_needs_a_slow_loop(self):
        for cycles, found in (14, True), (6, False), (3, False), (None, False):
            run = stored("branch-mispredict")
            set_pace(run, cycles)
            model = hot_loop(run)["model"]
            model["mispredicts"] = model["hazards"]
            for branch in filter(None, (site.get("branch") for site in hot_loop(run)["sites"])):
                branch.update(mispredicted=0, guessed=1, lesser_side_s=0.04 * branch["landing_s"])
            self.assertEqual("branch-mispredict" in findings(run), found)

    def test_prefetching_is_offered_until_the_misses_overlap(self):
        for cycles, offered in (300, True), (25, False):
            run = stored("memory-latency")
            set_pace(run, cycles)
            for access in accesses(run):
                access.update(chained=0, overlap=30)
            self.assertEqual(findings(run)["memory-latency"]["advice"].startswith("prefetch"), offered)

    def test_a_loop_that_prefetches_is_not_told_to(self):
        for cycles, cause, advice in (25, "memory-bandwidth", "fetch fewer"), (300, "memory-latency", "further ahead"):
            run = stored("memory-latency")
            set_pace(run, cycles)
            load = next(site for site in hot_loop(run)["sites"] if site.get("access"))
            hot_loop(run)["sites"].append({**load, "operation": "prefetch", "held_s": 0,
                                           "access": dict(load["access"])})
            load["access"].update(first_touches=0.05, chained=0)
            self.assertEqual(first(run)["cause"], cause)
            self.assertIn(advice, first(run)["advice"])


if __name__ == "__main__":
    unittest.main()
