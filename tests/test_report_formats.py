"""Every form of perf.data gives the same answer, and a bad one gives a clear one."""
import gzip
import json
import struct
import unittest

from perf_data import (CALLCHAIN, CPU, DIRECTORY, GROUP_WITH_IDS, HARDWARE, ID, IDENTIFIER, IN_USER, PERIOD, RAW, READ,
                       STREAM_ID, ZSTD_START, BY_EXEC, Event, Recording, compressed, record, words, zstd_block)
from report_case import Case, rows, totals

EXPECTED = [("cycles", 30, 3000), ("instructions", 10, 70)]


def two_events(**options):
    recording = Recording(Event(HARDWARE, 0, period=100, **options), Event(HARDWARE, 1, period=7, **options))
    recording.map(1, 0x1000, 0x1000, "/gone/app")
    for i in range(40):
        recording.sample(0x1100, time=1 + i, event=i % 4 == 3)
    return recording


class Forms(Case):
    def check(self, recording):
        run = self.report(recording, "--sort", "dso")
        self.assertEqual((totals(run), rows(run, "library")), (EXPECTED, {"/gone/app": 30}))
        return run

    def test_attribute_sizes(self):
        for size in 64, 72, 80, 96, 104, 112, 120, 128, 136, 256:
            with self.subTest(size):
                self.check(two_events(size=size))
                self.check(two_events(size=size).piped())

    def test_ids_in_the_middle_and_no_periods(self):
        self.check(two_events(fields=ID | STREAM_ID | CPU, without=IDENTIFIER | PERIOD, timed=True))

    def test_standard_input(self):
        for data in two_events().piped(), two_events().whole():
            for command in ["report", "-i", "-"], ["report"], ["explain", "-"]:
                self.assertEqual(totals(json.loads(self.text(*command, "--json", piped=data))), EXPECTED)

    def test_records_that_span_compressed_pieces(self):
        for kind in 81, 83:
            recording = two_events()
            data = b"".join(recording.records)
            stream = ZSTD_START + b"".join(zstd_block(data[at:at + 101]) for at in range(0, len(data), 101))
            recording.records = compressed(stream, 37, kind)
            self.check(recording)
            self.check(recording.piped())

    def test_payloads_are_skipped_and_leave_records_unaligned(self):
        recording = two_events()
        recording.records.insert(5, record(71, words(300_001, 0, 0, 0, 0)) + b"\x09" * 300_001)
        recording.records.insert(9, record(66, struct.pack("<I", 16)) + b"\x09" * 16)
        recording.records.insert(12, record(99, b"from a later perf"))
        self.assertWarns(self.check(recording), "A hardware trace of 293 KiB was skipped")
        self.check(recording.piped())

    def test_directory(self):
        recording = two_events(timed=True)
        recording.map(1, 0x1000, 0x1000, "/gone/later", time=100)
        recording.sample(0x1100, time=101)
        records, recording.records = recording.records, [record(82)]
        recording.features[DIRECTORY] = words(1)
        (self.folder / "threads").mkdir()
        self.save(recording, "threads/data")
        self.save(b"".join(records[-2:]), "threads/data.0")
        self.save(b"".join(records[:-2]), "threads/data.1")
        self.assertEqual(rows(self.report("threads", "--sort", "dso"), "library"), {"/gone/app": 30, "/gone/later": 1})
        self.assertIn("41 samples", self.text("explain", "threads"))
        self.assertIn("give the directory", self.cpuwhy("report", "threads/data").stderr)

    def test_event_names(self):
        named = Recording(Event(name="sched:sched_switch"), Event(name="cpu_core/cycles/u"))
        for data in named.whole(), named.piped():
            self.assertEqual(self.text("report", "--events", self.save(data)),
                             "sched:sched_switch\ncpu_core/cycles/u\n")
        nameless = Recording(Event(HARDWARE, 8 << 32 | 5, precise=2), Event(RAW, 0xc4), Event(3, 0x10002))
        self.assertEqual(self.text("report", "--events", self.save(nameless)).split(),
                         ["branch-misses:pp", "rc4", "LLC-load-misses"])
        self.assertIn("config: 0xc4, sample_period: 250000, sample_type: IP|TID|TIME|PERIOD|IDENTIFIER",
                      self.text("report", "--events", "-v"))

    def test_leader_samples_for_its_group(self):
        recording = Recording(*(Event(HARDWARE, config, READ, read_format=GROUP_WITH_IDS) for config in (0, 1)))
        for readings in (100, 50), (300, 50), (350, 450):
            recording.sample(0x1100, readings=readings)
        self.assertEqual(totals(self.report(recording)), [("cycles", 3, 350), ("instructions", 2, 450)])

    def test_losses(self):
        recording = two_events()
        recording.add(2, 0, words(1, 12))
        recording.add(13, 0, words(12))
        recording.add(5, 0, words(0, 1, 1))
        run = self.check(recording)
        self.assertEqual(run["profile"]["lost_samples"], 12)
        self.assertWarns(run, "throttled")


class Order(Case):
    def test_a_mapping_from_another_cpu_comes_a_round_late(self):
        recording = Recording(Event(timed=True))
        recording.map(1, 0x1000, 0x1000, "/gone/old", time=1)
        recording.end_round()
        recording.sample(0x1100, time=10)
        recording.sample(0x1100, time=30)
        recording.end_round()
        recording.map(1, 0x1000, 0x1000, "/gone/new", time=20)
        recording.end_round()
        self.assertEqual(rows(self.report(recording, "-s", "dso"), "library"), {"/gone/old": 1, "/gone/new": 1})

    def test_fork_inherits_and_exec_forgets(self):
        recording = Recording(Event())
        recording.name(1, "sh")
        recording.map(1, 0x1000, 0x1000, "/gone/sh")
        recording.fork(1, 2)
        recording.fork(1, 3)
        recording.map(2, 0x1000, 0x100, "/gone/own")
        recording.name(3, "ls", misc=BY_EXEC)
        for pid, address in (1, 0x1000), (2, 0x1000), (2, 0x1100), (3, 0x1100):
            recording.sample(address, pid=pid)
        table = self.report(recording, "-s", "tgid,dso")["report"]["tables"][0]["rows"]
        self.assertEqual([(row["process"], row["command"], row["library"]) for row in table],
                         [(1, "sh", "/gone/sh"), (2, "sh", "/gone/own"), (2, "sh", "/gone/sh"), (3, "ls", "[unknown]")])


class BadFiles(Case):
    def test_cut_anywhere(self):
        recording = two_events(name="named")
        each = len(recording.records[-1])
        for data in recording.whole(), recording.piped(), recording.unfinished():
            first = data.index(recording.records[1])
            for length in [*range(0, first, 29), *range(first + 3, len(data), 16 * 9)]:
                with self.subTest(length):
                    done = self.cpuwhy("report", "--json", self.save(data[:length]))
                    if done.returncode and length < first:
                        self.assertRegex(done.stderr, r"^cpuwhy: perf.data: (it is empty|cut short)")
                        continue
                    run = json.loads(done.stdout)
                    self.assertEqual(sum(event[1] for event in totals(run)), min(max(length - first, 0) // each, 40))
                    self.assertWarns(run, "cut short")

    def test_killed_recorder(self):
        for tail in b"", bytes(5000):
            run = self.report(two_events().unfinished() + tail)
            self.assertEqual(totals(run), EXPECTED)
            self.assertWarns(run, "its recorder has not finished it")

    def test_damage_is_placed(self):
        recording = two_events(fields=CALLCHAIN)
        data = recording.whole()
        at = data.index(recording.records[7])
        for change, patch, cause in [(6, b"\x04\0", "a record claims a size of 4 bytes"),
                                     (6, b"\xf8\xff", "a record runs past the end of the data"),
                                     (6, b"\x18\0", "a sample is too short for its process id"),
                                     (0, b"text", "no record has the type"),
                                     (48, words(2**61), "a sample is too short for its call chain")]:
            damaged = data[:at + change] + patch + data[at + change + len(patch):]
            self.assertIn(f"perf.data: damaged at offset {at}: {cause}", self.refusal(damaged))

    def test_no_size_in_the_header_is_trusted(self):
        data = two_events().whole()
        for at in 8, 16, 24, 32, 40, 48, 120 + 128, 120 + 136:
            with self.subTest(at):
                self.assertRegex(self.refusal(data[:at] + words(2**63 + 8) + data[at + 8:]), r"damaged.* offset \d+")

    def test_other_files_are_refused_by_name(self):
        data = two_events().whole()
        for other, phrase in [(b"2ELIFREP" + data[8:], "big-endian"), (gzip.compress(data), "packed by gzip"),
                              (b"PERFFILE" + data[8:], "perf 3.3"), (b"cycles: 12\n" * 9, "not a perf.data file")]:
            self.assertIn(phrase, self.refusal(other))

    def test_damaged_compression(self):
        recording = two_events()
        recording.records = compressed(b"this is not zstd", 100)
        self.assertIn("zstd cannot expand it", self.refusal(recording))

    def test_a_small_file_cannot_expand_without_end(self):
        recording = two_events()
        filler = zstd_block(struct.pack("<IHH", 99, 0, 65000)) + zstd_block(b"\0", 64992)
        recording.records = compressed(ZSTD_START + filler * 8000, 60000)
        self.assertIn("expands to over 2000 times its size", self.refusal(recording))

    def test_forks_cannot_multiply_mappings_without_end(self):
        recording = Recording(Event())
        for i in range(2000):
            recording.map(1, 0x1000 * (i + 1), 0x1000, "/a")
        for pid in range(2, 2000):
            recording.fork(1, pid)
            recording.map(pid, 0x1000, 0x1000, "/b")
        self.assertIn("which is the limit", self.refusal(recording))

    def test_a_deep_stack_is_cut(self):
        recording = Recording(Event(fields=CALLCHAIN))
        recording.map(1, 0x1000, 0x1000, "/gone/app")
        recording.sample(0x1100, chain=[IN_USER] + [0x1100] * 5000)
        self.assertWarns(self.report(recording), "cut to their innermost 1,024 frames")


if __name__ == "__main__":
    unittest.main()
