"""build/cpuwhy-static, alone in an empty root with /proc, as a user with no account."""
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import host

ROOT = Path(__file__).resolve().parents[2]
STATIC, ORDINARY = ROOT / "build/cpuwhy-static", ROOT / "build/cpuwhy"
SOURCES = *Path(__file__).parent.glob("*.c"), ROOT / "tests/stress/without-perf.c"
MODES = [], ["/without-perf"], ["/old-kernel"], ["/old-kernel", "/without-perf"]


class OneFile(unittest.TestCase):
    def test_its_size_and_licences(self):
        self.assertLess(STATIC.stat().st_size, 15_000_000)
        notices = STATIC.with_suffix(".licences").read_text()
        for name in "glibc", "glib2.0", "elfutils", "libpfm4", "jansson":
            self.assertIn(f"==== {name}=", notices)

    def test_it_reads_files_as_the_ordinary_build_does(self):
        files = [*(ROOT / "tests/runs").glob("*.json"), *(ROOT / "tests/formats").glob("*.data")]
        self.assertGreater(len(files), 20)
        for file in files:
            self.assertEqual(*(subprocess.check_output([build, "explain", "-v", file]) for build in (STATIC, ORDINARY)))

    @host.needs("x86_64")
    def test_libpfm_is_inside(self):
        listed = [subprocess.check_output([build, "list", "--json", "uops_issued"], env={"LIBPFM_FORCE_PMU": "skl"})
                  for build in (STATIC, ORDINARY)]
        self.assertIn(b"uops_issued.vector_width_mismatch", listed[0])
        self.assertEqual(*(json.loads(text)["counting"]["countables"] for text in listed))


@host.needs("mount_namespaces", "another_user")
class EmptyRoot(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.root.chmod(0o777)
        (cls.root / "proc").mkdir()
        shutil.copy(STATIC, cls.root / "cpuwhy")
        for source in SOURCES:
            subprocess.run(["cc", "-O2", "-g", "-static", source, "-o", cls.root / source.stem], check=True)

    def cpuwhy(self, line, mode=(), codes=(0,)):
        done = subprocess.run(["unshare", "--mount", "--pid", "--fork", "--kill-child", f"--root={self.root}", "--wd=/",
                               "--mount-proc", "-S", "54321", "-G", "54321", *mode, "/cpuwhy", *line.split()],
                              env={"PATH": os.defpath}, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              timeout=300)
        self.assertIn(done.returncode, codes, done.stderr)
        self.assertNotIn("GLib", done.stderr)
        return done.stdout + done.stderr

    @host.needs("ptrace")
    def test_it_diagnoses_a_program(self):
        for mode in MODES:
            with self.subTest(mode):
                self.assertRegex(self.cpuwhy("-v --save run.json -- /app", mode), r"divide +app\.c:8")
                profile = json.loads((self.root / "run.json").read_text())["profile"]
                self.assertGreater(profile["replays"], 0)
                if "/without-perf" in mode:
                    self.assertEqual(profile["method"], "ptrace")

    @host.needs("ptrace")
    def test_every_command(self):
        (self.root / "paste.txt").write_text(" 9,000,000,000 cycles\n 1,000,000,000 instructions\n", encoding="utf-16")
        (self.root / "snapshot/proc").mkdir(parents=True)
        (self.root / "snapshot/proc/cpuinfo").write_text("vendor_id: GenuineIntel\ncpu family: 6\nmodel: 85\n")
        lines = {"run --html run.html /app 1000": "ran for", "stat /app 1000": "page-faults", "list": "task-clock",
                 "record -g /app 30000000": "perf.data", "report": "divide", "annotate": "div", "script": "divide",
                 "export pprof -o out.pb.gz": "", "explain paste.txt": "0.11",
                 "diff -N --runs 3 --time-only /app /app": "/app", "machine --capture machine.tar.gz": "Linux",
                 "machine --sysroot snapshot": "Skylake", "check": "", "tune /app 1000": "goal", "lab": "branch",
                 "mem --idle_latency -b1m -t0.1": "ns", "top -n 1 -d 200ms": "cpuwhy top"}
        commands = re.findall(r"^  (\w+)  ", self.cpuwhy("--help").split("Commands")[1], re.M)
        self.assertEqual(set(commands) - {line.split()[0] for line in lines}, set())
        for line, expected in lines.items():
            with self.subTest(line):
                self.assertIn(expected, self.cpuwhy(line, ["/old-kernel"], (0, 1) if line == "check" else (0,)))


if __name__ == "__main__":
    unittest.main()
