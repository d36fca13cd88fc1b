"""Go frames from real programs, with perf events and with ptrace alone. GO names another compiler to try.

Each mode spends nearly all of its time on one line, so the tests ask only which stack leads, and what it holds.
"""
import functools
import os
import socket
import subprocess
import unittest

import host
from walks_case import CPUWHY, PATIENCE_S, TESTS, Walks, built_folder, commonest, functions, marked, users_frames

GO = os.environ.get("GO", "go")
WORK, WITH_C = TESTS / "runtimes/go/work.go", TESTS / "runtimes/go/with_c.go"
STRIPPED = "-ldflags=-s -w"
PORTABLE = "-buildmode=pie", "-trimpath"


@functools.cache
def build(*flags, cgo=False):
    program = built_folder() / f"work-{len(list(built_folder().iterdir()))}"
    subprocess.run([GO, "build", *flags, "-o", program, WORK, *[WITH_C] * cgo], check=True,
                   env={**os.environ, "CGO_ENABLED": str(int(cgo)), "CC": "cc"})
    return program


def users_lines(walk):
    return tuple(frame.line for frame in users_frames(walk) if frame.file.endswith(".go"))


class Modes(Walks):
    def play(self, mode, *flags, cgo=False):
        return self.walks_of(build(*flags or [STRIPPED], cgo=cgo), mode, "0.6")

    def crossing(self, mode, function):
        """Whole stacks through a function. ptrace holds a thread only briefly, so a busy machine gives few."""
        for _ in range(60):
            if walks := [walk for walk in self.play(mode) if function in functions(walk) and walk["whole"]]:
                return walks
        self.fail(f"no whole stack has {function}")

    def at(self, walks, mark, source=WORK):
        """Checks that the user's commonest innermost line is the marked one, and returns the walks that have it."""
        walks = [walk for walk in walks if users_lines(walk)]
        self.assertEqual(commonest(users_lines(walk)[0] for walk in walks), marked(source, mark), self.report)
        walks = [walk for walk in walks if users_lines(walk)[0] == marked(source, mark)]
        self.assertTrue(commonest(walk["whole"] for walk in walks))
        return walks

    def waits(self, mode, **options):
        return [walk for walk in self.play(mode, **options) if walk["blocked"] and walk["role"] != "idle"]

    def check_computing(self, walks):
        walk = self.at(walks, "mix")[0]
        self.assertEqual(functions(walk)[:3], ["main.mix", "main.total[...]", "main.compute"])
        self.assertEqual(users_lines(walk)[1:4], tuple(marked(WORK, mark) for mark in ("total", "compute", "repeat")))
        self.assertEqual([(frame.function, frame.users_own) for frame in walk["frames"] if frame.file][-3:],
                         [("main.main", True), ("runtime.main", False), ("runtime.goexit", False)])
        self.assertEqual(self.problems(), "")

    def test_stripped(self):
        walks = self.play("compute")
        self.check_computing(walks)
        self.assertEqual(commonest(walk["role"] for walk in walks if walk["blocked"]), "idle")

    def test_with_symbols(self):
        self.check_computing(self.play("compute", "-ldflags="))

    def test_position_independent_and_trimmed(self):
        self.check_computing(self.play("compute", STRIPPED, *PORTABLE))

    def test_linked_by_the_c_linker(self):
        self.check_computing(self.play("compute", STRIPPED, *PORTABLE, cgo=True))

    @host.needs_program("ld.lld")
    def test_linked_by_lld(self):
        self.check_computing(self.play("compute", f"{STRIPPED} -extldflags=-fuse-ld=lld", *PORTABLE, cgo=True))

    def test_allocation(self):
        walks = self.at(self.crossing("allocate", "runtime.(*mheap).allocSpan"), "allocate")
        self.assertLessEqual({"runtime.systemstack", "runtime.mallocgc"}, set(functions(walks[0])))

    def test_collector(self):
        self.assertEqual({walk["role"] for walk in self.crossing("allocate", "runtime.gcDrain")}, {"collecting"})

    def test_vdso(self):
        self.at(self.crossing("clock", "time.now"), "clock")

    @host.needs("x86_64")
    def test_signal_handler(self):
        walks = self.at(self.crossing("signal", "runtime.sigtramp"), "signal")
        self.assertEqual({walk["role"] for walk in walks}, {"runtime"})

    def test_deeper_than_the_copy_of_the_stack(self):
        walks = self.at(self.crossing("descend", "main.descend"), "mix")
        self.assertEqual(commonest(functions(walk).count("main.descend") for walk in walks), 61)

    def test_c(self):
        self.at(self.play("c", cgo=True), "c", WITH_C)

    def test_c_without_frame_pointers(self):
        self.at(self.play("c-unlinked", cgo=True), "c-unlinked", WITH_C)

    def test_blocked_in_c(self):
        self.at(self.waits("c-sleep", cgo=True), "c-sleep", WITH_C)

    def test_blocked_in_a_system_call(self):
        self.at(self.waits("child"), "child")

    def test_sleeping(self):
        self.assertIn("time.Sleep", functions(self.at(self.waits("sleep"), "sleep")[0]))

    def test_waiting_for_a_sleeper(self):
        self.at(self.waits("delegate"), "delegate")

    def test_waiting_for_a_server(self):
        self.at(self.waits("fetch"), "fetch")

    def test_idle_server(self):
        walks = [walk for walk in self.play("serve") if walk["blocked"]]
        self.assertEqual({walk["role"] for walk in walks if "runtime.netpoll" in functions(walk)}, {"idle"})

    @host.needs("ptrace_of_others")
    def test_running_server(self):
        with subprocess.Popen([build(STRIPPED), "serve", str(PATIENCE_S)], stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().strip().split(":")
                process, ended = self.start("-p", str(server.pid), "--duration", "1s"), False
                while not ended:
                    ended = process.poll() is not None
                    with socket.create_connection(address, PATIENCE_S) as connection:
                        self.assertEqual(connection.recv(4), b"done")
            finally:
                server.kill()
        self.assertEqual(users_lines(self.at(self.finish(process), "mix")[0])[3], marked(WORK, "handle"))

    @host.needs("another_user")
    def test_plain_user(self):
        self.check_computing(self.walks_as_plain_user(build(STRIPPED), "compute", "0.6"))


@host.needs_program(GO)
@host.needs("perf_events", "ptrace")
class WithPerf(Modes, unittest.TestCase):
    def test_recording(self):
        subprocess.run([CPUWHY, "record", "-g", "--", build(STRIPPED), "compute", "0.4"], cwd=self.folder, check=True,
                       capture_output=True, timeout=PATIENCE_S)
        report = subprocess.check_output([CPUWHY, "report", "--sort", "line"], cwd=self.folder, text=True,
                                         timeout=PATIENCE_S)
        self.assertRegex(report, rf"work.go:{marked(WORK, 'mix')}\b")


@host.needs_program(GO)
@host.needs("ptrace")
class WithPtrace(Modes, unittest.TestCase):
    perf = False

    def test_stack_growth(self):
        walks = self.crossing("grow", "runtime.copystack")
        self.assertEqual(commonest((walk["role"], "main.recurse" in functions(walk)) for walk in walks),
                         ("runtime", True))


if __name__ == "__main__":
    unittest.main()
