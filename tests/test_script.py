"""cpuwhy script: perf's layout, on constructed recordings and beside perf itself."""
import random
import re
import struct
import subprocess
import unittest

import host
from perf_data import CALLCHAIN, CPU, IN_USER, Event, Recording, words
from report_case import BASE, Case, Program

TRACEPOINT, RAW, TRACING_FEATURE = 2, 1 << 10, 1
FIELDS = """\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:char comm[6];\toffset:2;\tsize:6;\tsigned:0;
\tfield:int state;\toffset:8;\tsize:4;\tsigned:1;
\tfield:__data_loc char[] path;\toffset:12;\tsize:4;\tsigned:0;
\tfield:unsigned short args[2];\toffset:16;\tsize:4;\tsigned:0;
"""
RAW_SAMPLE = struct.pack("<H6siIHH8s", 7, b"app", -3, 8 << 16 | 20, 10, 255, b"/a\nb")
WORK = """volatile long sink;
static inline void step(long i) { sink += i % 7; }
__attribute__((noinline)) void inner(void) { for (long i = 0; i < 30000000; i++) step(i); }
__attribute__((noinline)) void outer(void) { inner(); sink++; }
int main(void) { outer(); return 0; }
"""


class Constructed(Case):
    def setUp(self):
        super().setUp()
        self.app = Program(self.folder / "app")
        self.save(self.app.recording((2, "hot parse main"), (1, "cold main")))

    def frame(self, name):
        return f"\t{self.app.at[name] - BASE:16x} {name}+0x1 ({self.app.path})\n"

    def test_a_sample_and_its_stack(self):
        first = "app     1 [000]   100.000000:    1000000 cpu-clock: \n"
        first += "".join(map(self.frame, ["hot", "parse", "main"]))
        self.assertEqual(self.text("script").split("\n\n")[0] + "\n", first)

    def test_fields_and_filters(self):
        hot = f"{self.app.at['hot']:16x}"
        for options, line in [("-G -F pid,tid,ip,sym", f"    1/1      {hot} hot"),
                              ("-G --ns -F time --time 1ms,", "  100.001000000: "),
                              ("-G -F comm,time --reltime -S cold", "             app     0.000000: "),
                              ("-G -F -cpu,-period,-event,-dso,-comm,-time", f"    1  {hot} hot+0x1")]:
            self.assertEqual(self.text("script", *options.split()).splitlines()[0], line)
        self.assertIn(self.frame("hot") + "  app.c:3\n\n", self.text("script", "-F", "+srcline", "--max-stack", "1"))
        self.assertEqual(self.text("script", "--comms", "other"), "")
        self.assertIn("# event : name = cpu-clock", self.text("script", "--header-only"))

    def test_what_cannot_be_printed_is_refused(self):
        for options, message in [("-F +addr", "records it with -d"), ("-F iregs", "it has comm, pid"),
                                 ("--json", "unknown"),
                                 ("-s x.py", "need perf script"), ("--pid me", "list of numbers"),
                                 ("-i gone", "cannot read")]:
            done = self.cpuwhy("script", *options.split())
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(message, done.stderr)

    def test_a_name_cannot_start_a_line_or_drive_the_terminal(self):
        recording = Recording(Event(fields=CALLCHAIN))
        recording.name(1, "a\nb\x1b[2J")
        recording.sample(5, chain=[IN_USER, 5])
        self.assertRegex(self.text("script", "-i", "-", piped=recording.piped()),
                         r"\Aa\?b\?\[2J .*\n\t +5 \[unknown\] \(\[unknown\]\)\n\n\Z")

    def trace(self, print_format):
        recording = Recording(Event(TRACEPOINT, 7, fields=CPU | RAW, name="my:event"))
        recording.add(9, 2, words(1, 0, 1 | 1 << 32, 1, 0, 1) + struct.pack("<I", len(RAW_SAMPLE)) + RAW_SAMPLE)
        text = f"name: event\nID: 7\nformat:\n{FIELDS}\nprint fmt: {print_format}\n".encode()
        recording.features[TRACING_FEATURE] = (
            b"\x17\x08Dtracing0.6\0\0\x08" + struct.pack("<I", 4096) + b"header_page\0" + words(0) + b"header_event\0"
            + words(0) + struct.pack("<II", 0, 1) + b"my\0" + struct.pack("<IQ", 1, len(text)) + text)
        return self.text("script", "-F", "trace", "-i", self.save(recording)).rstrip("\n")

    def test_a_tracepoint_is_printed_by_its_format(self):
        plain = "comm=app state=-3 path=/a?b args=0a00ff00"
        for print_format, printed in [
                ('"%s %d " "%u%%", REC->comm, REC->state, REC->state', "app -3 4294967293%"),
                ('"%-5s|%04x|%s", REC->comm, ((unsigned long)(REC->args[1])), __get_str(path)', "app  |00ff|/a?b"),
                ('"%d %s", 1 + 2 * 3 << 1, REC->state < 0 && !0 ? "bad" : "fine"', "14 bad"),
                ('"%s", __print_flags(REC->args[0] | 64, "|", {2, "B"}, {4, "C"}, {(1UL << 3), "D"})', "B|D|0x40"),
                ('"%s", __print_symbolic(REC->args[0], {ENUMERATOR, "no"}, {10, "ten"})', "ten"),
                ('"%d", jiffies', plain), ('"%n", REC->state', plain), ('"%s", REC->state', plain),
                ('"%d", ' + "(" * 5000, plain), ('"%d", ' + "1 ? 1 : " * 5000, plain)]:
            self.assertEqual(self.trace(print_format), printed, print_format[:80])

    def test_damaged_formats_do_no_harm(self):
        chance = random.Random(1)
        pieces = ['"', "%", "s", "*", ".", "9999", "p", "S", "ll", "x", ",", "(", ")", "[", "]", "{", "}", "?", ":",
                  "/", "0",
                  "-", "'", "\\", "REC->args", "REC->path", "__print_flags(", "__get_str(", '"%d",', '"%s",']
        for _ in range(100):
            self.assertLess(len(self.trace('"' + "".join(chance.choices(pieces, k=12)))), 2000)


@host.needs("perf_tool")
class BesidePerf(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "work.c").write_text(WORK)
        self.run_here("gcc", "-O1", "-g", "-fno-omit-frame-pointer", "work.c", "-o", "work")

    def run_here(self, *command):
        return subprocess.run(command, cwd=self.folder, env=self.environment, check=True, capture_output=True,
                              stdin=subprocess.DEVNULL, text=True).stdout

    def test_every_sample_and_every_frame_in_the_program(self):
        """Which of a library's aliases perf shows, and what it makes of the loader, depends on its version."""
        def own(text):
            text = re.sub(r"(?m)^\S.*\n(\t.*\n)*\t.*( _dl_|/ld-linux).*\n(\t.*\n)*\n", "", text)
            return re.sub(r"(?m)(^\t.*| +\w+ \S+ )\((?!\S*/work\)|inlined).*\n|^\t.* _.*\(inlined\)\n", "", text)
        for recorder, fields in [("perf record", ""), ("perf record -g --sample-cpu", "-F +pid"),
                                 ("perf record --call-graph dwarf", ""), ("cpuwhy record -g", "--ns")]:
            tool, *options = recorder.split()
            record = self.text if tool == "cpuwhy" else lambda *words: self.run_here("perf", *words)
            record(*options, "-e", "cpu-clock:u", "-F", "999", "-o", "perf.data", "./work")
            theirs = self.run_here("perf", "script", "-i", "perf.data", *fields.split())
            ours = self.text("script", *fields.split())
            self.assertIn(" inner+0x", theirs)
            self.assertEqual(own(ours), own(theirs), recorder)


if __name__ == "__main__":
    unittest.main()
