"""A full disk, a closed pipe and Ctrl-C leave the old file or the whole new one, and nothing else."""
import fcntl
import gzip
import json
import os
import resource
import signal
import subprocess
import unittest
from pathlib import Path

import host
from fake_machine import MachineTest

PASTE = Path(__file__).resolve().parent / "fuzz/seeds/perf_stat/aligned.txt"
OLD = b"the good one"


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))


def interrupt_at(directory, event):
    """The kernel sends SIGINT at the very moment of that event in the directory."""
    def arrange():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        watched = os.open(directory, os.O_RDONLY)
        os.set_inheritable(watched, True)
        fcntl.fcntl(watched, fcntl.F_SETSIG, signal.SIGINT)
        fcntl.fcntl(watched, fcntl.F_NOTIFY, event)
    return arrange


def is_finished_recording(data):
    """The size of its records is written last."""
    return data.startswith(b"PERFILE2") and any(data[48:56])


class Saving(MachineTest):
    def writers(self):
        """For each way to write a file named out: the words, and a test of whether the file is whole."""
        return [(["explain", PASTE, "--save", "out"], json.loads),
                (["explain", PASTE, "--html", "out"], lambda page: page.rstrip().endswith(b"</html>")),
                (["stat", "-o", "out", "true"], lambda text: b"cpus_used" in text),
                (["record", "-o", "out", "true"], is_finished_recording),
                (["machine", "--sysroot", self.server(cores=2).root, "--capture", "out"], gzip.decompress)]

    def attempt(self, words, mishap=lambda directory: None, stdout=subprocess.DEVNULL):
        """The finished process and what is then in the file, which must be alone."""
        directory = self.scratch()
        (directory / "out").write_bytes(OLD)
        done = subprocess.run([os.environ["CPUWHY"], *words], cwd=directory, env={**os.environ, "TMPDIR": directory},
                              preexec_fn=mishap(directory), close_fds=False, stdout=stdout, stderr=subprocess.PIPE)
        self.assertEqual(set(os.listdir(directory)) - {"out.old"}, {"out"})  # record keeps the last one, as perf does
        return done, (directory / "out").read_bytes()

    def test_a_full_disk(self):
        for words, _ in self.writers():
            with self.subTest(words):
                done, contents = self.attempt(words, lambda directory: fill_the_disk)
                self.assertIn(done.returncode, (2, 125))
                self.assertIn(b"File too large", done.stderr)
                self.assertEqual(contents, OLD)

    def test_a_closed_pipe(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for words, is_whole in self.writers():
            with self.subTest(words):
                self.assertTrue(is_whole(self.attempt(words, stdout=writer)[1]))

    @host.needs("dnotify")
    def test_ctrl_c(self):
        for words, is_whole in self.writers():
            for event in fcntl.DN_CREATE, fcntl.DN_MODIFY:
                with self.subTest(words, event=event):
                    done, contents = self.attempt(words, lambda directory: interrupt_at(directory, event))
                    self.assertIn(done.returncode, (-signal.SIGINT, 0, 125))
                    self.assertTrue(contents == OLD and done.returncode or is_whole(contents))

    def test_a_journal_that_cannot_be_written_leaves_nothing(self):
        machine = self.server(cores=2).write({"proc/sys/kernel/nmi_watchdog": 1})
        before = machine.contents()
        done, _ = self.attempt(["tune", "--sysroot", machine.root, "true"], lambda directory: fill_the_disk)
        self.assertEqual((done.returncode, machine.contents()), (125, before))


unittest.main()
