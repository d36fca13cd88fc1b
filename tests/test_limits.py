"""Input past a limit is refused by name, and input within it is read, both in 1 GB of address space."""
import json
import os
import resource
import shlex
import struct
import subprocess
import unittest
from pathlib import Path

import host
from fake_machine import CPU, MachineTest

CPUWHY = os.environ["CPUWHY"]
os.environ["ASAN_OPTIONS"] = "detect_leaks=0"  # past 2,048 interned names, GLib abandons a table on purpose
MIB = 1 << 20
TITLE = "Performance counter stats for 'a':\n"


def confine():
    if host.has("unsanitized_build"):
        resource.setrlimit(resource.RLIMIT_AS, (1_000_000 * 1024,) * 2)


def shell(line):
    done = subprocess.run(f'cpuwhy() {{ "$CPUWHY" "$@"; }}; {line}', shell=True, preexec_fn=confine, text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return done.returncode, done.stderr


def document(members):
    return '{"format": 1, ' + members + "}"


def many(item, count):
    return "[" + ",".join([item] * count) + "]"


class Limits(MachineTest):
    def file(self, text):
        path = self.scratch() / "input.json"
        path.write_text(text)
        return path

    def assert_refused(self, line, message):
        code, error = shell(line)
        self.assertIn(code, (2, 125), error)
        self.assertIn(message, error)

    def test_endless_input(self):
        for line, message in [("cpuwhy explain /dev/zero", "binary"),
                              ("yes | cpuwhy explain -", "64 MiB, and a file 512 MiB"),
                              ("tr '\\0' x </dev/zero | cpuwhy explain -", "64 MiB"),
                              ("yes '1.000000000  1,000      cycles' | cpuwhy explain -", "64 MiB"),
                              ("yes '1,000      cycles' | cpuwhy explain -", "1000 runs"),
                              ("yes '{\"format\": 1,' | cpuwhy explain -", "64 MiB"),
                              ("cpuwhy machine --cpuid /dev/zero", "64 MiB"),
                              ("yes | cpuwhy machine --cpuid -", "64 MiB"),
                              ("cpuwhy report /dev/zero", "not a perf.data file"),
                              ("cpuwhy list --tables /dev/zero", "regular file")]:
            with self.subTest(line):
                self.assert_refused(line, message)

    def test_a_recording_that_goes_on_in_zeroes_ends(self):
        recording = Path(__file__).resolve().parent / "fuzz/seeds/perf_data/group.data"
        self.assertEqual(shell(f"cat {shlex.quote(str(recording))} /dev/zero | cpuwhy report -"), (0, ""))

    def test_a_file_of_other_text_is_given_up(self):
        self.assert_refused(f"cpuwhy explain {self.file(chr(10) * 5_000_001)}", "5000000 lines")

    def test_an_endless_recording_is_refused_before_the_disk_fills(self):
        recording = shlex.quote(str(Path(__file__).resolve().parent / "fuzz/seeds/perf_data/group.data"))
        code, error = shell(f"cat {recording} /dev/zero | cpuwhy explain -")
        self.assertEqual(code, 2)
        self.assertRegex(error, "a piped recording may (have at most 2 GiB|take at most half of the free space)")

    def test_an_endless_stream_of_records_is_refused(self):
        records = self.scratch() / "records"
        records.write_bytes(struct.pack("<IHH65520x", 200, 0, 65528) * 256)
        start = shlex.quote(str(Path(__file__).resolve().parent / "fuzz/seeds/perf_data/group.data"))
        self.assert_refused(f"(cat {start}; while cat {records}; do :; done) | cpuwhy report -", "at most 2 GiB")

    def test_past_a_limit(self):
        for text, message in [(document('"a": ' + many("0", 30 * MIB)), "3000000 values"),
                              (document('"profile": {"loops": ' + many("{}", 200_000) + "}"), "3000000 values"),
                              (document('"a": ' + "[" * 100_000), "depth"),
                              (document('"job": "' + "a" * (MIB + 1) + '"'), "1 MiB"),
                              (document('"findings": ' + many('{"cause": "a"}', 2001)), "2000 entries"),
                              (document(f'"signal": {-2**63}'), "2^62"),
                              (TITLE + "".join(f"1      a_{event}\n" for event in range(4097)), "4096 events")]:
            with self.subTest(message):
                path = self.file(text)
                self.assert_refused(f"cpuwhy explain {path}", message)
                self.assert_refused(f"cat {path} | cpuwhy explain -", message)

    @host.needs("unsanitized_build")
    def test_just_within_the_limits(self):
        for text in [document('"warnings": ' + many('"twenty bytes a time"', 2_999_000)),
                     document('"profile": {"loops": ' + many("{}", 70_000) + "}"),
                     document('"job": "' + "a" * MIB + '"'),
                     document('"findings": ' + many('{"cause": "a"}', 2000)),
                     TITLE + "".join(f"1      a_{event}\n" for event in range(4096))]:
            with self.subTest(text[:40]):
                self.assertEqual(shell(f"cpuwhy explain --json {self.file(text)}"), (0, ""))

    def test_lists_of_events_and_tables(self):
        self.assert_refused("cpuwhy stat -e " + "cs," * 4097 + " true", "4096 events")
        metrics = [{"MetricName": f"m{number}", "MetricExpr": "1"} for number in range(4097)]
        self.assert_refused(f"cpuwhy list --tables {self.file(json.dumps(metrics))}", "4096 metrics")
        self.assert_refused(f"cpuwhy list --tables {self.file(many('{}', 2 * MIB))}", "3000000 values")

    def test_a_snapshot_with_huge_files(self):
        machine = self.server(cores=2).write({"proc/self/mountinfo": "\n" * 60 * MIB,
                                              f"{CPU}/intel_pstate/status": "a" * MIB})
        self.assertEqual(shell(f"cpuwhy machine --sysroot {machine.root}"), (0, ""))
        self.assertIsNone(machine.describe()["settings"]["pstate-mode"]["value"])


unittest.main()
