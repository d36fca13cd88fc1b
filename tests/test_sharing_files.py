"""No secret reaches a file or a report, and cpuwhy's copies of binaries do not fill the disk."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import host

CPUWHY = os.environ["CPUWHY"]
SECRET = "hunter2"
SCRIPT = 'i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; echo "$0" >seen'
WORDS = ["sh", "-c", SCRIPT, f"--password={SECRET}", f"https://me:{SECRET}@host/", "--token", SECRET]
LINE = f"TOKEN={SECRET} true --password {SECRET}"


class InScratch(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.cache = self.folder / "cache"

    def cpuwhy(self, *words, **variables):
        done = subprocess.run([CPUWHY, *map(str, words)], cwd=self.folder, capture_output=True, text=True,
                              env={**os.environ, "PERF_BUILDID_DIR": str(self.cache), **variables})
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout + done.stderr


class Secrets(InScratch):
    def assert_masked(self, command, *words):
        report = self.cpuwhy(command, "--save", "run.json", "--html", "run.html", *words)
        for text in report, (self.folder / "run.html").read_text(), (self.folder / "run.json").read_text():
            self.assertNotIn(SECRET, text)
        self.assertIn("***", text)

    def test_commands_that_run_a_program(self):
        for command in ["run"], ["stat"], ["tune", "--sysroot", self.empty_machine()]:
            with self.subTest(command[0]):
                self.assert_masked(*command, "--", *WORDS)
                self.assertEqual((self.folder / "seen").read_text(), f"--password={SECRET}\n")

    def empty_machine(self):
        (self.folder / "machine/proc").mkdir(parents=True)
        return self.folder / "machine"

    @host.needs("ptrace_of_others")
    def test_another_process(self):
        with subprocess.Popen(["sh", "-c", "read line", *WORDS[3:]], stdin=subprocess.PIPE) as target:
            self.assert_masked("run", "-p", target.pid, "--duration", "100ms")

    def test_a_diff_of_commands(self):
        self.assert_masked("diff", "--budget", "100ms", "--time-only", LINE, LINE + " x")

    @host.needs("sampling")
    def test_a_recording(self):
        self.assert_masked("record", "--", *WORDS)
        self.assertNotIn(SECRET.encode(), (self.folder / "perf.data").read_bytes())

    @host.needs("sampling")
    def test_files_that_hold_a_secret_already(self):
        self.cpuwhy("record", "--", *WORDS, CPUWHY_KEEP_SECRETS="1")
        self.assertIn(SECRET.encode(), (self.folder / "perf.data").read_bytes())
        self.assert_masked("report")
        self.cpuwhy("stat", "--save", "old.json", "--", *WORDS, CPUWHY_KEEP_SECRETS="1")
        self.assertEqual(json.loads((self.folder / "old.json").read_text())["command"], WORDS)
        self.assert_masked("explain", "old.json")

    def test_a_paste(self):
        (self.folder / "paste.txt").write_text(
            f" Performance counter stats for 'app --password={SECRET}':\n\n 9,000,000,000 cycles\n"
            " 1,000,000,000 instructions\n\n 3.0 seconds time elapsed\n")
        self.assert_masked("explain", "paste.txt")


@host.needs("sampling")
class BuildIdCache(InScratch):
    def record(self, number):
        """Gives the cache's copy of a new build."""
        source = "int main(void) { for (volatile int i = 0; i < 30000000; i++); }"
        program = self.folder / f"program{number}"
        if not program.exists():
            subprocess.run(["cc", "-xc", "-", f"-Wl,--build-id=0x{number:040x}", "-o", program], input=source.encode(),
                           check=True)
        self.cpuwhy("record", "--", program)
        copy = self.cache / f".build-id/00/{number:038x}/elf"
        self.assertTrue(copy.exists())
        return copy

    def test_only_its_own_copies_go_and_the_longest_unused_first(self):
        adopted, used_again, oldest, newer = map(self.record, (1, 2, 3, 4))
        (adopted.parent / "probes").touch()
        perfs = self.cache / ".build-id/ff/ff/elf"
        perfs.parent.mkdir(parents=True)
        perfs.touch()
        for copy in adopted, used_again, oldest, newer, perfs:
            os.truncate(copy, 400 << 20)
        self.record(2)
        self.record(5)
        self.assertEqual([copy.exists() for copy in (adopted, used_again, oldest, newer, perfs)],
                         [True, True, False, True, True])
        self.assertEqual(list(self.cache.rglob("program3")), [])


if __name__ == "__main__":
    unittest.main()
