"""Files that earlier releases saved must always open whole. Never change one in formats/; add to them."""
import json
import subprocess
import unittest
from pathlib import Path

from fake_machine import CPU, FakeMachine, MachineTest, cpuwhy

FORMATS = Path(__file__).resolve().parent / "formats"


def saved(name):
    return json.loads((FORMATS / name).read_text())


class Formats(MachineTest):
    def assert_kept(self, old, new, path=""):
        if isinstance(old, dict):
            for key in old:
                self.assert_kept(old[key], new[key], f"{path}.{key}")
        elif isinstance(old, list):
            self.assertEqual(len(old), len(new), path)
            for index, item in enumerate(old):
                self.assert_kept(item, new[index], f"{path}[{index}]")
        else:
            self.assertEqual(old, new, path)

    def test_runs(self):
        shown = {"stat": "sleep 0.1", "diff": "slow.txt", "diff-commands": "sleep 0.05", "machine": "Broadwell",
                 "check": "powersave", "tune": "powersave", "lab": "sharing", "mem": "Each iteration took",
                 "report": "futex on door"}
        for job, words in shown.items():
            with self.subTest(job):
                old = saved(f"{job}-1.json")
                if job in ("stat", "tune"):  # their times and counts are judged again
                    del old["findings"], old["warnings"]
                self.assert_kept(old, json.loads(cpuwhy("explain", "--json", FORMATS / f"{job}-1.json").stdout))
                self.assertIn(words, cpuwhy("explain", FORMATS / f"{job}-1.json").stdout)

    def test_snapshot(self):
        root = self.scratch()
        subprocess.run(["tar", "xf", FORMATS / "snapshot-1.tar.gz", "-C", root], check=True)
        again = json.loads(cpuwhy("machine", "--json", "--sysroot", root).stdout)
        self.assert_kept(saved("machine-1.json")["machine"], again["machine"])

    def test_journal(self):
        changes = saved("journal-1.json")["changes"]
        machine = FakeMachine(self.scratch(), cores=2)
        machine.write({change["path"][1:]: change["after"] for change in changes})
        machine.write({"run/cpuwhy/tune.json": (FORMATS / "journal-1.json").read_bytes()})
        (machine.root / "run/cpuwhy").chmod(0o700)
        self.assertEqual(cpuwhy("tune", "--reset", "--sysroot", machine.root).returncode, 0)
        self.assertEqual([machine.contents()[change["path"][1:]].decode().strip() for change in changes],
                         [change["before"] for change in changes])
        self.assertEqual(machine.contents()[f"{CPU}/cpu0/cpufreq/scaling_governor"], b"powersave\n")


unittest.main()
