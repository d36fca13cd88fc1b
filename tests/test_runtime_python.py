"""Python frames from a real interpreter, with perf events and with ptrace alone. PYTHON names another one to try.

Each scene spends nearly all of its time on one line, so the tests ask only which stack leads, and what it holds.
"""
import collections
import functools
import os
import shutil
import subprocess
import sys
import unittest

import host
import walks_case
from walks_case import CPUWHY, PATIENCE_S, TESTS, Frame, Walks, functions

PYTHON = os.environ.get("PYTHON", sys.executable)
SCENES = TESTS / "runtimes/python/scenes.py"
marked = functools.partial(walks_case.marked, SCENES)


def users_frames(walk):
    """Those of the process itself: beyond its script's top level are those of the line that started it."""
    frames = [frame for frame in walk["frames"] if frame.users_own]
    return tuple(frames[:next((i + 1 for i, frame in enumerate(frames) if frame.function == "<module>"), None)])


@functools.cache
def has_gil():
    return subprocess.run([PYTHON, "-c", "import sys; sys.exit('t' in sys.abiflags)"]).returncode == 0


class Scenes(Walks):
    def play(self, scene):
        return self.finish(self.start("--", PYTHON, SCENES, scene, "0.8"))

    def leading(self, walks, mark, *callers, blocked=False):
        """Checks the commonest of the user's stacks outside start-up, and returns the walks that have it."""
        walks = [walk for walk in walks if walk["blocked"] == blocked and len(users_frames(walk)) > 1]
        self.assertTrue(walks, self.report)
        stack = collections.Counter(map(users_frames, walks)).most_common(1)[0][0]
        self.assertEqual((stack[0].file, stack[0].line), (str(SCENES), marked(mark)))
        self.assertEqual([frame.function for frame in stack if "<listcomp>" not in frame.function], list(callers))
        walks = [walk for walk in walks if users_frames(walk) == stack]
        self.assertTrue(all(walk["whole"] for walk in walks))
        return walks

    def assert_some_call(self, walks, function):
        self.assertIn(function, {name for walk in walks for name in functions(walk)})

    def test_method_and_its_builtin(self):
        walks = self.leading(self.play("search"), "search", "Catalogue.search", "<module>")
        self.assert_some_call(walks, "list.__contains__")
        self.assertNotIn("_PyEval_EvalFrameDefault", {name for walk in walks for name in functions(walk)})

    def test_generator(self):
        self.leading(self.play("generator"), "generator", "squares", "generator", "<module>")

    def test_coroutine(self):
        walks = self.leading(self.play("coroutine"), "coroutine", "handle", "coroutine", "<module>")
        self.assert_some_call(walks, "asyncio.base_events.BaseEventLoop.run_forever")

    def test_library(self):
        self.assert_some_call(self.leading(self.play("library"), "library", "library", "<module>"),
                              "urllib.parse.urljoin")

    def test_callback_from_an_extension(self):
        walks = self.leading(self.play("callback"), "callback", "score", "callback", "<module>")
        between = [names[names.index("score"):names.index("callback")] for names in map(functions, walks)]
        self.assertTrue(any("sqlite3_step" in names for names in between))

    def test_deeper_than_the_copy_of_the_stack(self):
        self.leading(self.play("deep"), "deep", *["deep"] * 61, "<module>")

    def test_forked_child(self):
        self.leading(self.play("forked"), "forked", "größe", "forked", "<module>")

    def test_collector(self):
        walks = self.leading(self.play("collect"), "collect", "collect", "<module>")
        self.assertEqual(collections.Counter(walk["role"] for walk in walks).most_common(1)[0][0], "collecting")

    def test_blocked(self):
        walks = self.leading(self.play("sleep"), "sleep", "sleep", "<module>", blocked=True)
        self.assert_some_call(walks, "time.sleep")
        self.assertEqual({walk["lock"] for walk in walks}, {"released" if has_gil() else "unknown"})

    def test_threads_and_the_gil(self):
        walks = self.play("threads")
        working = [walk for walk in walks if "work" in functions(walk)]
        self.assert_some_call(working, "threading.Thread.run")
        locks = {walk["lock"] for walk in working}
        self.assertLessEqual({"held", "awaited"} if has_gil() else {"unknown"}, locks)
        joining = collections.Counter(walk["lock"] for walk in walks if "threading.Thread.join" in functions(walk))
        self.assertEqual(joining.most_common(1)[0][0], "released" if has_gil() else "unknown")

    def test_reused_code_addresses(self):
        stacks = [functions(walk) for walk in self.play("compiled")]
        pairs = {(name, stack[i + 1]) for stack in stacks for i, name in enumerate(stack) if name in ("in_a", "in_b")}
        self.assertEqual(pairs, {("in_a", "a"), ("in_b", "b")})

    def test_relative_name_in_the_report(self):
        (self.folder / "my app").mkdir()
        shutil.copy(SCENES, self.folder / "my app/é.py")
        self.finish(self.start("--", PYTHON, "./my app/é.py", "search", "0.8", program=CPUWHY))
        self.assertRegex(self.report, f'é.py:{marked("search")} +assert "none" not in')

    def test_variables_show_what_grows(self):
        self.finish(self.start("--", PYTHON, SCENES, "probe", "2", program=CPUWHY))
        growth = self.saved()["hot_paths"][0]["loop"]["growth"]
        self.assertTrue((growth["scan"] or 0) > 1 or (growth["pace"] or 1) < 1, growth)
        self.assertIn("quadratic", [finding["cause"] for finding in self.saved()["findings"]])

    def test_command_line(self):
        walks = self.finish(self.start("--", PYTHON, "-c", "import time\nwhile time.process_time() < 0.5: 7 ** 9999"))
        self.assertIn((Frame("<module>", "<string>", 2, True),), map(users_frames, walks))

    @host.needs("ptrace_of_others")
    def test_running_server(self):
        with subprocess.Popen([PYTHON, SCENES, "serve_lines", "0"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              text=True) as server:
            server.stdout.readline()
            process = self.start("-p", str(server.pid), "--duration", "2s")
            answers = set()
            while process.poll() is None:
                print(file=server.stdin, flush=True)
                answers.add(server.stdout.readline())
            answers.add(server.communicate("\n", timeout=PATIENCE_S)[0])
        self.assertEqual((answers, server.returncode), ({"10\n"}, 0))
        walks = [walk for walk in self.finish(process) if "list.count" in functions(walk)]
        self.assertEqual({users_frames(walk)[0].line for walk in walks}, {marked("serve")})
        self.assert_some_call(walks, "Catalogue.count")

    @host.needs("another_user")
    @host.needs_program("/usr/bin/python3")
    def test_plain_user(self):
        self.walks_as_plain_user("/usr/bin/python3", shutil.copy(SCENES, self.folder), "search", "0.8")
        self.assertIn(f'scenes.py:{marked("search")}', self.report)

    def test_unknown_version(self):
        (self.folder / "future.c").write_text(
            '#include <time.h>\nstruct { char cookie[8]; long version; } _PyRuntime = {"xdebugpy", 0x036302f0};\n'
            "void _PyEval_EvalFrameDefault(void) {}\nint main(void) { while (clock() < CLOCKS_PER_SEC / 3); }\n")
        subprocess.run(["cc", "-rdynamic", "future.c", "-o", "future"], cwd=self.folder, check=True)
        self.finish(self.start("--", "./future", program=CPUWHY))
        self.assertIn("is Python 3.99.2, whose frames cpuwhy cannot read", self.problems())


@host.needs("perf_events", "ptrace")
class WithPerf(Scenes, unittest.TestCase):
    pass


@host.needs("ptrace")
class WithPtrace(Scenes, unittest.TestCase):
    perf = False


if __name__ == "__main__":
    unittest.main()
