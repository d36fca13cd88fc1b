"""Built from a git URL, as a .deb and as the static file, cpuwhy runs the README's example outside the checkout."""
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import host

ROOT = Path(__file__).resolve().parents[2]


@host.needs("sampling")
class OutsideTheCheckout(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        clone = cls.folder / "clone"
        for words in (["git", "clone", "-q", f"file://{ROOT}", clone], ["make", "-s", "-C", clone, "all", "deb"],
                      ["meson", "install", "-C", clone / "build", "--quiet", "--destdir", cls.folder / "installed"]):
            subprocess.run(words, check=True, stdout=subprocess.DEVNULL, env={**os.environ, "MAKEFLAGS": ""})
        cls.package = shutil.move(next((clone / "build").glob("*.deb")), cls.folder)
        shutil.rmtree(clone)
        subprocess.run(["dpkg", "-x", cls.package, cls.folder / "unpacked"], check=True)
        shutil.copy(cls.folder / "unpacked/usr/share/doc/cpuwhy/examples/copying.py", cls.folder)

    def assert_diagnoses(self, cpuwhy):
        subprocess.run([cpuwhy, "--save", "run.json", "--", "/usr/bin/python3", "copying.py"], cwd=self.folder,
                       check=True, capture_output=True, timeout=300)
        findings = json.loads((self.folder / "run.json").read_text())["findings"]
        self.assertIn("copying", [finding["cause"] for finding in findings if "HERE" in str(finding["where"])])

    def test_from_a_clone(self):
        self.assert_diagnoses(self.folder / "installed/usr/local/bin/cpuwhy")

    def test_from_the_package(self):
        subprocess.run(["apt-get", "install", "--simulate", "-qq", self.package], check=True, capture_output=True)
        self.assert_diagnoses(self.folder / "unpacked/usr/bin/cpuwhy")

    def test_from_the_static_file(self):
        self.assert_diagnoses(shutil.copy(ROOT / "build/cpuwhy-static", self.folder))


if __name__ == "__main__":
    unittest.main()
