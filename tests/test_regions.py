"""Programs that mark regions with libcpuwhy, as a user builds and runs them."""
import json
import os
import resource
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

CPUWHY = os.environ["CPUWHY"]
BUILD = Path(CPUWHY).parent
MARKED = str(BUILD / "lib/marked")


def run(*words, **options):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=60, **options)


def shape(regions):
    return {region["name"]: (region["calls"], region["threads"], shape(region["regions"])) for region in regions}


class Regions(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def stat(self, *words, status=0, **options):
        result = run(CPUWHY, "stat", "--save", self.directory / "run.json", *words, **options)
        self.assertEqual(result.returncode, status, result.stderr)
        return json.loads((self.directory / "run.json").read_text())["counting"], result.stderr

    def test_threads_are_summed_and_nesting_is_kept(self):
        counting, report = self.stat(MARKED, "threads")
        self.assertEqual(shape(counting["regions"]), {"outer": (8, 8, {"inner": (8000, 8, {})}), "inner": (8, 8, {})})
        self.assertGreaterEqual(counting["regions"][0]["seconds"], 8 * 0.02)
        self.assertRegex(report, r"\n  outer +8 +8 .*\n    inner +8,000 +8 ")

    def test_descendants_add_up_and_repeats_give_means(self):
        counting, _ = self.stat("-r", 3, "sh", "-c", '"$0" threads; env -i "$0" threads; true', MARKED)
        self.assertEqual(round(counting["regions"][0]["calls"], 6), 16)

    def test_a_forked_child_does_not_end_its_parents_call(self):
        counting, _ = self.stat(MARKED, "forks")
        self.assertEqual(shape(counting["regions"]), {"outer": (1, 1, {"touch": (3, 2, {})})})

    def test_totals_outlive_the_program(self):
        counting, report = self.stat(MARKED, "crash", status=-signal.SIGKILL)
        self.assertEqual([(r["name"], r["calls"], r["unfinished"]) for r in counting["regions"]],
                         [("done", 1, 0), ("doomed", 0, 1)])
        self.assertIn("1 unfinished", report)

    def test_mistakes_are_reported_and_names_stay_text(self):
        counting, report = self.stat(MARKED, "mistakes")
        outer, unnamed, odd, long = counting["regions"]
        self.assertEqual((outer["calls"], outer["regions"][0]["unfinished"], counting["region_stray_ends"]), (1, 1, 1))
        self.assertEqual((unnamed["name"], odd["name"]), ("(unnamed)", "\033[2J\ufffd%s"))
        self.assertEqual((len(long["name"]), long["calls"]), (63, 1))
        self.assertNotIn("\033", report)

    def test_calls_past_the_limits_are_counted(self):
        counting, report = self.stat(MARKED, "excess")
        self.assertEqual(counting["region_calls_lost"], 40 + 70000 - 65536)
        self.assertEqual(counting["region_stray_ends"], 0)
        self.assertIn("4,504", report)
        self.assertLess(len(report.splitlines()), 100)

    def test_without_cpuwhy_nothing_happens(self):
        for way in "threads", "forks", "mistakes", "descriptors":
            result = run(MARKED, way, stdin=subprocess.DEVNULL)
            self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))

    def test_the_program_inherits_nothing(self):
        command = "sh", "-c", "ls /proc/self/fd; env"
        self.assertEqual(run(CPUWHY, "stat", *command).stdout, run(*command).stdout)

    def test_a_limit_on_file_size_costs_only_the_regions(self):
        counting, _ = self.stat(MARKED, "threads",
                                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)))
        self.assertEqual(counting["regions"], [])

    def test_cpp_builds_through_pkg_config_and_needs_only_libc(self):
        flags = run("pkg-config", "--cflags", "--libs", "cpuwhy",
                    env={**os.environ, "PKG_CONFIG_PATH": str(BUILD / "meson-uninstalled")}).stdout.split()
        program = self.directory / "scoped"
        built = run("g++", "-Wall", "-Wextra", "-Wpedantic", "-Werror", Path(__file__).parent / "regions/scoped.cpp",
                    "-o", program, f"-Wl,-rpath,{BUILD}/lib", *flags)
        self.assertEqual(built.returncode, 0, built.stderr)
        self.assertEqual(shape(self.stat(program)[0]["regions"]), {"scope": (1, 1, {})})
        needed = [line.split()[1] for line in run("objdump", "-p", BUILD / "lib/libcpuwhy.so").stdout.splitlines()
                  if "NEEDED" in line]
        self.assertEqual([name for name in needed if not name.startswith("ld-linux")], ["libc.so.6"])


if __name__ == "__main__":
    unittest.main()
