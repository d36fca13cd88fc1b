"""annotate, and report's --branches, --mem and --c2c, on made-up samples of known x86-64 code."""
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import host
import perf_data as perf
from perf_data import Event, Recording

CPUWHY = os.path.abspath(os.environ["CPUWHY"])
PATIENT = os.path.abspath(os.path.join(os.environ["G_TEST_BUILDDIR"], "patient"))
SOURCE = Path(__file__).resolve().parent / "annotate/listed.c"
BASE, HEAP, INTERVAL = 0x400000, 0x7f0000000000, 250_000
ZERO_SET, ZERO_CLEAR = 0x242, 0x202
MISPREDICTED, PREDICTED = 1, 2
LOAD, STORE, HIT = 2, 4, 2 << 5
L1, L3, RAM = (HIT | 1 << bit + 5 for bit in (3, 6, 7))
NO_SNOOP, HITM, PEER = 2 << 19, 16 << 19, 2 << 38


def setUpModule():
    host.require("x86_64")


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.source = Path(shutil.copy(SOURCE, self.folder))
        self.program = self.folder / "listed"
        self.build()
        self.code = subprocess.check_output(["objdump", "-d", "-Mintel", self.program], text=True)
        symbols = subprocess.check_output(["nm", self.program], text=True)
        self.counters = int(re.search(r"(\w+) B counters", symbols)[1], 16)

    def build(self, *flags):
        subprocess.run(["cc", "-O1", "-g", "-no-pie", "-Wl,--build-id", *flags, self.source, "-o", self.program],
                       check=True)

    def at(self, function, mnemonic):
        body = self.code.split(f"<{function}>:\n")[1].split("\n\n")[0]
        return int(re.search(rf"(\w+):\t.*\t{mnemonic}\b", body)[1], 16)

    def recording(self, *events):
        recording = Recording(*(events or [Event()]))
        for pid in 1, 2:
            recording.map(pid, BASE, 0x2000, self.program, perf.build_id(self.program))
            recording.map(pid, HEAP, 1 << 30, "[heap]", protection=3)
        return recording

    def samples(self, *addresses, event=None, **fields):
        recording = self.recording(event or Event())
        for address in addresses:
            recording.sample(address, **fields)
        return recording

    def cpuwhy(self, *words, source, status=0):
        path = source.write(self.folder / "perf.data") if isinstance(source, Recording) else source
        done = subprocess.run([CPUWHY, *words, "-i", path], capture_output=True, text=True, timeout=120)
        self.assertEqual(done.returncode, status, done.stderr)
        return " ".join(done.stderr.split()) if status else done.stdout

    def document(self, *words, source):
        return json.loads(self.cpuwhy(*words, "--json", source=source))

    def listing(self, source, *words):
        return self.document("annotate", *words, source=source)["annotation"]["instructions"]

    def shares(self, source):
        return {row["text"].split()[0]: row["share"] for row in self.listing(source) if row["share"]}

    def warnings(self, source, *words):
        return " ".join(self.document("annotate", *words, source=source)["warnings"])


class Blame(Case):
    def test_only_imprecise_samples_move_back(self):
        for event, misc, blamed in [(Event(), 0, "mov"), (Event(precise=3), 0, "mov"), (Event(perf.HARDWARE), 0, "mov"),
                                    (Event(perf.HARDWARE, precise=1), 0, "mov"), (Event(config=2), 0, "add"),
                                    (Event(perf.HARDWARE, precise=2), 0, "add"), (Event(11), perf.EXACT_IP, "add")]:
            recording = self.samples(self.at("walk", "add"), event=event, misc=perf.USER_MODE | misc)
            self.assertEqual(self.shares(recording), {blamed: 1})

    def test_a_loops_head_is_reached_from_its_end(self):
        recording = self.samples(self.at("walk", "mov"), self.at("walk", "jne"))
        self.assertEqual(self.shares(recording), {"dec": 0.5, "jnz": 0.5})

    def test_fused_loads_strings_and_calls(self):
        recording = self.samples(*(self.at("walk", name) for name in ("inc", "inc", "rep", "ret")))
        self.assertEqual(self.shares(recording), {"cmp": 0.5, "rep": 0.25, "call": 0.25})


class Listing(Case):
    def test_loops_have_arrows_and_calls_have_names(self):
        text = self.cpuwhy("annotate", source=self.samples(self.at("walk", "add")))
        self.assertRegex(text, r"100.0% ┌> +\w+ +mov rdx, \[rdi\]")
        self.assertRegex(text, r"└─ +\w+ ↑ jnz")
        self.assertRegex(text, r"call \w+ <bump>")
        self.assertIn("mov (%rdi), %rdx", self.cpuwhy("annotate", "-M", "att", source=self.folder / "perf.data"))

    def test_a_jump_back_from_a_rare_block_is_no_loop(self):
        self.assertFalse(any(row["closes_loop"] for row in self.listing(self.samples(self.at("aside", "ret")))))

    def test_cold_parts_fold(self):
        recording = self.samples(self.at("lengthy", "dec"))
        self.assertEqual(re.findall(r"\.\.\. (\d+) instr", self.cpuwhy("annotate", source=recording)), ["97", "98"])
        self.assertEqual(self.cpuwhy("annotate", "-v", source=recording).count(" inc rax"), 100)

    def test_source_is_shown_unless_newer_or_missing(self):
        recording = self.samples(self.at("outer", "ret"))
        self.assertRegex(self.cpuwhy("annotate", source=recording),
                         r"in scale +return value \* counters.*\n.*<counters\+8>")
        os.utime(self.source, (2e9, self.program.stat().st_mtime + 5))
        self.assertIn("newer than the binary", self.warnings(recording))
        self.assertNotIn("return value", self.cpuwhy("annotate", source=recording))
        self.source.unlink()
        self.assertIn("cannot be read", self.warnings(recording))

    def test_a_saved_listing_is_shown_again(self):
        saved = self.folder / "listing.json"
        text = self.cpuwhy("annotate", "--save", saved, source=self.samples(self.at("walk", "add")))
        self.program.unlink()
        self.assertEqual(self.cpuwhy("annotate", source=saved), text)


class Choice(Case):
    def chosen(self, source, *words):
        return self.document("annotate", *words, source=source)["annotation"]["where"]["function"]

    def test_by_heat_name_address_and_inlined_name(self):
        recording = self.samples(self.at("walk", "add"), self.at("walk", "add"), self.at("outer", "imul"))
        self.assertEqual(self.chosen(recording), "walk")
        for name in "outer", "scale", f"listed+{self.at('outer', 'ret'):#x}":
            self.assertEqual(self.chosen(recording, name), "outer")
        self.assertIn("hottest are walk (66.7%), outer", self.cpuwhy("annotate", "wlak", source=recording, status=2))

    def test_an_ambiguous_name_lists_addresses(self):
        recording = self.samples(self.at("walk", "add"))
        other = self.folder / "other"
        subprocess.run(["cc", "-no-pie", "-Wl,--build-id", self.source, "-o", other], check=True)
        recording.map(3, BASE, 0x2000, other, perf.build_id(other))
        recording.sample(self.at("walk", "add"), pid=3)
        address = re.search(r"walk at (other\S+)", self.cpuwhy("annotate", "walk", source=recording, status=2))[1]
        where = self.document("annotate", address, source=recording)["annotation"]["where"]
        self.assertEqual(where["module"], str(other))

    def test_events(self):
        recording = self.recording(Event(), Event(config=2))
        recording.sample(self.at("walk", "add"))
        recording.sample(self.at("peek", "mov"), event=1)
        self.assertIn("page-faults", self.warnings(recording))
        self.assertEqual(self.chosen(recording, "-e", "page-faults"), "peek")
        self.assertIn("only of cpu-clock", self.cpuwhy("annotate", "-e", "cycles", source=recording, status=2))

    def test_stripped_changed_and_missing_binaries(self):
        recording = self.samples(self.at("walk", "add"))
        subprocess.run(["strip", self.program], check=True)
        self.assertEqual(self.shares(recording), {"mov": 1})
        self.assertIn("is stripped", self.cpuwhy("annotate", "walk", source=recording, status=2))
        self.build("-O0")
        for words in [], ["walk"]:
            self.assertIn("has changed", self.cpuwhy("annotate", *words, source=recording, status=2))
        self.program.unlink()
        self.assertIn("is missing", self.cpuwhy("annotate", source=recording, status=2))


class SavedRun(Case):
    def saved(self, loop):
        where = {"function": "walk", "module": str(self.program), "offset": hex(self.at("walk", "xor"))}
        profile = {"own_s": 1, "functions": [{"where": where, "seconds": 1}], "loops": [loop],
                   "modules": [{"path": str(self.program), "build_id": perf.build_id(self.program).hex()}]}
        path = self.folder / "run.json"
        path.write_text(json.dumps({"format": 1, "profile": profile}))
        return path

    def site(self, mnemonic, operation, held_s, **more):
        return {"where": {"module": str(self.program), "offset": hex(self.at("walk", mnemonic))},
                "operation": operation, "held_s": held_s, **more}

    def test_an_older_run_has_only_sites(self):
        saved = self.saved({"sites": [self.site("mov", "move", 0.5, access={"stride": 4096}),
                                      self.site("cmp", "simple", 0.25),
                                      self.site("je", "branch", 0.25, branch={"taken": 0.5, "mispredicted": 0.4})]})
        self.assertEqual(self.shares(saved), {"mov": 0.5, "cmp": 0.25})
        self.assertEqual([row["notes"] for row in self.listing(saved) if row["notes"]],
                         [["stride 4,096"], ["50% taken", "40% mispredicted"]])
        self.assertIn("25% of this function's time on no instruction", self.warnings(saved))
        self.build("-O0")
        self.assertIn("has changed", self.cpuwhy("annotate", source=saved, status=2))

    def test_samples_that_no_replay_moved_are_moved(self):
        times = [{"offset": hex(self.at("walk", "add")), "sampled_s": 0.75},
                 {"offset": hex(self.at("walk", "jne")), "sampled_s": 0.25, "traced": True},
                 {"offset": hex(self.at("walk", "dec")), "moved_s": 0.25, "traced": True}]
        saved = self.saved({"times": [{"module": str(self.program), "instructions": times}]})
        self.assertEqual(self.shares(saved), {"mov": 0.75, "dec": 0.25})

    @host.needs("ptrace")
    def test_the_main_job_saves_what_is_needed(self):
        saved = self.folder / "run.json"
        subprocess.run([CPUWHY, "--save", saved, "--", PATIENT, "stride", "0.5"], check=True, capture_output=True)
        rows = self.listing(saved)
        self.assertTrue(any(row["sampled_share"] for row in rows))
        self.assertTrue(any(note.startswith("stride") for row in rows for note in row["notes"]))


class Hardware(Case):
    def accesses(self, *accesses, count=20):
        recording = self.recording(Event(perf.RAW, fields=perf.ADDR | perf.WEIGHT | perf.DATA_SRC, precise=2))
        for _ in range(count):
            for tid, code, offset, source, weight in accesses:
                recording.sample(self.at(*code), tid=tid, address=self.counters + offset, source=source, weight=weight)
        return recording

    def test_branches(self):
        skip, lap = (self.at("walk", "je"), self.at("walk", "dec")), (self.at("walk", "jne"), self.at("walk", "mov"))
        stack = [(*lap, PREDICTED | 6 << 4), (*lap, PREDICTED | 2 << 4), (*skip, MISPREDICTED), (*lap, PREDICTED),
                 (0, 0, 0)]
        event = Event(perf.HARDWARE, fields=perf.BRANCH_STACK, branches=perf.ANY_BRANCH)
        recording = self.samples(*[lap[1]] * 10, event=event, branches=stack)
        profile = self.document("report", "--branches", source=recording)["branch_profile"]
        self.assertEqual((profile["taken"], profile["mispredicted"]), (40, 10))
        self.assertEqual([(row["from"]["offset"], row["taken"], row["cycles"]) for row in profile["hottest"]],
                         [(hex(lap[0]), 30, 4), (hex(skip[0]), 10, None)])
        self.assertEqual([row["from"]["offset"] for row in profile["worst"]], [hex(skip[0])])
        self.assertIn(["50% taken", "100% mispredicted when taken"], [row["notes"] for row in self.listing(recording)])
        unjudged = self.samples(lap[1], event=event, branches=[(*lap, 0)])
        self.assertIn("does not say", self.cpuwhy("report", "--branches", source=unjudged))

    def test_latency_by_line(self):
        recording = self.accesses((1, ("outer", "imul"), 8, LOAD | RAM, 300), (1, ("outer", "imul"), 8, LOAD | L1, 0),
                                  (1, ("peek", "mov"), 0, LOAD | L3, 100), (1, ("peek", "dec"), 0, 1, 0))
        line = self.document("report", "--mem", source=recording)["access_profile"]["lines"][0]
        self.assertEqual((line["where"]["function"], line["data"]), ("scale", "counters"))
        self.assertEqual((line["loads"], line["share"], line["latency_cycles"]), (40, 0.75, 300))
        self.assertEqual({use["level"] for use in line["levels"]}, {"l1", "dram"})

    def test_contended_loads(self):
        peek, bump, store = ("peek", "mov"), ("bump", "lock"), ("maybe", "mov")
        for accesses, sharing in [
            ([(1, bump, 0, LOAD | L3 | HITM, 90), (5, bump, 8, LOAD | L3 | HITM, 90)], ["false-sharing"]),
            ([(1, peek, 4, LOAD | L3 | HITM, 90), (5, store, 0, STORE | L1, 0)], ["true-sharing"]),
            ([(1, peek, 8, LOAD | L3 | PEER, 90), (5, store, 0, STORE, 0)], ["false-sharing"]),
            ([(1, peek, 0, LOAD | L3 | PEER, 90), (5, peek, 0, LOAD | L3 | PEER, 90)], ["unknown"]),
            ([(1, bump, 0, LOAD | L1 | NO_SNOOP, 20), (5, bump, 8, LOAD | L1 | NO_SNOOP, 20)], []),
        ]:
            run = self.document("report", "--c2c", source=self.accesses(*accesses))
            self.assertEqual([line["sharing"] for line in run["contention"]["lines"]], sharing)
            self.assertEqual([found["cause"] for found in run["findings"]],
                             [kind for kind in sharing if kind != "unknown"])

    def test_a_file_that_lacks_the_data_gets_the_command(self):
        calls = Event(perf.HARDWARE, fields=perf.BRANCH_STACK, branches=perf.CALL_STACK)
        recording = self.samples(self.at("walk", "add"), event=calls, branches=[(BASE, BASE, 0)])
        for view, flag in ("--branches", "-b"), ("--mem", "-d"), ("--c2c", "-d"):
            self.assertIn(f"cpuwhy record {flag} -- CMD", self.cpuwhy("report", view, source=recording, status=2))


class Registers(Case):
    def threads(self, first, second, count=400, cpus=(0, 1), gap=INTERVAL, pids=(1, 1), recording=None):
        """Each thread is a function from the number of its sample to that sample's address and registers."""
        recording = recording or self.recording(Event(fields=perf.REGS_USER | (perf.CPU if cpus else 0)))
        for number in range(count):
            for which, thread in enumerate((first, second)):
                ip, registers = thread(number)
                recording.sample(ip, pid=pids[which], tid=pids[which] + 10 * which, cpu=cpus[which] if cpus else 0,
                                 time=10**9 + number * gap + which * gap // 3, **registers)
        return recording

    def after(self, function, offset, **registers):
        sample = self.at(function, "dec"), {"di": self.counters + offset, **registers}
        return lambda number: sample

    def causes(self, *threads, **how):
        run = self.document("report", "--c2c", source=self.threads(*threads, **how))
        return [found["cause"] for found in run["findings"]]

    def test_a_line_has_its_variable_offsets_and_threads(self):
        run = self.document("report", "--c2c", source=self.threads(self.after("bump", 64), self.after("peek", 72)))
        [line] = run["contention"]["lines"]
        self.assertEqual((line["data"], line["sharing"]), ("counters", "false-sharing"))
        self.assertEqual([(use["offset"], use["bytes"], use["data"], use["thread"], use["writes"])
                          for use in line["accesses"]],
                         [(0, 8, "counters+64", 1, True), (8, 8, "counters+72", 11, False)])

    def test_a_saved_report_is_explained_but_not_annotated(self):
        saved = self.folder / "report.json"
        recording = self.threads(self.after("bump", 0), self.after("bump", 8))
        self.cpuwhy("report", "--c2c", "--save", saved, source=recording)
        explained = subprocess.check_output([CPUWHY, "explain", saved], text=True)
        self.assertIn("in counters: false sharing", explained)
        self.assertIn("1. False sharing", explained)
        self.assertIn("is a saved report", self.cpuwhy("annotate", source=saved, status=2))

    def test_kinds(self):
        for cpus in (0, 1), None:
            self.assertEqual(self.causes(self.after("bump", 0), self.after("bump", 8), cpus=cpus), ["false-sharing"])
        self.assertEqual(self.causes(self.after("bump", 0), self.after("peek", 4)), ["true-sharing"])
        self.assertEqual(self.causes(self.after("bump", 0), self.after("bump", 64)), [])
        self.assertEqual(self.causes(self.after("peek", 0), self.after("peek", 0)), [])

    def test_threads_that_share_a_cpu_or_no_memory_lose_nothing(self):
        threads = self.after("bump", 0), self.after("bump", 8)
        self.assertEqual(self.causes(*threads, cpus=(0, 0), gap=2 * INTERVAL), [])
        self.assertEqual(self.causes(*threads, cpus=None, gap=2 * INTERVAL), [])
        self.assertEqual(self.causes(*threads, pids=(1, 2)), [])

    def test_processes_share_a_mapping_at_any_address(self):
        recording = self.recording(Event(fields=perf.REGS_USER))
        for pid in 1, 2:
            recording.map(pid, pid << 32, 4096, "/dev/shm/ring", inode=7, protection=3, shared=True)
        threads = (self.after("bump", 0, di=pid << 32) for pid in (1, 2))
        self.assertEqual(self.causes(*threads, pids=(1, 2), recording=recording), ["true-sharing"])

    def test_long_turns_and_rare_writes_are_not_contention(self):
        def in_turns(phase, length):
            here, away = self.after("bump", 0), self.after("bump", 0, di=HEAP + 64 * phase)
            return lambda number: (here if number % length * 2 // length == phase else away)(number)
        self.assertEqual(self.causes(in_turns(0, 8), in_turns(1, 8)), [])
        write, read = self.after("bump", 8), self.after("peek", 0)
        self.assertEqual(self.causes(lambda number: (read if number % 100 else write)(number), read, count=2000), [])

    def test_hits_are_not_blamed_on_a_few_writes(self):
        write, read = self.after("bump", 8), self.after("peek", 0)
        recording = self.threads(lambda number: (read if number % 25 else write)(number), read, count=2000)
        self.assertLess(self.document("report", "--c2c", source=recording)["contention"]["false_share"], 0.25)

    def test_tasks_that_change_threads_share_falsely(self):
        slots = self.after("bump", 0), self.after("bump", 8)
        threads = [lambda number, own=own: slots[(number // 50 + own) % 2](number) for own in (0, 1)]
        self.assertEqual(self.causes(*threads), ["false-sharing"])

    def test_the_flags_say_whether_a_store_was_skipped(self):
        for flags, causes in (ZERO_CLEAR, ["false-sharing"]), (ZERO_SET, []):
            self.assertEqual(self.causes(self.after("maybe", 0, flags=flags), self.after("peek", 8)), causes)

    def test_a_hot_line_outlasts_a_flood_of_others(self):
        chance, ip = random.Random(1), self.at("bump", "dec")

        def flooding(offset):
            return lambda _: (ip, {"di": self.counters + offset if chance.random() < 0.2
                                   else HEAP + chance.randrange(1 << 30)})
        run = self.document("report", "--c2c", source=self.threads(flooding(0), flooding(8), count=50_000))
        [line] = run["contention"]["lines"]
        self.assertAlmostEqual(line["share"], 0.2, delta=0.02)

    def test_a_changed_binary_is_not_decoded(self):
        recording = self.threads(self.after("bump", 0), self.after("bump", 8))
        self.build("-O0")
        self.assertIn("has changed", self.cpuwhy("report", "--c2c", source=recording, status=2))


if __name__ == "__main__":
    unittest.main()
