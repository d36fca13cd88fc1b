"""From the host, -p sees the symbols and the sources of a process that has a root of its own."""
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import host

CPUWHY = os.environ["CPUWHY"]
PROGRAMS = Path(__file__).resolve().parent / "distribution"


@host.needs("mount_namespaces", "sampling", "ptrace_of_others")
class FromTheHost(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.image = self.folder / "image"
        (self.image / "code/old").mkdir(parents=True)
        shutil.copy(PROGRAMS / "app.c", self.image / "code/kept.c")
        subprocess.run(["cc", "-O2", "-g", "-static", f"-fdebug-prefix-map={PROGRAMS}=/only-inside", PROGRAMS / "app.c",
                        "-o", self.image / "app"], check=True)
        subprocess.run(["cc", PROGRAMS / "old-kernel.c", "-o", self.folder / "old-kernel"], check=True)
        (self.image / "only-inside").mkdir()

    def report(self, *before):
        """The container's files are on a mount that the host does not have."""
        (self.folder / "root").mkdir(exist_ok=True)
        script = "set -e; mount -t tmpfs none root; cp -a image/. root; cd root; pivot_root . code/old; exec /app 0"
        with subprocess.Popen(["unshare", "--mount", "sh", "-c", script], cwd=self.folder, stdout=subprocess.PIPE,
                              env={"PATH": "/usr/sbin:/sbin:/usr/bin:/bin"}) as app:
            try:
                self.assertEqual(app.stdout.readline(), b"\n")
                return subprocess.run([*before, CPUWHY, "-v", "-p", str(app.pid), "--duration", "500ms"], text=True,
                                      stderr=subprocess.PIPE, check=True, timeout=120).stderr
            finally:
                app.kill()

    def test_links_are_followed_inside_the_container(self):
        (self.image / "only-inside/app.c").symlink_to("/code/../../code/kept.c")
        for before in [], [self.folder / "old-kernel"]:
            self.assertRegex(self.report(*before), r"divide +app\.c:8 +for \(unsigned long i")

    def test_a_link_does_not_lead_to_the_hosts_file(self):
        (self.image / "only-inside/app.c").symlink_to(self.image / "code/kept.c")
        for before in [], [self.folder / "old-kernel"]:
            report = self.report(*before)
            self.assertRegex(report, r"divide +app\.c:8")
            self.assertNotIn("unsigned long", report)


if __name__ == "__main__":
    unittest.main()
