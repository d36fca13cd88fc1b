"""What `make` does about missing packages, with stand-ins for dpkg, apt and sudo."""
import os
import pty
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[1] / "tools/install-packages"
STAND_INS = {"dpkg-query": 'case "$*" in *" meson") ;; *) echo install ok installed ;; esac',
             "apt-get": 'echo "apt-get $*" >>"$0.log"', "sudo": 'exec "$@"'}


class InstallPackages(unittest.TestCase):
    def installs(self, typed=None, **variables):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in STAND_INS.items():
            (folder / name).write_text(f"#!/bin/sh\n{text}\n")
            (folder / name).chmod(0o755)
        ours, theirs = os.pipe() if typed is None else pty.openpty()
        self.addCleanup(os.close, ours)
        if typed is not None:
            os.write(ours, typed)
        subprocess.run([SCRIPT, "build"], stdin=subprocess.DEVNULL if typed is None else theirs, stderr=theirs,
                       env={"PATH": f"{folder}:{os.defpath}", **variables}, check=True, timeout=60)
        os.close(theirs)
        said = b""
        while b"missing: meson" not in said:
            said += os.read(ours, 1) or self.fail(said)
        log = folder / "apt-get.log"
        return log.exists() and log.read_text().endswith(" meson\n")

    def test_at_a_terminal_it_asks(self):
        self.assertEqual([self.installs(typed) for typed in (b"y\n", b"\n", b"n\n", b"\x04")],
                         [True, True, False, False])

    def test_elsewhere_it_installs(self):
        self.assertTrue(self.installs())
        self.assertTrue(self.installs(b"n\n", CI="true"))

    def test_an_answer_in_advance(self):
        self.assertFalse(self.installs(INSTALL_PACKAGES="no"))
        self.assertTrue(self.installs(b"n\n", INSTALL_PACKAGES="yes"))


if __name__ == "__main__":
    unittest.main()
