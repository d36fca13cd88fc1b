"""cpuwhy check --counters, with a preloaded library in place of a hypervisor that hides or fakes the counters."""
import json
import unittest

import host
from report_case import Case

SHIM = r"""
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

long syscall(long number, long a, long b, long c, long d, long e, long f) {
    struct perf_event_attr attr;
    if (number == SYS_perf_event_open && (attr = *(struct perf_event_attr *)a).type != PERF_TYPE_SOFTWARE) {
        if (STAND_IN < 0) return errno = ENOENT, -1;
        attr.type = PERF_TYPE_SOFTWARE;
        attr.config = STAND_IN;
        a = (long)&attr;
    }
    return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
}
"""


class Counters(Case):
    def check(self, stand_in, *words):
        self.preload(SHIM, f"-DSTAND_IN={stand_in}")
        return self.cpuwhy("check", "--counters", *words)

    def saved(self, name="cpuwhy-counters.json"):
        return json.loads((self.folder / name).read_text())["counter_check"]

    def wrong(self):
        return {reading["name"] for reading in self.saved()["readings"] if reading["trust"] == "wrong"}

    def test_no_counters_is_said_and_is_no_pass(self):
        done = self.check(-1, "--save", "mine.json")
        self.assertEqual(done.returncode, 3)
        self.assertIn("no hardware counters to check", done.stdout)
        self.assertEqual(self.saved("mine.json")["readings"], [])
        self.assertFalse((self.folder / "cpuwhy-counters.json").exists())

    @host.needs("perf_events")
    def test_zeros_fail(self):
        done = self.check("PERF_COUNT_SW_DUMMY")
        self.assertEqual((done.returncode, self.wrong()), (1, {"cycles", "instructions"}))
        self.assertIn("Wrong: instructions, cycles.", done.stdout)
        self.assertIn("cpuwhy-counters.json", done.stdout)
        self.assertTrue(done.stdout.startswith(self.text("explain", "cpuwhy-counters.json")))

    @host.needs("perf_events")
    def test_nonsense_fails(self):
        """Every event counts nanoseconds."""
        self.assertEqual(self.check("PERF_COUNT_SW_TASK_CLOCK").returncode, 1)
        self.assertLessEqual({"branches", "branch-misses", "L1d misses"}, self.wrong())
        self.assertEqual(self.saved()["estimates"], [])

    def test_other_options_are_refused(self):
        for words in ["--sysroot", "/"], ["--duration", "1"]:
            self.assertEqual(self.cpuwhy("check", "--counters", *words).returncode, 2)


if __name__ == "__main__":
    unittest.main()
