"""Sampling on hosts unlike this one, each imitated by a preloaded library."""
import json
import os
import subprocess
import unittest
from pathlib import Path

import host
from report_case import Case

PATIENT = os.path.abspath(os.path.join(os.environ["G_TEST_BUILDDIR"], "patient"))

INCLUDES = r"""
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#define REAL(type, name) ((type (*)())dlsym(RTLD_NEXT, #name))
"""

WITHOUT_PERF = INCLUDES + r"""
long syscall(long number, long a, long b, long c, long d, long e, long f) {
    return number == SYS_perf_event_open ? (errno = EACCES, -1) : REAL(long, syscall)(number, a, b, c, d, e, f);
}
"""

# Intel's cores set the resume flag when an interrupt comes in the middle of `rep movsb`, as all cores do for a fault.
INTEL = WITHOUT_PERF + r"""
#include <sys/user.h>
enum { PEEKTEXT = 1, GETREGS = 12, REP_MOVSB = 0xa4f3, RESUME_FLAG = 1 << 16 };
long ptrace(long request, long tid, long address, struct user_regs_struct *data) {
    const long result = REAL(long, ptrace)(request, tid, address, data);
    if (request == GETREGS && !result && (REAL(long, ptrace)(PEEKTEXT, tid, data->rip, 0) & 0xffff) == REP_MOVSB)
        data->eflags |= RESUME_FLAG;
    return result;
}
"""

COPIER = r"""
#include <time.h>
static char from[1 << 20], to[1 << 20];
int main(void) {
    while (clock() < CLOCKS_PER_SEC / 2)
        for (int i = 0; i < 200; i++) {
            void *source = from, *target = to;
            unsigned long count = sizeof to;
            __asm__ volatile("rep movsb" : "+S"(source), "+D"(target), "+c"(count) : : "memory");
        }
}
"""

GVISOR = WITHOUT_PERF + r"""
int open64(const char *path, int flags, int mode) {
    const char *name = strrchr(path, '/') ?: "";
    if (!strcmp(name, "/schedstat") || !strcmp(name, "/syscall")) return errno = ENOENT, -1;
    return REAL(int, open64)(path, flags, mode);
}
"""

# A VM that may later be given many more CPUs. The kernel allows locked memory only for those that are online.
HOTPLUG = INCLUDES + r"""
enum { CONFIGURED = 83, POSSIBLE = 128 };
long sysconf(int name) {
    return name == CONFIGURED ? POSSIBLE : REAL(long, sysconf)(name);
}
long syscall(long number, long a, long b, long cpu, long d, long e, long f) {
    if (number == SYS_perf_event_open) fprintf(stderr, "event on CPU %d\n", (int)cpu);
    return REAL(long, syscall)(number, a, b, cpu, d, e, f);
}
"""


class OtherHosts(Case):
    def diagnose(self, *command):
        self.text("--save", "run.json", "--", *command)
        return json.loads((self.folder / "run.json").read_text())

    @host.needs("x86_64", "ptrace")
    def test_intels_interrupted_copies_are_not_page_faults(self):
        subprocess.run(["gcc", "-O2", "-xc", "-", "-o", self.folder / "copier"], input=COPIER, text=True, check=True)
        self.preload(INTEL)
        run = self.diagnose("./copier")
        self.assertEqual(run["profile"]["events"][0]["name"], "ptrace-stop")
        self.assertNotIn("page-faults", [finding["cause"] for finding in run["findings"]])
        self.assertGreater(run["profile"]["own_s"], run["profile"]["kernel_s"])

    @host.needs("ptrace")
    def test_gvisor_has_no_scheduler_totals(self):
        self.preload(GVISOR)
        run = self.diagnose(PATIENT, "stride", "0.5")
        self.assertEqual(run["hot_paths"][0]["where"]["function"], "mark_column")

    @host.needs("perf_events")
    def test_rings_are_for_the_cpus_that_are_online(self):
        self.preload(HOTPLUG)
        done = self.cpuwhy("record", "--", PATIENT, "stride", "0.1")
        self.assertEqual(done.returncode, 0, done.stderr)
        used = {int(line.split()[-1]) for line in done.stderr.splitlines() if line.startswith("event on CPU")}
        online = {int(line.split()[0][3:]) for line in Path("/proc/stat").read_text().splitlines()[1:]
                  if line.startswith("cpu")}
        self.assertEqual(used - {-1}, online)


if __name__ == "__main__":
    unittest.main()
