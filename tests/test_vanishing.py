"""A process can end between any two looks at it. This copy of cpuwhy often finds it gone, and must come through."""
import os
import subprocess
import sys
import unittest

import host
from walks_case import PATIENCE_S, TESTS, Walks, built_folder

VANISHING_CPUWHY = os.path.abspath(os.path.join(os.environ["G_TEST_BUILDDIR"], "cpuwhy-vanishing"))
RUNTIMES = TESTS / "runtimes"
SERVER_AND_CLIENT = """
import socket, threading, time
listener = socket.create_server(("127.0.0.1", 0))
def serve(connection):
    while connection.recv(1):
        time.sleep(0.02)
        connection.send(b".")
with socket.create_connection(listener.getsockname()) as client:
    threading.Thread(target=serve, args=listener.accept()[:1]).start()
    for _ in range(25):
        client.send(b".")
        client.recv(1)
"""


class Programs(Walks):
    def survives(self, *command):
        self.finish(self.start("--", *command, program=VANISHING_CPUWHY))
        self.assertEqual(self.saved()["exit_code"], 0)
        self.assertIn(" ran for ", self.report)

    def test_pipeline(self):
        self.survives("bash", "-c", "for i in 1 2 3 4 5; do seq 200000 | sort -r | gzip | wc -c; sleep 0.02; done")

    def test_sockets(self):
        self.survives(sys.executable, "-c", SERVER_AND_CLIENT)

    @host.needs_program("go")
    def test_go(self):
        subprocess.run(["go", "build", "-o", built_folder() / "work", RUNTIMES / "go/work.go"], check=True)
        for mode in "compute", "fetch":
            self.survives(built_folder() / "work", mode, "0.5")

    @host.needs_program("javac")
    def test_java(self):
        self.survives("java", RUNTIMES / "java/scenes/Scenes.java", "search")

    @host.needs_program("node")
    def test_node(self):
        self.survives("node", "-e", "for (let i = 0; i < 300000; i++) JSON.stringify({i}); setTimeout(() => {}, 100)")


@host.needs("perf_events", "ptrace")
class WithPerfEvents(Programs, unittest.TestCase):
    def test_recording(self):
        done = subprocess.run([VANISHING_CPUWHY, "record", "-g", "--off-cpu", "--", sys.executable, "-c",
                               SERVER_AND_CLIENT], cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE_S)
        self.assertEqual(done.returncode, 0, done.stderr)


@host.needs("ptrace")
class WithPtrace(Programs, unittest.TestCase):
    perf = False


if __name__ == "__main__":
    unittest.main()
