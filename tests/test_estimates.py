"""What diff makes of instructions that were estimated."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

CPUWHY = os.path.abspath(os.environ["CPUWHY"])


class Diff(unittest.TestCase):
    def compare(self, *sides):
        """Each side is its seconds and billions of instructions, at 3 GHz and with a standard error of 5%."""
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, name) for name in ("a.json", "b.json")]
            subprocess.run([CPUWHY, "run", "--save", paths[0], "--", "true"], check=True, capture_output=True)
            run = json.loads(paths[0].read_text())
            for path, (seconds, billions) in zip(paths, sides):
                counts = {name: {"value": value * 1e9, "source": "estimated", "variation": 0.05, "coverage": 0.9}
                          for name, value in (("instructions", billions), ("cycles", 3 * seconds))}
                path.write_text(json.dumps({**run, "elapsed_s": seconds, "user_s": seconds, "kernel_s": 0,
                                            "counts": counts, "metrics": {}}))
            return " ".join(subprocess.run([CPUWHY, "diff", *paths], capture_output=True, text=True).stdout.split())

    def test_twice_the_work(self):
        report = self.compare((2, 10), (4, 19))
        self.assertIn("as estimated from replays", report)
        self.assertNotIn("lower IPC", report)

    def test_the_same_work_at_a_lower_ipc(self):
        report = self.compare((2, 10), (4, 11))
        self.assertIn("about as many instructions at a lower IPC", report)
        self.assertNotIn("retires", report)

    def test_a_gap_within_the_error_is_not_split(self):
        report = self.compare((2, 10), (2.3, 11.6))
        self.assertIn("1.15x", report)
        self.assertNotIn("estimate", report)


if __name__ == "__main__":
    unittest.main()
