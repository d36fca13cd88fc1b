"""A script's lines from a real bash, with perf events and with ptrace alone. BASH_PROGRAM names another one to try."""
import os
import shutil
import subprocess
import unittest
from pathlib import Path

import host
from walks_case import PATIENCE_S, TESTS, Walks, commonest, functions, marked, users_frames

BASH = os.environ.get("BASH_PROGRAM", "bash")
WORK, LIBRARY = TESTS / "runtimes/shell/work.sh", TESTS / "runtimes/shell/library.sh"
NAP = "0.40"


def own_calls(walk):
    """Beyond the script's top level are the frames of the line that started the process."""
    frames = users_frames(walk)
    end = next((i + 1 for i, frame in enumerate(frames) if frame.function == "main"), None)
    return tuple((frame.function, Path(frame.file), frame.line) for frame in frames[:end])


def call(function, mark=None, source=WORK):
    return function, source, marked(source, mark or function)


MAIN = call("main", "dispatch")


class Modes(Walks):
    def waits(self, mode, *command):
        """The script's stacks in a shell that waits, after its preamble. A busy machine may miss a short wait."""
        for nap in NAP, "2", "8":
            walks = self.walks_of(BASH, *command or [WORK], mode, nap)
            self.assertEqual((self.output, self.problems()), (f"done {mode}\n", ""))
            waiting = [walk for walk in walks if walk["blocked"] and {"wait_for", "zread"} & set(functions(walk))]
            stacks = {stack for stack in map(own_calls, waiting) if stack and stack[-1][2] != marked(WORK, "preamble")}
            if stacks:
                break
        return stacks

    def check(self, mode):
        self.assertEqual(self.waits(mode), {(call(mode), MAIN)})

    def test_top_level(self):
        self.assertEqual(self.waits("top"), {(call("main", "top"),)})

    def test_command_in_a_loop(self):
        self.check("simple")

    def test_substitution(self):
        self.check("substitute")

    def test_substitution_of_several_lines(self):
        self.check("lines")

    def test_pipeline(self):
        self.check("pipeline")

    def test_pipeline_of_compound_commands(self):
        earlier = {(call("compound", "before-compound"), MAIN)}
        self.assertEqual(self.waits("compound") - earlier, {(call("compound"), MAIN)})

    def test_background(self):
        self.check("background")

    def test_eval(self):
        self.check("evaluate")

    def test_function_in_a_substitution(self):
        self.assertEqual(self.waits("nested"), {(call("nested"), MAIN), (call("pipeline"), call("nested"), MAIN)})

    def test_function_from_another_file(self):
        self.assertEqual(self.waits("library"), {(call("library", source=LIBRARY), MAIN)})

    def test_sourced_file(self):
        self.assertIn((call("source", "in-sourced", LIBRARY), call("sourced"), MAIN), self.waits("sourced"))

    def test_unset_names(self):
        self.assertEqual({stack[0] for stack in self.waits("unnamed")}, {call("(script)", "unnamed")})

    def test_subshell_that_leaves_the_directory(self):
        shutil.copytree(WORK.parent, self.folder / "my é")
        copy = self.folder / "my é/work.sh"
        self.assertLessEqual({call("subshell", source=copy), call("subshell", "in-subshell", copy)},
                             {stack[0] for stack in self.waits("subshell", "./my é/work.sh")})

    def check_computing(self, walks, source=WORK):
        stack = commonest(own_calls(walk) for walk in walks if users_frames(walk) and not walk["blocked"])
        self.assertEqual(stack, (call("compute", source=source), call("main", "dispatch", source)))

    def test_computing(self):
        walks = self.walks_of(BASH, WORK, "compute", NAP)
        self.check_computing(walks)
        self.assertFalse([walk for walk in walks if "compute" in functions(walk) and "reader_loop" in functions(walk)])

    @host.needs("ptrace_of_others")
    def test_running_script(self):
        with subprocess.Popen([BASH, WORK, "listen"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              text=True) as shell:
            shell.stdout.readline()
            walks = self.finish(self.start("-p", str(shell.pid), "--duration", "0.5s"))
            self.assertEqual(shell.communicate("\n", timeout=PATIENCE_S)[0], "done listen\n")
        self.assertIn((call("listen"), MAIN), map(own_calls, walks))

    @host.needs("another_user")
    def test_plain_user(self):
        shutil.copytree(WORK.parent, self.folder / "copy")
        walks = self.walks_as_plain_user(BASH, "copy/work.sh", "compute", NAP)
        self.check_computing(walks, self.folder / "copy/work.sh")

    def test_unknown_version(self):
        future = self.folder / "bash"
        future.write_bytes(Path(shutil.which(BASH)).read_bytes().replace(b"@(#)Bash version 4", b"@(#)Bash version 9")
                           .replace(b"@(#)Bash version 5", b"@(#)Bash version 9"))
        future.chmod(0o755)
        walks = self.walks_of(future, WORK, "compute", NAP)
        self.assertRegex(self.problems(), r"is bash 9\.\d, whose scripts' lines cpuwhy cannot read")
        self.assertNotIn("compute", {name for walk in walks for name in functions(walk)})

    @host.needs_program("dash")
    def test_dash(self):
        self.walks_of("dash", "-c", "i=0; while [ $i -lt 300000 ]; do i=$((i + 1)); done")
        self.assertEqual(self.problems(),
                         "cpuwhy cannot see the lines that dash runs; run the script with bash to see them.")

    @host.needs_program("dash")
    @host.needs_program("perl")
    def test_only_an_interpreter_that_takes_time_is_mentioned(self):
        self.walks_of("dash", "-c", "perl -e '1 while (times)[0] < 0.5'; true")
        self.assertEqual(self.problems(), "cpuwhy cannot see the lines that Perl runs; `perl -d:NYTProf` shows them.")


@host.needs("perf_events", "ptrace")
class WithPerf(Modes, unittest.TestCase):
    pass


@host.needs("ptrace")
class WithPtrace(Modes, unittest.TestCase):
    perf = False


if __name__ == "__main__":
    unittest.main()
