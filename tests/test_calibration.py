"""The costs of a core are measured on first need, and kept. No figure is judged."""
import json
import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from stored_runs import CPUWHY

FORMATS = Path(__file__).resolve().parent / "formats"


class KeptCosts(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.cache = Path(directory.name)

    def costs(self, *words):
        done = subprocess.run([CPUWHY, "--json", *(words or ["--", "true"])], capture_output=True, text=True,
                              env={**os.environ, "XDG_CACHE_HOME": str(self.cache)}, check=True)
        return json.loads(done.stderr)["profile"]["costs"]

    def kept(self):
        [path] = self.cache.glob("cpuwhy/costs-*.json")
        return path

    def test_the_first_run_measures_and_the_next_uses_that(self):
        first = self.costs()
        self.assertLessEqual({"mispredict", "divide", "l2", "dram_ns"}, set(first["calibrated"]))
        self.assertEqual(self.costs(), first)

    def test_they_are_measured_before_the_program_starts(self):
        self.costs("--", "sh", "-c", 'ls "$XDG_CACHE_HOME"/cpuwhy/costs-*.json >/dev/null')

    def test_nothing_is_measured_beside_a_running_program(self):
        with subprocess.Popen(["sleep", "60"]) as program:
            try:
                self.assertEqual(self.costs("-p", str(program.pid), "--duration", "0.1")["calibrated"], [])
            finally:
                program.kill()
        self.assertEqual(list(self.cache.iterdir()), [])

    def test_a_saved_file_is_used_whole_for_a_week(self):
        self.costs()
        self.kept().write_text((FORMATS / "costs-1.json").read_text())
        saved = json.loads(self.kept().read_text())["profile"]["costs"]
        used = self.costs()
        self.assertEqual({name: used[name] for name in used["calibrated"]},
                         {name: saved[name] for name in saved["calibrated"]})
        os.utime(self.kept(), (time.time() - 8 * 24 * 3600,) * 2)
        self.assertNotEqual(self.costs()["dram_ns"], saved["dram_ns"])

    def test_a_measurement_that_was_cut_short_is_soon_made_again(self):
        self.costs()
        run = json.loads(self.kept().read_text())
        run["profile"]["costs"]["calibrated"] = ["mispredict"]
        self.kept().write_text(json.dumps(run))
        self.assertEqual(self.costs()["calibrated"], ["mispredict"])
        os.utime(self.kept(), (time.time() - 2 * 3600,) * 2)
        self.assertIn("dram_ns", self.costs()["calibrated"])

    def test_a_measurement_that_shared_its_cpu_is_soon_made_again(self):
        self.costs()
        run = json.loads(self.kept().read_text())
        self.assertGreater(min(run["elapsed_s"], run["profile"]["observer_s"]), 0)
        run["profile"]["costs"]["calibrated"] = few = ["mispredict", "dram_ns", "page_walk"]
        for part, again in (1, False), (0.5, True):
            run["profile"]["observer_s"] = part * run["elapsed_s"]
            self.kept().write_text(json.dumps(run))
            os.utime(self.kept(), (time.time() - 2 * 3600,) * 2)
            self.assertEqual(self.costs()["calibrated"] != few, again)

    def test_the_program_finds_no_new_folder_or_home(self):
        for home in "", str(self.cache / "missing"):
            environment = {"PATH": os.environ["PATH"], "HOME": home}
            done = subprocess.run([CPUWHY, "--", "ls", "-A"], cwd=self.cache, env=environment, capture_output=True)
            self.assertEqual((done.returncode, done.stdout), (0, b""))

    def test_a_signal_meanwhile_gives_no_negative_time(self):
        with subprocess.Popen([CPUWHY, "--json", "--", "sleep", "60"], stderr=subprocess.PIPE, text=True,
                              env={**os.environ, "XDG_CACHE_HOME": str(self.cache)}) as profiler:
            while not (self.cache / "cpuwhy").exists() and profiler.poll() is None:
                time.sleep(0.001)
            profiler.terminate()
            self.assertGreaterEqual(json.loads(profiler.communicate()[1])["elapsed_s"], 0)

    def test_a_damaged_file_is_replaced(self):
        self.costs()
        for damage in "", "[]", self.kept().read_text()[:200]:
            self.kept().write_text(damage)
            self.assertEqual(self.costs(), json.loads(self.kept().read_text())["profile"]["costs"])

    def test_a_cost_that_cannot_be_right_is_ignored(self):
        self.costs()
        run = json.loads(self.kept().read_text())
        run["profile"]["costs"]["mispredict"] = 1e6
        self.kept().write_text(json.dumps(run))
        self.assertNotIn("mispredict", self.costs()["calibrated"])


unittest.main()
