"""A base for tests that read the stacks which cpuwhy walked, with perf events or with ptrace alone."""
import collections
import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CPUWHY = os.path.abspath(os.environ["CPUWHY"])
LOGGING_CPUWHY = os.path.abspath(os.path.join(os.environ["G_TEST_BUILDDIR"], "cpuwhy-walks"))
TESTS = Path(__file__).resolve().parent
PATIENCE_S = 120
NOBODY = 65534
PLAYS = 3

Frame = collections.namedtuple("Frame", "function file line users_own")


@functools.cache
def built_folder():
    folder = Path(tempfile.mkdtemp()).resolve()
    unittest.addModuleCleanup(shutil.rmtree, folder)
    folder.chmod(0o755)
    return folder


@functools.cache
def without_perf():
    program = built_folder() / "without-perf"
    subprocess.run(["cc", "-D_GNU_SOURCE", TESTS / "stress/without-perf.c", "-o", program], check=True)
    return program


def marked(source, mark):
    """The number of the line whose comment is `mark`."""
    lines = source.read_text(encoding="utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith((f"# {mark}", f"// {mark}")))


def functions(walk):
    return [frame.function for frame in walk["frames"]]


def users_frames(walk):
    return [frame for frame in walk["frames"] if frame.users_own]


def commonest(items):
    return next((item for item, _ in collections.Counter(items).most_common(1)), None)


class Sampled:
    """Where samples fall is chance, and one in some thousands is torn. So a scene that fails is played again,
    unless the program or cpuwhy itself failed."""

    def subTest(self, *_):
        """The real one would record a failure at once."""
        return contextlib.nullcontext()

    def run(self, result=None):
        name = self._testMethodName
        play = getattr(self, name)

        @functools.wraps(play)
        def play_again():
            for _ in range(PLAYS - 1):
                try:
                    return play()
                except (AssertionError, LookupError, StopIteration, TypeError) as failure:
                    print(f"\n{self.id()} is played again: {str(failure)[:200]}", file=sys.stderr)
                self.doCleanups()
                self.setUp()
            return play()

        setattr(self, name, play_again)
        return super().run(result)


class Walks(Sampled):
    perf = True

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder)

    def start(self, *words, program=LOGGING_CPUWHY, **options):
        (self.folder / "walks").unlink(missing_ok=True)
        prefix = [] if self.perf else [without_perf()]
        process = subprocess.Popen([*prefix, program, "--save", "run.json", *words], cwd=self.folder, text=True,
                                   env={**os.environ, "WALK_LOG": "walks", "PWD": str(self.folder)},
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, **options):
        self.output, self.report = process.communicate(timeout=PATIENCE_S, **options)
        if process.returncode:
            raise ChildProcessError(process.returncode, self.report)
        log = self.folder / "walks"
        walks = [json.loads(line) for line in log.read_bytes().splitlines()] if log.exists() else []
        return [{**walk, "frames": [Frame(*frame) for frame in walk["frames"]]} for walk in walks]

    def walks_of(self, *command):
        return self.finish(self.start("--", *command))

    def walks_as_plain_user(self, *command):
        self.folder.chmod(0o777)
        return self.finish(self.start("--", *command, program=shutil.copy(LOGGING_CPUWHY, self.folder), user=NOBODY))

    def saved(self):
        return json.loads((self.folder / "run.json").read_text())

    def problems(self):
        return " ".join(self.saved()["profile"]["runtime_problems"])
