"""cpuwhy stat --simulate, with the real Valgrind."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

CPUWHY = os.environ["CPUWHY"]
PROGRAM = str(Path(os.environ["G_TEST_BUILDDIR"]) / "simulated")
LINES = (1 << 20) // 64


class Simulate(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.scratch = self.directory / "100%p full"
        self.scratch.mkdir()

    def stat(self, *words, status=0, **options):
        saved = self.directory / "run.json"
        options.setdefault("env", {**os.environ, "TMPDIR": str(self.scratch)})
        self.result = subprocess.run([CPUWHY, "stat", "--simulate", "--save", saved, *map(str, words)],
                                     capture_output=True, text=True, timeout=120, **options)
        self.assertEqual(self.result.returncode, status, self.result.stderr)
        self.assertEqual(list(self.scratch.iterdir()), [])
        return json.loads(saved.read_text()) if saved.exists() else None

    def assert_not_simulated(self, run, reason):
        self.assertRegex(" ".join(run["warnings"]), "Nothing was simulated: .*" + reason)
        self.assertNotIn("simulated", [count["source"] for count in run["counts"].values()])

    def test_a_sweep_misses_once_a_line_in_every_child(self):
        run = self.stat("sh", "-c", '"$0" 60; "$0" 40; true', PROGRAM)
        misses = run["counts"]["L1-dcache-load-misses:u"]
        self.assertAlmostEqual(misses["value"] / (100 * LINES), 1, delta=0.02)
        self.assertEqual((misses["source"], run["metrics"]["l1d_mpki"]["source"]), ("simulated", "simulated"))

    def test_ipc_is_an_estimate_and_needs_time(self):
        self.assertIsNone(self.stat("true")["counts"]["cycles:u"]["value"])
        # Only the first run finds no file, and spins until it has had enough CPU time.
        script = ('[ -e ran ] && exit; : >ran; '
                  'until read -r _ _ _ _ _ _ _ _ _ _ _ _ _ ticks _ </proc/$$/stat; [ $ticks -ge 10 ]; do :; done')
        run = self.stat("sh", "-c", script, cwd=self.directory)
        self.assertEqual(run["counts"]["cycles:u"]["source"], "estimated")
        self.assertEqual(run["metrics"]["cpi"]["source"], "estimated")
        self.assertAlmostEqual(run["counts"]["cycles:u"]["value"] / run["user_s"] / 1e9,
                               run["metrics"]["clock_ghz"]["value"], delta=0.5)

    def test_counts_copied_by_a_fork_are_doubted(self):
        self.assertIn("up to 50%", " ".join(self.stat(PROGRAM, 50, "fork")["warnings"]))

    def test_output_comes_once_and_a_file_is_read_again(self):
        (self.directory / "input").write_text("word\n")
        with open(self.directory / "input") as source:
            run = self.stat("sh", "-c", "read -r line && echo $line && exit 3", status=3, stdin=source)
        self.assertEqual(self.result.stdout, "word\n")
        self.assertEqual(run["counts"]["instructions:u"]["source"], "simulated")

    def test_a_pipe_matters_only_if_it_is_read(self):
        self.assert_not_simulated(self.stat("cat", input="words"), "standard input")
        self.assertIn("instructions:u", self.stat("true", input="words")["counts"])

    def test_a_run_that_ends_otherwise_is_not_used(self):
        self.assert_not_simulated(self.stat("mkdir", self.directory / "once"), "status 1, not 0")

    def test_valgrind_missing_or_failing(self):
        self.stat("/bin/echo", "ran", status=125, env={"PATH": str(self.directory)})
        self.assertEqual(self.result.stdout, "")
        self.assertIn("needs Valgrind", self.result.stderr)
        (self.directory / "valgrind").symlink_to("/bin/false")
        self.assert_not_simulated(self.stat("/bin/true", env={"PATH": str(self.directory)}), "could not run")

    def test_it_needs_a_whole_command(self):
        for words in ["-p", 1], ["-a", "true"], ["-I", 100, "true"], ["--timeout", 100, "true"]:
            self.stat(*words, status=125)


if __name__ == "__main__":
    unittest.main()
