"""A cause in the CPU costs what a model of the loop saves with its fix. The loops here are made to order."""
import copy
import json
import subprocess
import tempfile
import unittest
from pathlib import Path

import host
from stored_runs import (CPUWHY, accesses, branches, diagnosed, explain, findings, first, hot_loop, said, set_pace,
                         shares, stored)
from walks_case import Sampled

MIB = 1 << 20
STREAM = {"bytes": 8, "loads": True, "stores": False, "low": "0x10000000", "high": "0x50000000", "stride": 64,
          "first_touches": 1, "foreseeable": 1, "used_bytes": 64, "overlap": 32, "footprint_bytes": 1024 * MIB,
          "rare_share": 1, "pages": 1 << 18, "page_changes": 1 / 64}
SCATTERED = STREAM | {"stride": None, "foreseeable": 0, "used_bytes": 8, "page_changes": 1, "huge_share": 1}


def loop_of(*sites, issue=1, chain=1, divider=1, cycles=None, **costs):
    """A Run that is one loop. At its clock of 1 GHz, a line from DRAM takes 200 cycles, or 10 in a stream."""
    run = stored("divider")
    profile, loop = run["profile"], hot_loop(run)
    profile |= {"loops": [loop], "activities": [], "clock_hz": 1e9, "own_s": 1, "kernel_s": 0, "window_s": 1,
                "ready_s": 0, "blocked_s": 0}
    profile["costs"] |= {"dram_ns": 204, "load": 4, "dram_bytes_per_ns": 6.4, "miss_buffers": 20, "page_walk": 100,
                         "calibrated": ["page_walk"], "float_divide_interval": 5} | costs
    chain = max(chain, issue)
    model = {"issue": issue, "chain": chain} | dict.fromkeys(["divider", "hazards", "mispredicts"], max(chain, divider))
    loop |= {"seconds": 1, "traced_s": 1, "instructions": 3 * issue, "sequential": 0, "stores": 0, "model": model,
             "sites": [{"where": loop["where"], "operation": "move", "per_iteration": 1, "held_s": 0} | site
                       for site in copy.deepcopy(sites)]}
    set_pace(run, cycles)
    return run


def load(access, held_s=1, **changes):
    return {"access": access | changes, "held_s": held_s}


class Counterfactuals(unittest.TestCase):
    def test_a_chain_behind_a_slower_stream_costs_nothing(self):
        self.assertGreater(shares(loop_of(chain=4))["dependency-chain"], 0.6)
        found = shares(loop_of(load(STREAM), chain=4))
        self.assertEqual(list(found), ["memory-bandwidth"])
        self.assertAlmostEqual(found["memory-bandwidth"], 1 - 4 / 10, delta=0.03)

    def test_a_sum_of_reals_costs_all_that_it_adds_to_the_jump_back(self):
        addition = {"operation": "float-add", "chain_cycles": 2}
        self.assertAlmostEqual(shares(loop_of(addition, chain=2))["dependency-chain"], 0.5, delta=0.01)
        self.assertNotIn("dependency-chain", shares(loop_of(addition, issue=3, chain=4)))
        independent = loop_of(addition, chain=1.1)
        hot_loop(independent)["sequential"] = 1
        self.assertEqual(list(shares(independent)), ["not-vectorised"])

    def test_a_stream_behind_a_slower_chain_costs_nothing(self):
        self.assertEqual(list(shares(loop_of(load(STREAM), chain=40))), ["dependency-chain"])

    def test_a_chain_is_not_the_limit_where_the_divider_is_as_slow(self):
        found = shares(loop_of({"operation": "float-divide"}, chain=4, divider=5))
        self.assertEqual(list(found), ["divider"])
        self.assertAlmostEqual(found["divider"], 1 / 5, delta=0.01)

    def test_cycles_that_two_fixes_would_save_are_counted_once(self):
        found = shares(loop_of({"operation": "float-divide"}, chain=20, divider=40))
        self.assertEqual(found.keys(), {"divider", "dependency-chain"})
        self.assertLessEqual(sum(found.values()), 1 - 1 / 40)

    def test_vectors_do_not_help_a_loop_that_waits_for_memory(self):
        for sites, found in ([], True), ([load(STREAM)], False):
            run = loop_of(*sites)
            hot_loop(run)["sequential"] = 1
            self.assertEqual("not-vectorised" in shares(run), found)

    def test_a_miss_that_the_samples_deny_hides_nothing(self):
        found = shares(loop_of(load(SCATTERED, 0, chained=1), chain=6))
        self.assertEqual(list(found), ["dependency-chain"])
        self.assertGreater(found["dependency-chain"], 0.7)

    def test_a_miss_that_the_samples_confirm_gets_the_cycles_that_the_model_lacks(self):
        in_l2 = {"footprint_bytes": MIB / 4, "pages": 64, "chained": 1}
        self.assertGreater(shares(loop_of(load(SCATTERED, **in_l2), cycles=200))["memory-latency"], 0.9)
        self.assertLess(shares(loop_of(load(SCATTERED, 0.1, **in_l2), cycles=200))["memory-latency"], 0.15)

    def test_the_samples_may_be_behind_another_access_to_the_line(self):
        hit = {"first_touches": 0, "high": STREAM["low"]}
        found = shares(loop_of(load(SCATTERED, 0, chained=1), load(SCATTERED, **hit)))
        self.assertGreater(found["memory-latency"], 0.9)

    def test_time_beyond_the_model_has_no_cause(self):
        run = loop_of(chain=4, cycles=20)
        self.assertLess(first(run)["share"], 0.25)
        self.assertEqual(first(run)["confidence"], "possible")
        self.assertRegex(explain(run), r"No cause was found for about 8\d% of the time")
        self.assertNotIn("No cause", explain(loop_of(chain=8, cycles=8)))

    def test_a_small_gain_in_the_model_is_only_possible(self):
        self.assertEqual([first(loop_of(chain=chain))["confidence"] for chain in (1.6, 3)], ["possible", "likely"])

    def test_the_table_of_loops_has_the_misses(self):
        run = loop_of(load(SCATTERED, chained=1))
        self.assertAlmostEqual(hot_loop(diagnosed(run))["with_misses"], 200, delta=3)
        self.assertRegex(explain(run, "-v"), r" 1 +(19[7-9]|20[0-3]) ")

    def test_the_pace_shows_that_data_was_driven_from_l3(self):
        site = load(SCATTERED, chained=1, footprint_bytes=8 * MIB)
        for cycles, level in (60, "L3"), (190, "DRAM"):
            self.assertIn(f"mostly for {level}", said(first(loop_of(site, cycles=cycles))))

    def test_a_size_that_the_samples_outrange_is_a_lower_bound(self):
        for reach, bound in (8 * MIB, False), (128 * MIB, True):
            site = load(SCATTERED, chained=1, footprint_bytes=8 * MIB, reach_bytes=reach)
            self.assertEqual("8 MiB or more" in said(first(loop_of(site))), bound)

    def test_a_measured_reach_of_l3_counts(self):
        site = load(SCATTERED, chained=1, footprint_bytes=8 * MIB)
        self.assertIn("mostly for L3", said(first(loop_of(site))))
        self.assertIn("mostly for DRAM", said(first(loop_of(site, l3_bytes=2 * MIB))))


class Pages(unittest.TestCase):
    THIN = SCATTERED | {"footprint_bytes": MIB / 4, "pages": 4096 * 4, "huge_share": 0, "chained": 1}

    def test_huge_pages_are_offered_only_where_they_were_measured_to_help(self):
        for walk, offered in (0, True), (80, False):
            finding = first(loop_of(load(self.THIN), huge_page_walk=walk))
            self.assertEqual((finding["cause"], "use huge pages" in finding["advice"]), ("tlb-miss", offered))

    def test_a_tlb_that_the_hypervisor_understates_has_its_measured_size(self):
        for told, measured, used in (512, 3072, "3,072"), (2048, 3072, "2,048"), (None, 1365, "1,365"):
            run = loop_of(load(self.THIN), tlb_entries=measured)
            run["machine"]["stlb_entries"] = told
            self.assertIn(f"holds about {used}", said(findings(run)["tlb-miss"]))

    def test_huge_pages_that_the_host_splits_still_miss_the_tlb(self):
        for walk, found in (0, False), (80, True):
            self.assertEqual("tlb-miss" in shares(loop_of(load(self.THIN, huge_share=1), huge_page_walk=walk)), found)

    def test_walks_and_data_keep_their_proportions_when_the_loop_is_slower_than_both(self):
        usual, slow = (shares(loop_of(load(self.THIN), cycles=cycles)) for cycles in (100, 2000))
        for found in usual, slow:
            self.assertGreater(found["tlb-miss"], 4 * found["memory-latency"])

    def test_a_chain_through_pages_that_the_tlb_holds_waits_for_its_second_level(self):
        site = load(self.THIN, pages=1000, footprint_bytes=64000)
        self.assertEqual(list(shares(loop_of(site, l2=14))), ["memory-latency"])
        found = findings(loop_of(site, l2=14, second_tlb=7, calibrated=["second_tlb"]))
        self.assertAlmostEqual(found["tlb-miss"]["share"], 7 / 18, delta=0.03)
        self.assertIn("second level, which adds 7 cycles", said(found["tlb-miss"]))

    def test_lines_that_lie_many_pages_apart_are_no_large_data(self):
        self.assertEqual(first(loop_of(load(self.THIN, reach_bytes=1024 * MIB)))["cause"], "tlb-miss")

    def test_the_walks_of_a_chase_through_full_pages_go_with_its_fix(self):
        found = findings(loop_of(load(SCATTERED, chained=1, huge_share=0)))
        self.assertEqual(list(found), ["memory-latency"])
        self.assertIn("Huge pages should save", said(found["memory-latency"]))


class Kinds(unittest.TestCase):
    def test_more_non_temporal_streams_than_buffers(self):
        for lines, cause in (4, "memory-bandwidth"), (16, "store-throughput"):
            store = load(STREAM, loads=False, stores=True, open_lines=lines)
            self.assertEqual(first(loop_of(store, write_buffers=8, partial_write=40))["cause"], cause)

    def test_an_address_from_vector_registers_is_judged_by_the_samples(self):
        for guessed, cause in (1, "memory-latency"), (0, "dependency-chain"):
            site = load(SCATTERED, stride=0, first_touches=0, reach_bytes=256 * MIB, guessed=guessed)
            self.assertEqual(first(loop_of(site, chain=20))["cause"], cause)

    def test_such_an_address_is_no_jump_beside_a_walk_down_a_column(self):
        unknown = load(SCATTERED, 0.6, stride=0, first_touches=0, reach_bytes=256 * MIB, guessed=1)
        column = load(STREAM, 0.4, stride=20000, used_bytes=8)
        self.assertEqual(list(shares(loop_of(unknown, column))), ["sparse-access"])

    def test_data_that_fits_l1_misses_only_in_a_replay_that_is_cold(self):
        for kib, found in (16, []), (256, ["sparse-access"]):
            site = load(STREAM, stride=520, used_bytes=8, high=hex(0x10000000 + kib * 1024), footprint_bytes=kib * 128,
                        pages=kib / 4)
            self.assertEqual(list(shares(loop_of(site))), found)

    def test_no_alignment_suits_all_the_taps_of_a_filter(self):
        vector = STREAM | {"bytes": 64, "first_touches": 0, "line_splits": 1}
        for apart, curable in (2, 1 / 4), (1 << 31, 1):
            taps = [load(vector, low=hex(0x10000010 + apart * tap), high=hex(0x10002000 + apart * tap - 64 * tap))
                    for tap in range(4)]
            run = loop_of(*taps, loads_per_cycle=2)
            hot_loop(run)["model"] |= {"hazards": 3, "mispredicts": 3}
            self.assertAlmostEqual(shares(run)["split-access"], curable * 2 / 3, delta=0.02)

    def test_a_branch_on_vector_registers_is_judged_by_the_outcomes_that_were_known(self):
        for rate, found in (0.5, True), (0, False):
            run = stored("branch-mispredict")
            model = hot_loop(run)["model"]
            model["mispredicts"] = model["hazards"] + 0.1 * rate * 20
            set_pace(run, None)
            for branch in branches(run):
                branch.update(guessed=0.9, mispredicted=0.1 * rate * (branch["mispredicted"] > 0.1))
            self.assertEqual(shares(run).get("branch-mispredict", 0) > 0.5, found)

    def test_a_sum_down_columns_that_miss(self):
        column = load(STREAM, 0.1, stride=20000, used_bytes=8, footprint_bytes=MIB / 8, pages=100)
        run = loop_of(column, {"operation": "float-add", "chain_cycles": 8}, chain=8)
        self.assertEqual(list(shares(run)), ["sparse-access"])

    def test_an_unrolled_stream_is_no_conflict(self):
        step = {"stride": 512, "footprint_bytes": 8 * MIB}
        self.assertEqual(first(loop_of(load(STREAM, **step)))["cause"], "cache-conflict")
        copies = [load(STREAM, 1 / 8, low=hex(0x10000000 + 64 * line), **step) for line in range(8)]
        self.assertEqual(first(loop_of(*copies))["cause"], "memory-bandwidth")

    def test_a_descent_that_often_steps_to_the_next_line_is_still_a_chain(self):
        finding = first(loop_of(load(SCATTERED, foreseeable=0.6, chained=0.2)))
        self.assertEqual(finding["cause"], "memory-latency")
        self.assertIn("Many addresses come from the miss before", said(finding))

    def test_a_binary_search_is_not_told_to_prefetch(self):
        for trips, told in (20, False), (5000, True):
            run = loop_of(load(SCATTERED, overlap=2), {"operation": "branch", "branch": {"mispredicted": 0.5}})
            hot_loop(run)["trips"] = trips
            self.assertEqual(first(run)["advice"].startswith("prefetch"), told)

    def test_a_way_out_that_is_never_taken_keeps_other_work_scalar(self):
        for runs_through, instructions, found in (True, 12, True), (False, 12, False), (True, 5, False):
            run = stored("not-vectorised")
            hot_loop(run).update(searches=True, runs_through=runs_through, instructions=instructions)
            self.assertEqual("after the loop" in " ".join(map(said, findings(run).values())), found)

    def test_a_store_to_a_shared_line_holds_up_other_accesses(self):
        hit = STREAM | {"stride": 0, "first_touches": 0}
        sharing = next(access["sharing"] for access in accesses(stored("false-sharing")) if access.get("sharing"))
        for stores, found in (True, True), (False, False):
            run = loop_of(load(hit, 0.1, stores=stores, sharing=sharing | {"share": 1}), load(hit, 0.7))
            self.assertEqual(shares(run)["false-sharing"] > 0.7, found)

    def test_a_shared_line_is_not_charged_for_the_misses_beside_it(self):
        sharing = next(access["sharing"] for access in accesses(stored("false-sharing")) if access.get("sharing"))
        shared = load(STREAM, 0, stride=0, first_touches=0, stores=True, sharing=sharing | {"share": 1})
        for held_s, cause in (0.8, "memory-latency"), (0.1, "false-sharing"):
            run = loop_of(shared, load(SCATTERED, held_s, chained=1), cycles=400, transfer_ns=400)
            self.assertEqual(first(run)["cause"], cause)

    def test_a_long_search_of_bytes_could_use_vectors(self):
        for width, trips, found in (1, 5000, True), (1, 20, False), (4, 5000, False):
            run = loop_of(load(STREAM, bytes=width, stride=width, first_touches=0.001, high="0x100003e7"))
            hot_loop(run).update(searches=True, sequential=1, trips=trips)
            told = " ".join(map(said, findings(run).values()))
            self.assertEqual(("memchr" in told, "about 1,000 in a row" in told), (found, found))
            self.assertNotIn("likely", [finding["confidence"] for finding in findings(run).values()])

    def test_a_stride_that_no_check_bears_out_gives_way_to_the_samples(self):
        for verified, held_s, found in (0, 0.9, True), (1, 0.9, False), (0, 0.1, False):
            run = loop_of(load(STREAM, held_s, stride=88, used_bytes=24, reach_bytes=256 * MIB), issue=60)
            hot_loop(run)["verified"] = verified
            self.assertEqual(shares(run).get("memory-latency", 0) > 0.5, found)

    def test_a_bound_allows_for_time_that_was_not_sampled(self):
        run = stored("syscalls")
        run["profile"]["own_s"] += 2 * run["profile"]["kernel_s"]
        self.assertLess(first(run)["gain_high"], 2)
        run["profile"]["unseen_s"] = run["profile"]["own_s"]
        self.assertIsNone(first(run)["gain_high"])

    def test_a_bound_allows_for_the_faults_of_the_same_data(self):
        for fault_s, bounded in (0, True), (1, False):
            run = loop_of(load(SCATTERED, chained=1))
            faults = next(use for use in stored("page-faults")["profile"]["activities"] if use["kind"] == "faulting")
            run["hot_paths"] = []
            run["profile"] |= {"activities": [faults | {"seconds": fault_s}], "kernel_s": 1, "window_s": 2}
            self.assertEqual(findings(run)["memory-latency"]["gain_high"] is not None, bounded)

    def test_prefetches_are_trusted_where_no_pace_says_otherwise(self):
        run = loop_of(load(SCATTERED, first_touches=0, reach_bytes=1024 * MIB),
                      load(SCATTERED, 0) | {"operation": "prefetch"})
        self.assertEqual(len(accesses(run)), 2)
        self.assertEqual(list(shares(run)), ["memory-bandwidth"])


@host.needs("sampling")
class Live(Sampled, unittest.TestCase):
    def profile(self, source, *flags):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "app.c").write_text(source)
            subprocess.run(["cc", "-O2", "-g", "-fno-tree-vectorize", "app.c", "-o", "app", *flags], cwd=folder,
                           check=True)
            subprocess.run([CPUWHY, "--save", "run.json", "--", "./app"], cwd=folder, capture_output=True, check=True)
            return json.loads(Path(folder, "run.json").read_text())

    def test_only_a_loop_that_ends_on_an_element_is_a_search(self):
        """A store of a byte may change the fields, so they are loaded again into the registers that held elements."""
        source = """struct span { unsigned char *from, *to, *end; };
            __attribute__((noipa)) void go(struct span *s) { for (long i = 0; TEST; i++) s->to[i] = s->from[i] * 3; }
            int main(void) {
                static unsigned char from[4001] = {[0 ... 3999] = 1}, to[4000];
                for (int i = 0; i < 150000; i++) go(&(struct span){from, to, from + 4000});
            }"""
        count = "i < s->end - s->from"
        for test, searches, runs_through in ((count, False, False), ("s->from[i]", True, False),
                                             (f"{count} && s->from[i] < 9", True, True)):
            loop = hot_loop(self.profile(source, f"-DTEST={test}"))
            self.assertEqual((loop["searches"], loop["runs_through"]), (searches, runs_through), test)

    def test_an_inlined_accessor_counts_for_the_line_that_uses_it(self):
        source = """static inline unsigned at(const unsigned *cells, unsigned long i) {
                return cells[INDEX];
            }
            int main(void) {
                static unsigned cells[1024], i;
                __asm__("" : : "r"(cells) : "memory");
                for (long step = 0; step < 60000000; step++) i = at(cells, i);
                return i;
            }"""
        for index, line in ("i * 3 + 1", 7), ("(i + 1) % 1000", 2):
            where = self.profile(source.replace("INDEX", index))["hot_paths"][0]["where"]
            self.assertEqual(where["line"], line, index)

    def test_a_thread_that_is_preempted_in_a_free_lock_does_not_wait_for_it(self):
        source = """#define _GNU_SOURCE
            #include <pthread.h>
            #include <sched.h>
            void *go(void *unused) {
                pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
                for (int i = 0; i < 20000000; i++) pthread_mutex_lock(&own), pthread_mutex_unlock(&own);
                return unused;
            }
            int main(void) {
                cpu_set_t one = {0};
                pthread_t other;
                CPU_SET(sched_getcpu(), &one);
                sched_setaffinity(0, sizeof one, &one);
                pthread_create(&other, 0, go, 0);
                pthread_join(other, go(0));
            }"""
        run = self.profile(source, "-pthread")
        self.assertIn("go", [(path.get("where") or {}).get("function") for path in run["hot_paths"]])
        self.assertNotIn("locked-out", [use["kind"] for use in run["profile"]["activities"]])


unittest.main()
