"""`cpuwhy mem`: MLC's command lines and output, the survey, and the calibration. No figure is judged."""
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import host

CPUWHY = os.environ["CPUWHY"]
TESTS = Path(__file__).resolve().parent
CPUS = sorted(os.sched_getaffinity(0))
FIRST = CPUS[0]
CORES = {cpu: Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text() for cpu in CPUS}
OTHERS = [cpu for cpu in CPUS if CORES[cpu] != CORES[FIRST]]
FLAGS = Path("/proc/cpuinfo").read_text().split()
QUICK = ["-b256", "-t0.01"]
needs_two_cores = host.needs("two_cores")


class Case(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.scratch = Path(directory.name)
        self.cache = self.scratch / "cache"

    def cpuwhy(self, *words, cpus=None):
        cpus = cpus or [FIRST, *OTHERS[:1]]
        return subprocess.run([CPUWHY, *map(str, words)], capture_output=True, text=True, timeout=200,
                              env={**os.environ, "XDG_CACHE_HOME": str(self.cache)},
                              preexec_fn=lambda: os.sched_setaffinity(0, cpus))

    def mem(self, *words, **options):
        done = self.cpuwhy("mem", *words, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def record(self, *words):
        return json.loads(self.mem("--json", *words))["memory_tests"][0]

    def refused(self, message, *words, **options):
        done = self.cpuwhy("mem", *words, **options)
        self.assertEqual((done.returncode, done.stdout), (2, ""), words)
        self.assertIn(message, done.stderr)


class MlcLines(Case):
    def test_idle_latency(self):
        text = self.mem("--idle_latency", f"-c{FIRST}", "-L", "-b10m", "-t0.01")
        self.assertIn(f"\nCommand line parameters: --idle_latency -c{FIRST} -L -b10m -t0.01\n", text)
        self.assertRegex(text, r"\nUsing buffer size of 10\.000MiB\nUsing .*pages.*\n"
                               r"Each iteration took \d+\.\d base frequency clocks \(\t\d+\.\d\tns\)\n$")

    def test_five_mixes(self):
        wide = ["-Y"] if "avx2" in FLAGS else []
        for mode, digits in [("--max_bandwidth", 2), ("--peak_injection_bandwidth", 1)]:
            text = self.mem(mode, f"-k{FIRST}", *wide, "-L", "-u", *QUICK)
            self.assertEqual(re.findall(rf"^(.*):\t\d+\.\d{{{digits}}}$", text, re.M),
                             ["ALL Reads        ", "3:1 Reads-Writes ", "2:1 Reads-Writes ", "1:1 Reads-Writes ",
                              "Stream-triad like"])

    def test_matrices(self):
        for mode in ["--latency_matrix", "--bandwidth_matrix"]:
            self.assertRegex(self.mem(mode, "-X", *QUICK),
                             r"\n\t\tNuma node\nNuma node\t( +\d+\t)+\n( +\d+\t( *\d+\.\d\t)+\n)+$")
        rows = re.findall(r"^ +(\d+)\t *\d+\.\d\t", self.mem("--latency_matrix", "-a", "-b64", "-x0"), re.M)
        self.assertEqual(list(map(int, rows)), [FIRST, *OTHERS[:1]])

    @needs_two_cores
    def test_loaded_latency(self):
        text = self.mem("--loaded_latency", "-X", *QUICK)
        self.assertIn("\nInject\tLatency\tBandwidth\nDelay\t(ns)\tMB/sec\n==========================\n 00000\t", text)
        delays = re.findall(r"^ (\d{5})\t *\d+\.\d\d\t *\d+\.\d$", text, re.M)
        self.assertEqual((len(delays), delays[-1]), (19, "20000"))
        self.assertEqual(len(re.findall(r"\d*\.\d+\s*\d*\.\d+", text)), 19, "scripts take any two decimals for a row")

    def test_traffic_alone(self):
        words = ["--loaded_latency", "-d0", "-T", *QUICK]
        self.assertRegex(self.mem(*words, cpus=[FIRST]), r"=\n 00000\t +0\.00\t *\d+\.\d\n$")
        latency = self.record(*words)["results"][0]["ns"]
        self.assertIsNone(latency["value"])
        self.assertIn("-T", latency["reason"])

    @needs_two_cores
    def test_c2c_latency(self):
        self.assertRegex(self.mem("--c2c_latency", "-x0"),
                         r"Socket L2->L2 HIT  latency\t\d+\.\d\n\w+ Socket L2->L2 HITM latency\t\d+\.\d\n")
        for flags, name in [([], "HITM"), (["-H"], "HIT")]:
            [result] = self.record("--c2c_latency", f"-c{OTHERS[0]}", f"-w{FIRST}", "-t0.01", *flags)["results"]
            self.assertEqual((result["name"], result["cpu"], result["writer_cpu"]), (name, OTHERS[0], FIRST))

    @needs_two_cores
    def test_no_mode_with_mlcs_flags_runs_its_five_tests(self):
        self.assertEqual(re.findall(r"^Measuring (\S+)", self.mem("-e", "-r", *QUICK), re.M),
                         ["idle", "Peak", "Memory", "Loaded", "cache-to-cache"])

    def test_every_mix_and_order(self):
        for mix in [*range(2, 13), 19]:
            words = ["-T", "-d9", f"-W{mix}", "-U", "-l128", f"-m{1 << FIRST:x}"]
            [result] = self.record("--loaded_latency", *words, *QUICK)["results"]
            self.assertIn("in random order, a stride of 128", result["method"])
            self.assertEqual("non-temporal" in result["method"], mix in range(6, 11))
            self.assertGreater(result["bytes_per_s"]["value"], 0)

    def test_sizes(self):
        for size, kib in [("100", 100), ("100k", 100), ("2M", 2048), ("1.5MiB", 1536)]:
            test = self.record("--idle_latency", f"-b{size}", "-x0", "-D64", f"-i{FIRST}")
            self.assertEqual(test["buffer_bytes"], kib * 1024)

    def test_files_of_delays(self):
        path = self.scratch / "delays"
        words = ["--loaded_latency", "-T", f"-g{path}", *QUICK]
        for text in ["0\n50\n1000", "\ufeffDelay (cycles)\r\n\r\n00000\r\n 50 # half\r\n1000\r\n", "0,50,1000\n",
                     '"0";"50"\t1000']:
            path.write_text(text)
            self.assertEqual([result["delay"] for result in self.record(*words)["results"]], [0, 50, 1000])
        for text, message in [("", "holds no delays"), ("5\n-1", "line 2: '-1'"), ("5\nten", "line 2: 'ten'"),
                              ("5\n1,000\n", "one delay or several"), ("1\n" * 1001, "at most 1000")]:
            path.write_text(text)
            self.refused(message, *words)

    def test_a_saved_test_is_shown_again(self):
        saved = self.scratch / "run.json"
        text = self.mem("--latency_matrix", "--kernel", "copy,Load", "--save", saved, *QUICK)
        self.assertEqual(re.findall(r"^  (load|store|copy) ", text, re.M), ["load", "copy"])
        again = self.cpuwhy("explain", saved).stdout
        self.assertEqual(re.sub(r"[\d. ]+", "", again), re.sub(r"[\d. ]+", "", text))  # six digits are saved
        self.assertFalse(self.cache.exists())


class BadInput(Case):
    def test_what_is_not_offered_is_named(self):
        for word, name in [("-K1", "-K"), ("-f5", "-f"), ("-ofile", "-o"), ("-Z2", "-Z2"), ("-W21", "-W21"),
                           ("--memory_bandwidth_scan", "--memory_bandwidth_scan")]:
            self.refused(name, "--loaded_latency", word)
            self.refused("not offered", "--loaded_latency", word)

    def test_values(self):
        for word, message in [("-b0", "too small"), ("-b10x", "not a size"), ("-b-1", "not a size"), ("-t0", "above 0"),
                              ("-b9000t", "of memory is needed"), ("-b" + "9" * 400, "too large"),
                              ("-c-1", "whole number"),
                              ("-l12", "multiple of 8"), ("-l32", "multiple of 64"), ("-l1048576", "too small"),
                              ("-k1-0", "not a list"), ("-mxyz", "not a hexadecimal"), ("-m0", "not a hexadecimal"),
                              ("-k8000", "CPU 8000 does not exist"), ("-i8000", "CPU 8000 does not exist"),
                              ("-j999", "NUMA node 999"), ("-D1", "prefetchers"), ("word", "unexpected 'word'")]:
            self.refused(message, "--max_bandwidth", *QUICK, word)

    def test_conflicts(self):
        for pair in ["-k0 -m1", "-t1 -x1", "-R -W2", "-d0 -gfile", "-Y -Z", "-L -h"]:
            self.refused("cannot go together", "--loaded_latency", *pair.split())
        self.refused("-h means 1 GiB pages", "-h")
        self.refused("-W needs one of MLC's modes", "-W2")

    @needs_two_cores
    def test_the_affinity_mask_holds(self):
        for flag in "ckiw":
            self.refused(f"CPU {OTHERS[0]} is outside the affinity mask",
                         "--idle_latency", f"-{flag}{OTHERS[0]}", cpus=[FIRST])

    def test_what_the_machine_lacks(self):
        self.refused("needs two cores", "--idle_latency", "-t100", "--c2c_latency", cpus=[FIRST])
        self.refused("needs two cores", "--loaded_latency", cpus=[FIRST])
        if "avx512f" not in FLAGS:
            self.refused("-Z needs AVX-512", "--max_bandwidth", "-Z")


class Survey(Case):
    def calibration_of_a_run(self):
        done = self.cpuwhy("--json", "--", "true")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stderr).get("calibration")

    def test_a_small_survey_says_what_it_left_out(self):
        text = " ".join(self.mem("-b1m", "-t0.3", "-v", cpus=[FIRST]).split())
        for words in ["DRAM was not measured", "Core-to-core latency not measured: it needs two cores",
                      "Bandwidth of one thread"]:
            self.assertIn(words, text)
        self.assertFalse(self.cache.exists())

    def test_a_whole_survey_is_kept_for_later_runs(self):
        self.assertIsNone(self.calibration_of_a_run())
        run = json.loads(self.mem("--json"))
        calibration = run["calibration"]
        self.assertEqual(calibration["levels"][-1]["name"], "DRAM")
        figures = [level[unit] for level in calibration["levels"] for unit in ("ns", "cycles")]
        figures += [calibration["tlb_miss_ns"], calibration["parallelism"], calibration["bandwidths"][0]["bytes_per_s"]]
        for figure in figures:
            self.assertTrue(figure["low"] <= figure["value"] <= figure["high"] and figure["source"], figure)
        self.assertLessEqual({"latency_by_size", "bandwidth_one_thread", "tlb", "parallelism"},
                             {chart["name"] for chart in run["charts"]})
        self.assertEqual(self.calibration_of_a_run(), calibration)

        [path] = self.cache.glob("cpuwhy/calibration-*")
        whole = path.read_text()
        for damage in ["", whole[:200], "[]", whole.replace(calibration["machine_id"], "another"),
                       whole.replace('"format": 1', '"format": 9')]:
            path.write_text(damage)
            self.assertIsNone(self.calibration_of_a_run())
        path.unlink()
        os.mkfifo(path)
        self.assertIsNone(self.calibration_of_a_run())

    def test_findings_cite_the_calibration(self):
        calibration = json.loads((TESTS / "formats/calibration-1.json").read_text())["calibration"]
        rate = r"One core reads about \d+ GB/s from DRAM, as measured"
        for cause, cost, words in [("memory-bandwidth", "dram_bytes_per_ns", rate),
                                   ("memory-latency", "dram_ns", r"A load from DRAM takes \d+ ns, .* as measured"),
                                   ("tlb-miss", "page_walk", r"A walk takes \d+ cycles, as measured")]:
            run = json.loads((TESTS / f"runs/{cause}.json").read_text())
            path = self.scratch / "run.json"
            path.write_text(json.dumps(run))
            self.assertNotRegex(self.cpuwhy("explain", "--json", path).stdout, words)
            run["calibration"], run["profile"]["costs"]["calibrated"] = calibration, [cost]
            path.write_text(json.dumps(run))
            self.assertRegex(self.cpuwhy("explain", "--json", path).stdout, words)


if __name__ == "__main__":
    unittest.main()
