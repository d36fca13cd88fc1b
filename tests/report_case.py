"""What the tests of recordings share: a folder that is also the home, and a small program with known addresses."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import host
from perf_data import CALLCHAIN, CPU, IN_USER, Event, Recording, build_id

CPUWHY = os.path.abspath(os.environ["CPUWHY"])
BASE = 0x7f0000000000
SOURCE = """volatile int sink;
void *malloc(unsigned long size) { sink += size; return 0; }
void hot(void) { sink += 1; }
void cold(void) { sink += 2; }
void parse(void) { hot(); }
int main(void) { parse(); }
"""


class Program:
    """It is never run. Its addresses are its file offsets, so one mapping at BASE covers it."""

    def __init__(self, path, source=SOURCE, flags=(), compiler="gcc"):
        self.path = path
        path.with_suffix(".c").write_text(source)
        subprocess.run([compiler, "-g", "-O1", "-fno-inline", "-shared", "-fPIC", "-nostdlib", "-Wl,--build-id", *flags,
                        path.with_suffix(".c"), "-o", path], check=True)
        symbols = subprocess.check_output(["nm", "--defined-only", path], text=True).splitlines()
        self.at = {name: BASE + int(address, 16) + 1 for address, _, name in map(str.split, symbols)}

    def recording(self, *stacks, event=None):
        """Each stack is a count and "innermost ... outermost". The samples are 1 ms apart, from 100 s on."""
        recording = Recording(event or Event(fields=CALLCHAIN | CPU, period=1_000_000))
        recording.name(1, "app")
        recording.map(1, BASE, 1 << 20, self.path, build_id(self.path))
        for count, names in stacks:
            chain = [self.at[name] for name in names.split()]
            for _ in range(count):
                time = 10**11 + (len(recording.records) - 2) * 10**6
                recording.sample(chain[0], chain=[IN_USER, *chain], time=time)
        return recording


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = {**os.environ, "HOME": folder.name, "DEBUGINFOD_URLS": ""}
        for name in "PERF_BUILDID_DIR", "XDG_CACHE_HOME":
            self.environment.pop(name, None)

    def cpuwhy(self, *words, piped=b""):
        done = subprocess.run([CPUWHY, *map(str, words)], cwd=self.folder, capture_output=True, input=piped,
                              env=self.environment)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    def preload(self, source, *flags):
        """Makes this C code stand in for parts of libc in the commands that follow."""
        host.require("unsanitized_build")
        shim = self.folder / "shim.so"
        subprocess.run(["gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", *flags, "-xc", "-", "-o", shim], input=source,
                       text=True, check=True)
        self.environment["LD_PRELOAD"] = str(shim)

    def text(self, *words, piped=b""):
        done = self.cpuwhy(*words, piped=piped)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def save(self, recording, name="perf.data"):
        (self.folder / name).write_bytes(recording if isinstance(recording, bytes) else recording.whole())
        return name

    def report(self, recording, *words):
        """Of a Recording, its bytes, or a file's name."""
        name = recording if isinstance(recording, str) else self.save(recording)
        return json.loads(self.text("report", "--json", "-i", name, *words))

    def refusal(self, recording, *words):
        done = self.cpuwhy("report", "-i", self.save(recording), *words)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        return done.stderr

    def assertWarns(self, run, phrase):
        self.assertIn(phrase, " ".join(run["warnings"]))


def totals(run):
    return [(event["name"], event["samples"], event["period"]) for event in run["profile"]["events"]]


def rows(run, key="function", figure="samples"):
    return {row[key]: row[figure] for row in run["report"]["tables"][0]["rows"] if row[figure]}
