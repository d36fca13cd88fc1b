"""Java frames from a real JVM, with perf events and with ptrace alone. JDK names another JDK's directory to try.

The tests read each stack as it was walked. A scene spends nearly all of its time on one line, and the margins are wide.
"""
import collections
import functools
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import host
import walks_case
from walks_case import CPUWHY, PATIENCE_S, TESTS, Walks, built_folder

JAVA, JAVAC = (str(Path(os.environ["JDK"], "bin", name)) if "JDK" in os.environ else name for name in ("java", "javac"))
SCENES = TESTS / "runtimes/java/scenes/Scenes.java"
NOT_INLINED = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,scenes.Scenes::link*"]
marked = functools.partial(walks_case.marked, SCENES)


def names(walk):
    """From the outermost frame inwards."""
    return [frame.function for frame in reversed(walk["frames"])]


def users_frame(walk):
    return next((frame for frame in walk["frames"] if frame.users_own and frame.file.endswith(".java")), None)


def at(walks, mark):
    return [walk for walk in walks if users_frame(walk) and users_frame(walk).line == marked(mark)]


def has_in_order(walk, *wanted):
    rest = iter(names(walk))
    return all(name in rest for name in wanted)


class Scenes(Walks):
    @classmethod
    def setUpClass(cls):
        """A project as Maven lays it out, which is run from somewhere else."""
        cls.source = built_folder() / "shop/src/main/java/scenes/Scenes.java"
        cls.classes = built_folder() / "shop/target/classes"
        cls.source.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(SCENES, cls.source)
        subprocess.run([JAVAC, "-d", cls.classes, cls.source], check=True)

    def profile(self, *words):
        return self.finish(self.start(*words))

    def play(self, scene, *flags):
        return self.profile("--", JAVA, *flags, "-cp", self.classes, "scenes.Scenes", scene)

    def assert_leads(self, walks, mark, *calls, source=None):
        own = [walk for walk in walks if users_frame(walk) and not walk["blocked"]]
        line = collections.Counter(users_frame(walk)[1:3] for walk in own).most_common(1)[0][0]
        self.assertEqual(line, (str(source or self.source), marked(mark)))
        self.assertGreater(sum(walk["whole"] for walk in own), 0.8 * len(own))
        self.assertTrue(any(has_in_order(walk, *calls) for walk in at(own, mark)), names(at(own, mark)[-1]))

    def assert_links_hold(self, walks):
        """A stack whose copy was cut short may lack its outer frames, but none in between."""
        chains = [("".join(name[-1] for name in names(walk) if name and "Scenes.link" in name), walk["whole"])
                  for walk in walks]
        self.assertIn(("012345", True), chains)
        self.assertEqual([chain for chain, whole in chains
                          if not ("012345".startswith(chain) if whole else chain in "012345")], [])
        lost = sum("[unknown Java code]" in names(walk) for walk in walks)
        self.assertLess(lost, 0.2 * sum(bool(chain) for chain, _ in chains))

    def test_inlined_library_call(self):
        walks = self.play("search")
        self.assert_leads(walks, "search", "scenes.Scenes.main", "scenes.Scenes.repeat", "scenes.Scenes.search",
                          "java.util.ArrayList.contains", "java.util.ArrayList.indexOfRange")
        self.assertFalse([name for walk in walks for name in names(walk) if "$$Lambda" in (name or "")])
        self.assertIn("compiling", {walk["role"] for walk in walks})
        self.assertIn("words.contains(wanted)", self.report)

    def test_interpreted(self):
        self.assert_leads(self.play("search", "-Xint"), "search", "scenes.Scenes.main", "java.util.ArrayList.contains")

    def test_source_launcher(self):
        self.assert_leads(self.profile("--", JAVA, SCENES, "search"), "search", "scenes.Scenes.main", source=SCENES)

    def test_intrinsic(self):
        self.assert_leads(self.play("copy"), "copy", "scenes.Scenes.copy", "arraycopy")

    def test_no_wrong_frame_in_c2(self):
        self.assert_links_hold(self.play("links", *NOT_INLINED))

    def test_no_wrong_frame_in_c1(self):
        self.assert_links_hold(self.play("links", "-XX:TieredStopAtLevel=3", *NOT_INLINED))

    def test_no_wrong_frame_in_adapters(self):
        interpreted = [f"-XX:CompileCommand=exclude,scenes.Scenes::link{n}" for n in (2, 4)]
        self.assert_links_hold(self.play("links", *NOT_INLINED, *interpreted))

    def test_java_called_from_the_vm(self):
        walks = [walk for walk in self.play("initialise") if "scenes.Scenes.fill" in names(walk) and walk["whole"]]
        self.assertTrue(walks)
        for walk in walks:
            own = [frame for frame in walk["frames"] if frame.users_own and frame.file.endswith(".java")]
            self.assertEqual((own[-2].function, own[-1].line), ("scenes.Scenes$Table.<clinit>", marked("initialise")))
            self.assertGreater(walk["frames"].index(own[-1]), walk["frames"].index(own[-2]) + 1)

    def test_collection(self):
        walks = self.play("allocate", "-XX:+UseSerialGC", "-Xmn32m")
        self.assertTrue([walk for walk in walks if walk["role"] == "collecting" and not walk["blocked"]])
        self.assertIn("collecting", {walk["role"] for walk in at(walks, "allocate") if walk["blocked"]})

    def test_only_the_program_waits(self):
        waits = [walk for walk in self.play("nap") if walk["blocked"]]
        self.assertEqual({walk["role"] for walk in at(waits, "nap")}, {"program"})
        self.assertTrue(any(has_in_order(walk, "scenes.Scenes.main", "java.lang.Thread.sleep") for walk in waits))
        self.assertIn("idle", {walk["role"] for walk in waits})
        self.assertIn("Thread.sleep(100)", self.report)

    @host.needs("ptrace_of_others")
    def test_attach(self):
        with subprocess.Popen([JAVA, "-cp", self.classes, "scenes.Scenes", "serve"], text=True, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as server:
            self.addCleanup(server.kill)
            self.assertEqual(server.stdout.readline(), "ready\n")
            walks = self.profile("-p", str(server.pid), "--duration", "2")
            self.assertEqual((server.communicate("bye\n", timeout=PATIENCE_S)[0], server.returncode), ("bye\n", 0))
        self.assert_leads(walks, "search", "java.lang.Thread.run", "scenes.Scenes.handle", "scenes.Scenes.search")
        spare = [walk for walk in walks if "java.util.concurrent.ThreadPoolExecutor.getTask" in names(walk)]
        self.assertEqual({walk["role"] for walk in spare}, {"idle"})
        self.assertTrue(at(walks, "read"))


@host.needs_program(JAVAC)
@host.needs("x86_64", "perf_events", "ptrace")
class WithPerfEvents(Scenes, unittest.TestCase):
    pass


@host.needs_program(JAVAC)
@host.needs("x86_64", "ptrace")
class WithPtrace(Scenes, unittest.TestCase):
    perf = False


@host.needs("sampling")
class UnknownVersion(unittest.TestCase):
    def problems(self, banner):
        """Of a program that has a library which only looks like a JVM."""
        library = f'void *gHotSpotVMStructs; const char banner[] = "{banner}";'
        library += "int main(void) { for (volatile int n = 0; n < 200000000; n++); }"
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", f"{folder}/libjvm.so"], input=library,
                           text=True, check=True)
            subprocess.run(["cc", f"{folder}/libjvm.so", "-o", f"{folder}/java"], check=True)
            done = subprocess.run([CPUWHY, "--json", "--", f"{folder}/java"], capture_output=True, timeout=PATIENCE_S)
        return " ".join(json.loads(done.stderr)["profile"]["runtime_problems"])

    @host.needs("x86_64")
    def test_is_named(self):
        self.assertIn("Java 99 is an unknown version",
                      self.problems("Server VM (99.0.1+2) for linux-amd64 JRE (99.0.1+2)"))

    @host.needs("x86_64")
    def test_8_is_not_taken_for_25(self):
        self.assertIn("Java 8 is an unknown version",
                      self.problems("Server VM (25.472-b08) for linux-amd64 JRE (1.8.0_472)"))


if __name__ == "__main__":
    unittest.main()
