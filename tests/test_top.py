"""cpuwhy top, in a pseudo-terminal and into a pipe."""
import fcntl
import json
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import unittest

import host

CPUWHY = os.environ["CPUWHY"]
SPIN = "def spin():\n    while True:\n        sum(range(1000))\nspin()\n"
PYTHON = "/usr/bin/python3"
CLEAR = b"\033[H\033[2J"


class Top(unittest.TestCase):
    def start_spinner(self):
        spinner = subprocess.Popen([PYTHON, "-c", SPIN])
        self.addCleanup(spinner.wait)
        self.addCleanup(spinner.kill)
        return spinner

    def next_frame(self, terminal):
        text = b""
        while not text.endswith(b"\033[?7h"):
            self.assertTrue(select.select([terminal], [], [], 30)[0], text)
            text += os.read(terminal, 65536)
        return text.rsplit(CLEAR, 1)[1].decode()

    @host.needs("ptrace_of_others")
    def test_in_a_terminal_resized_and_interrupted(self):
        spinner = self.start_spinner()
        pid, terminal = pty.fork()
        if not pid:
            os.execve(CPUWHY, [CPUWHY, "top", "-p", str(spinner.pid), "-d", "500ms"], os.environ | {"TERM": "xterm"})
        self.addCleanup(os.close, terminal)
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 50, 120, 0, 0))
        frames = [self.next_frame(terminal) for _ in range(3)]
        self.assertRegex("".join(frames), r"(?s)Where the time goes.*spin")
        self.assertGreater(frames[-1].count("\n"), 5)
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 5, 60, 0, 0))
        self.next_frame(terminal)
        self.assertEqual(self.next_frame(terminal).count("\n"), 4)
        os.write(terminal, b"\x03")
        self.assertEqual(os.waitpid(pid, 0)[1], 0)
        self.assertIsNone(spinner.poll())

    @host.needs("ptrace_of_others")
    def test_plain_text_into_a_pipe(self):
        command = [CPUWHY, "top", "-p", str(self.start_spinner().pid), "-d", "400ms", "-n", "2"]
        text = subprocess.check_output(command, text=True)
        self.assertEqual(text.count("cpuwhy top, "), 2)
        self.assertNotIn("\033", text)

    def test_it_ends_with_the_process(self):
        spinner = self.start_spinner()
        with subprocess.Popen([CPUWHY, "top", "-p", str(spinner.pid), "-d", "200ms"], stdout=subprocess.PIPE) as top:
            top.stdout.readline()
            spinner.send_signal(signal.SIGKILL)
            top.communicate(timeout=30)
        self.assertEqual(top.returncode, 0)

    def test_no_such_process(self):
        done = subprocess.run([CPUWHY, "top", "-p", "99999999"], capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (2, "cpuwhy: there is no process 99999999\n"))

    @host.needs("root", "mount_namespaces")
    def test_the_busiest_of_all(self):
        """In a namespace of its own, so that it sees only the test's processes."""
        script = '"$1" -c "$2" & "$1" -c "$2" & sleep 30 & "$0" top -n 1 -d 1s --json'
        command = ["unshare", "-pf", "--mount-proc", "sh", "-c", script, CPUWHY, PYTHON, SPIN]
        run = json.loads(subprocess.check_output(command))
        self.assertEqual([(use["command"], use["count"]) for use in run["processes"]], [("python3", 2)])
        self.assertEqual(run["hot_paths"][0]["where"]["function"], "spin")


if __name__ == "__main__":
    unittest.main()
