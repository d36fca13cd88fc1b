"""Where a recording's names come from, and where they must not."""
import json
import lzma
import os
import platform
import shutil
import subprocess
import time
import unittest
from pathlib import Path

import host
from perf_data import HOST, KERNEL_MODE, RELEASE, Event, Recording, build_id, text
from report_case import BASE, SOURCE, Case, Program, rows

RENAMED = SOURCE.replace("hot", "new")
TEXT = 0xffffffff81000000


class Binaries(Case):
    def setUp(self):
        super().setUp()
        self.program = Program(self.folder / "app")
        self.build = build_id(self.program.path).hex()
        self.recording = self.program.recording((1, "hot"))

    def keep(self, path, source):
        (self.folder / path).parent.mkdir(parents=True)
        shutil.copy(source, self.folder / path)

    def assertChanged(self, run):
        self.assertEqual(rows(run), {"[unknown]": 1})
        self.assertRegex(run["warnings"][0], "app (has|may have) changed since the recording")

    def test_rebuilt(self):
        Program(self.program.path, RENAMED)
        self.assertChanged(self.report(self.recording))

    def test_rebuilt_with_a_copy_in_perfs_cache(self):
        self.keep(f".debug/.build-id/{self.build[:2]}/{self.build[2:]}/elf", self.program.path)
        Program(self.program.path, RENAMED)
        self.assertEqual(rows(self.report(self.recording)), {"hot": 1})

    def test_short_build_id_in_the_header(self):
        program = Program(self.folder / "short", flags=["-Wl,--build-id=md5"])
        recording = Recording(Event())
        recording.list_build_id(program.path, build_id(program.path))
        recording.map(1, BASE, 1 << 20, program.path)
        recording.sample(program.at["hot"])
        self.assertEqual(rows(self.report(recording)), {"hot": 1})

    def test_debug_link(self):
        for words in ["--only-keep-debug", "app", "app.debug"], ["--strip-all", "--add-gnu-debuglink=app.debug", "app"]:
            subprocess.run(["objcopy", *words], cwd=self.folder, check=True)
        self.assertEqual(rows(self.report(self.recording, "-s", "line"), "line"), {3: 1})

    def test_minidebuginfo(self):
        program = Program(self.folder / "mini", SOURCE.replace("void hot", "static void hot"))
        recording = program.recording((1, "hot"))
        subprocess.run(["objcopy", "--only-keep-debug", "-R", ".debug*", "mini", "names"], cwd=self.folder, check=True)
        packed = lzma.compress((self.folder / "names").read_bytes())
        for data, named in (packed, True), (packed[:-40], False):
            (self.folder / "names.xz").write_bytes(data)
            subprocess.run(["objcopy", "--strip-all", "-R", ".gnu_debugdata", "mini"], cwd=self.folder, check=True)
            subprocess.run(["objcopy", "--add-section", ".gnu_debugdata=names.xz", "mini"], cwd=self.folder, check=True)
            self.assertEqual("hot" in rows(self.report(recording)), named)

    def test_zstd_sections(self):
        subprocess.run(["objcopy", "--compress-debug-sections=zstd", "app"], cwd=self.folder, check=True)
        self.assertIn(b"\x28\xb5\x2f\xfd", self.program.path.read_bytes())
        self.assertEqual(rows(self.report(self.recording, "-s", "line"), "line"), {3: 1})

    def test_debuginfod_only_when_set(self):
        for kind in "executable", "debuginfo":
            self.keep(f"{kind}/buildid/{self.build}/{kind}", self.program.path)
        self.program.path.unlink()
        self.assertWarns(self.report(self.recording), "app is missing")
        self.environment["DEBUGINFOD_URLS"] = f"file://{self.folder}/executable"
        self.assertEqual(rows(self.report(self.recording)), {"hot": 1})

    def without_build_id(self, host=platform.node(), inode=None):
        """Recorded just now, by the monotonic clock."""
        event = Event()
        event.attr = bytearray(event.attr)
        event.attr[43] |= 2  # use_clockid
        event.attr[92] = time.CLOCK_MONOTONIC
        recording = Recording(event)
        recording.features[HOST] = text(host)
        inode = self.program.path.stat().st_ino if inode is None else inode
        recording.map(1, BASE, 1 << 20, self.program.path, inode=inode)
        recording.sample(self.program.at["hot"], time=time.monotonic_ns())
        time.sleep(0.05)  # files are stamped by the kernel's tick
        return recording.whole()

    def test_without_build_id(self):
        data = self.without_build_id()
        self.assertEqual(rows(self.report(data)), {"hot": 1})
        time.sleep(0.05)
        old = self.program.path.stat()
        self.program.path.write_bytes(Program(self.folder / "other", RENAMED).path.read_bytes())
        os.utime(self.program.path, ns=(old.st_atime_ns, old.st_mtime_ns))
        self.assertChanged(self.report("perf.data"))
        self.assertChanged(self.report(data))  # a copy of the recording, which is newer than the change
        self.assertChanged(json.loads(self.text("report", "--json", "-i", "-", piped=data)))

    def test_without_build_id_from_elsewhere(self):
        for inode in 0, self.program.path.stat().st_ino + 1:
            run = self.report(self.without_build_id("elsewhere", inode))
            self.assertEqual(rows(run), {"[unknown]": 1})
            self.assertWarns(run, "may not be the file that was recorded")

    def test_overloads_are_told_apart(self):
        source = """int f(int x) { return x + 1; }
        long f(long x) { return x * 3; }
        namespace n { int g(int x) { return -x; } }"""
        program = Program(self.folder / "overloads", source, compiler="g++")
        run = self.report(program.recording((3, "_Z1fi"), (2, "_Z1fl"), (1, "_ZN1n1gEi")))
        self.assertEqual(rows(run), {"f(int)": 3, "f(long)": 2, "n::g": 1})


class Others(Case):
    def test_generated_code(self):
        recording = Recording(Event())
        recording.map(os.getpid(), 0x5000, 0x1000, "//anon")
        recording.sample(0x5010, pid=os.getpid())
        names = Path(f"/tmp/perf-{os.getpid()}.map")
        self.assertWarns(self.report(recording), f"there is no {names}")
        names.write_text("5000 20 LazyCompile:*fib app.js:3\n")
        self.addCleanup(names.unlink)
        self.assertEqual(rows(self.report(recording)), {"LazyCompile:*fib app.js:3": 1})
        recording.features[HOST] = text("elsewhere")
        self.assertWarns(self.report(recording), "only if that file came with it")

    def test_vdso_only_of_this_kernel(self):
        for release, usable in (platform.release(), True), ("2.6.32", False):
            recording = Recording(Event())
            recording.features = {HOST: text(platform.node()), RELEASE: text(release)}
            recording.map(1, BASE, 0x2000, "[vdso]")
            for offset in range(0, 0x2000, 8):
                recording.sample(BASE + offset)
            self.assertEqual(any("gettime" in name for name in rows(self.report(recording))), usable)

    @staticmethod
    def kernel(start, build, address):
        recording = Recording(Event())
        recording.features = {HOST: text(platform.node()), RELEASE: text(platform.release())}
        if build:
            recording.list_build_id("[kernel.kallsyms]", build, KERNEL_MODE)
        recording.map(-1, start, 1 << 26, "[kernel.kallsyms]_text", offset=start, mode=KERNEL_MODE)
        recording.sample(address, misc=KERNEL_MODE)
        return recording

    @host.needs("kernel_addresses")
    def test_running_kernel_only_if_it_is_the_recorded_one(self):
        with open("/proc/kallsyms") as lines:
            at = {words[2]: int(words[0], 16) for words in map(str.split, lines) if words[2] in ("_text", "schedule")}
        self.assertEqual(rows(self.report(self.kernel(at["_text"], None, at["schedule"]))), {"schedule": 1})
        for start, build in (at["_text"], b"another kernel"), (at["_text"] - (1 << 21), None):
            run = self.report(self.kernel(start, build, at["schedule"]))
            self.assertEqual(rows(run), {"[unknown]": 1})
            self.assertWarns(run, "is not the running kernel")

    def test_kernel_from_perfs_cache_at_another_address(self):
        folder = self.folder / ".debug/.build-id/ab" / ("ab" * 19)
        folder.mkdir(parents=True)
        (folder / "kallsyms").write_text(f"{TEXT:x} T _text\n{TEXT + 0x100:x} t idle\n{TEXT + 0x200:x} T _etext\n")
        moved = TEXT + (1 << 24)
        self.assertEqual(rows(self.report(self.kernel(moved, b"\xab" * 20, moved + 0x110))), {"idle": 1})


if __name__ == "__main__":
    unittest.main()
