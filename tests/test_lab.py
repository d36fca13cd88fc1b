"""cpuwhy lab, end to end. What the figures are is not tested here: only that they are there and hang together."""
import json
import os
import pty
import subprocess
import tempfile
import unittest
from pathlib import Path

NAMES = ["stride", "locks", "sharing", "branch", "smt", "hazards", "syscall"]
CPUS = sorted(os.sched_getaffinity(0))


def cpuwhy(*words, cpus=CPUS, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.run([os.environ["CPUWHY"], *map(str, words)], text=True, timeout=120, check=False,
                          preexec_fn=lambda: os.sched_setaffinity(0, cpus), **streams)


class Lab(unittest.TestCase):
    def refused(self, phrase, *words, **options):
        result = cpuwhy("lab", *words, **options)
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertIn(phrase, result.stderr)

    def test_lists_the_experiments(self):
        self.assertEqual([entry["name"] for entry in json.loads(cpuwhy("lab", "--json").stdout)["experiments"]], NAMES)
        self.assertRegex(cpuwhy("lab").stdout, "".join(rf"\n  {name} .*" for name in NAMES))
        self.assertIn("|".join(NAMES), cpuwhy("lab", "--help").stdout)

    def check_document(self, run):
        self.assertTrue(run["charts"][0]["conclusion"] and run["charts"][0]["method"])
        for condition in run["experiments"][0]["conditions"]:
            time = condition["figures"]["ns"]
            if condition["trials"]:
                self.assertTrue(0 < time["low"] <= time["value"] <= time["high"], condition)
        self.assertTrue(any(condition["trials"] for condition in run["experiments"][0]["conditions"]))

    def test_each_runs_and_is_shown_again_from_its_document(self):
        for name in NAMES if len(CPUS) > 1 else ["stride", "branch", "hazards", "syscall"]:
            with self.subTest(name), tempfile.TemporaryDirectory() as directory:
                saved = Path(directory) / "lab.json"
                result = cpuwhy("lab", name, "--budget", "50ms", "--cpus", f"{CPUS[0]},{CPUS[-1]}", "--save", saved)
                self.assertEqual((result.returncode, result.stderr), (0, ""))
                self.assertNotRegex(result.stdout, r"\b(nan|inf|null)\b")
                run = json.loads(saved.read_text())
                self.check_document(run)
                for report in result.stdout, cpuwhy("explain", saved).stdout:
                    self.assertIn(" ".join(run["charts"][0]["conclusion"].split()), " ".join(report.split()))

    def test_one_cpu(self):
        self.refused("needs two cores", "sharing", cpus=CPUS[:1])
        self.refused("needs two cores", "locks", cpus=CPUS[:1])
        self.refused("needs two threads of one core", "smt", cpus=CPUS[:1])
        self.assertIn("smt cannot run here", cpuwhy("lab", cpus=CPUS[:1]).stdout)
        self.assertIn("left out", cpuwhy("lab", "syscall", "--budget", "10ms", cpus=CPUS[:1]).stdout)

    def test_bad_usage(self):
        self.refused("no experiment 'strides', only stride, locks", "strides")
        self.refused("unexpected 'locks'", "stride", "locks")
        self.refused("--budget", "stride", "--budget", "soon")
        self.refused("8000", "stride", "--cpus", "8000")
        if len(CPUS) > 1:
            self.refused("outside the affinity mask", "stride", "--cpus", CPUS[1], cpus=CPUS[:1])

    def test_progress_is_drawn_and_wiped_on_a_terminal(self):
        screen, terminal = pty.openpty()
        cpuwhy("lab", "hazards", "--budget", "1ms", stderr=terminal, env={**os.environ, "TERM": "xterm"})
        os.close(terminal)
        drawn = os.read(screen, 65536).decode()
        os.close(screen)
        self.assertRegex(drawn, r"(?s)^\r\[#+ +\] .*\r\x1b\[K$")


if __name__ == "__main__":
    unittest.main()
