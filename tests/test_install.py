"""What `meson install` leaves: the program, the library, man pages and completions."""
import os
import pty
import re
import select
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["CPUWHY"]).parent
MARKED = '#include <cpuwhy.h>\nint main(void) { cpuwhy_region_begin("installed"); cpuwhy_region_end("installed"); }'

# Splits the line as readline does, and prints what the completion offers for its last word.
BASH = r"""
. /usr/share/bash-completion/bash_completion; . "$1"
compopt() { :; }
complete -W its-own-word measured
COMP_LINE=$2 COMP_POINT=${#2}
read -ra COMP_WORDS <<<"${2//=/ = }"
[[ $2 == *' ' ]] && COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_cpuwhy; echo "${COMPREPLY[@]}"
"""


def output(*words, **options):
    return subprocess.run(list(map(str, words)), check=True, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, **options).stdout


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        cls.root = Path(directory.name)
        output("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", cls.root)
        cls.cpuwhy = next(cls.root.rglob("bin/cpuwhy"))
        cls.share = cls.cpuwhy.parents[1] / "share"
        cls.commands = re.findall(r"^  (\w+)  ", output(cls.cpuwhy, "--help").split("Commands")[1], re.M)
        cls.work = cls.root / "work"
        (cls.work / "folder").mkdir(parents=True)
        (cls.work / "saved.json").touch()

    def options_of(self, command):
        return set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", output(self.cpuwhy, command, "--help"), re.M))

    def test_a_program_builds_against_the_library(self):
        package = next(self.root.rglob("cpuwhy.pc"))
        flags = output("pkg-config", "--cflags", "--libs", package, env={"PKG_CONFIG_SYSROOT_DIR": str(self.root)})
        output("cc", "-xc", "-", "-o", self.root / "app", *shlex.split(flags), f"-Wl,-rpath,{package.parents[1]}",
               input=MARKED)
        self.assertRegex(output(self.cpuwhy, "stat", self.root / "app"), r"installed +1 ")

    def test_every_option_is_in_a_sound_man_page(self):
        self.assertIn("stat", self.commands)
        pages = list((self.share / "man").glob("*/*"))
        self.assertEqual(len(pages), len(self.commands) + 2)
        faults = subprocess.run(["mandoc", "-Tlint", "-Wwarning", *pages], text=True, capture_output=True).stdout
        self.assertEqual([line for line in faults.splitlines() if "missing date" not in line], [])
        for command in self.commands:
            page = re.sub(".\b", "", output("mandoc", "-Tascii", self.share / f"man/man1/cpuwhy-{command}.1"))
            self.assertLessEqual({"--help", *self.options_of(command)}, set(re.findall(r"--[\w-]+", page)))

    def bash(self, line):
        script = self.share / "bash-completion/completions/cpuwhy"
        return output("bash", "-c", BASH, "bash", script, line, cwd=self.work).split()

    def test_bash_completes(self):
        self.assertEqual(self.bash("cpuwhy "), self.commands)
        for command in self.commands:
            self.assertEqual(set(self.bash(f"cpuwhy {command} --")), self.options_of(command))
        for line, offered in {"cpuwhy --fail-on false": "false-sharing", "cpuwhy --fail-on=false": "false-sharing",
                              "cpuwhy lab str": "stride", "cpuwhy record --call-graph d": "dwarf",
                              "cpuwhy machine --sysroot ": "folder", "cpuwhy explain sa": "saved.json",
                              "cpuwhy stat -r 3 --save sa": "saved.json", "cpuwhy -- measured i": "its-own-word",
                              "cpuwhy stat --repeat=3 -e cs measured -v i": "its-own-word"}.items():
            self.assertEqual(self.bash(line), [offered], line)

    def zsh(self, line):
        """The line after a real shell has been given a tab."""
        parent, child = pty.openpty()
        self.addCleanup(os.close, parent)
        with subprocess.Popen(["zsh", "-fi"], stdin=child, stdout=child, stderr=child, cwd=self.work,
                              start_new_session=True, env={**os.environ, "TERM": "dumb"}) as shell:
            os.close(child)
            folder = next(self.share.rglob("_cpuwhy")).parent
            os.write(parent, f"fpath=({folder} $fpath); autoload compinit; compinit -uD; "
                             "_measured() { compadd its-own-word }; compdef _measured measured; "
                             "cpuwhy() { print -r -- \"<$*>\" }\n"
                             f"{line}\t\n".encode())
            shown = b""
            while not re.search(rb"\n<.*>\r", shown) and select.select([parent], [], [], 120)[0]:
                shown += os.read(parent, 4096)
            shell.kill()
        return re.search(r"\n<(.*)>\r", shown.decode())[1]

    def test_zsh_completes(self):
        for line, whole in {"expl": "explain", "--fail-on false": "--fail-on false-sharing",
                            "stat --no-mul": "stat --no-multiplex", "diff sa": "diff saved.json",
                            "-v -- measured i": "-v -- measured its-own-word"}.items():
            self.assertEqual(self.zsh(f"cpuwhy {line}"), whole)


if __name__ == "__main__":
    unittest.main()
